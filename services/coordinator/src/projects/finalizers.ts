import { Kinds } from "@flotilla/kube";
import { type AppProject, ArgoFinalizer, projectOf } from "@flotilla/proto";
import { sleep } from "@flotilla/runtime";
import type { CoordinatorContext } from "../context.ts";

const CHECK_INTERVAL_MS = 2_000;

/** Removes the finalizer of a deleted AppProject once no Application uses it. Runs until `term` aborts. */
export async function releaseProjects(context: CoordinatorContext, term: AbortSignal): Promise<void> {
  while (!term.aborted) {
    try {
      await sleep(context.clock, CHECK_INTERVAL_MS, term);
      await releaseUnused(context, term);
    } catch (err) {
      if (!term.aborted) context.log.warn({ err }, "cannot release a deleted project; retrying");
    }
  }
}

async function releaseUnused({ hub, apps }: CoordinatorContext, signal: AbortSignal): Promise<void> {
  const isUnused = ({ metadata }: AppProject): boolean =>
    ![...apps.items.values()].some(({ spec }) => projectOf(spec) === metadata.name);
  const candidates = [...hub.appProjects.items.values()]
    .filter(
      ({ metadata }) => metadata.deletionTimestamp && metadata.finalizers?.includes(ArgoFinalizer.resources),
    )
    .filter(isUnused);
  if (candidates.length === 0 || hub.writeBlock() || hub.settingsProblem) return;
  // A watch can miss an event, and an app without its project can neither sync nor finish deleting.
  await apps.relist(signal);
  for (const { metadata } of candidates.filter(isUnused)) {
    const finalizers = metadata.finalizers?.filter((name) => name !== ArgoFinalizer.resources);
    const patch = { metadata: { finalizers, resourceVersion: metadata.resourceVersion } };
    await hub.client.patch(Kinds.appProject, metadata, patch, { signal });
  }
}
