import { type Cascade, cascadePatch, fullRef, refuse } from "@flotilla/control";
import { Kinds } from "@flotilla/kube";
import { type ApiPlan, type Application, qualifiedName, resourceKey, shownName, some } from "@flotilla/proto";
import { describeError } from "@flotilla/runtime";
import { Coordinator } from "../coordinator/client.ts";
import { getDeletionPlan } from "../coordinator/plans.ts";
import { note, print } from "../output/print.ts";
import { count, oneLine, resourceLabel } from "../output/text.ts";
import { confirm } from "../program/confirm.ts";
import { deadline } from "../program/deadline.ts";
import type { CoordinatorOptions } from "../program/options.ts";
import { type Job, runJobs } from "../wait/job.ts";
import { change, vanish } from "../wait/steps.ts";
import { type BatchOptions, withApps } from "./each.ts";
import { describeHooks, describeSpared, listResources, titled } from "./plan-text.ts";

/** What a person is shown of one app's deletion. Only the app's shard knows which objects are protected. */
type Shown = Pick<ApiPlan, "deletions" | "spared" | "hooks" | "caveat"> & { readonly isExact: boolean };

interface DeleteOptions extends BatchOptions, CoordinatorOptions {
  readonly cascade: boolean;
  readonly propagationPolicy: "foreground" | "background";
  readonly yes?: boolean;
  readonly wait?: boolean;
}

export function deleteApps(names: readonly string[], options: DeleteOptions): Promise<void> {
  const cascade = options.cascade ? options.propagationPolicy : "none";
  return withApps(names, options, async (batch) => {
    for (const app of batch.apps) warnIfGenerated(app);
    const shown = new Map<string, Shown>();
    for (const app of options.yes || cascade === "none" ? [] : batch.apps) {
      const plan = await planOf(app, options);
      shown.set(qualifiedName(app), plan);
      print(describeDeletion(shownName(app.metadata, options.namespace), plan));
    }
    await confirm(question(batch.apps, [...shown.values()], options), options);
    // The time spent thinking does not count.
    await runJobs({ ...batch, signal: deadline(options.timeout) }, async (job) => {
      const reviewed = shown.get(qualifiedName(job.app));
      if (reviewed?.isExact)
        requireShown(job.app, reviewed, await getDeletionPlan(new Coordinator(options), job.app.metadata));
      await deleteApp(job, cascade, options.wait, reviewed);
    });
  });
}

async function deleteApp(
  job: Job,
  cascade: Cascade,
  wait: boolean | undefined,
  reviewed: Shown | undefined,
): Promise<void> {
  // A finalizer set for a deletion that is then refused would change what a later `kubectl delete` does.
  await job.hub.kube.delete(Kinds.application, job.app.metadata, { dryRun: true, signal: job.signal });
  const { metadata } = await change(job, (app) => {
    if (reviewed && !reviewed.isExact) requireShown(app, reviewed, fromStatus(app));
    return cascadePatch(app, cascade);
  });
  const { outcome } = await job.hub.kube.delete(Kinds.application, metadata, {
    uid: metadata.uid,
    signal: job.signal,
  });
  if (outcome === "terminating" && wait) return vanish(job);
  job.say(outcome === "terminating" ? "deletion requested" : "deleted");
}

async function planOf(app: Application, options: DeleteOptions): Promise<Shown> {
  if (!options.server)
    return { ...fromStatus(app), caveat: "some may be protected, or not exist; pass --server to see which" };
  const coordinator = new Coordinator(options);
  try {
    return { ...(await getDeletionPlan(coordinator, app.metadata)), isExact: true };
  } catch (error) {
    // An app that no shard serves must stay deletable.
    return { ...fromStatus(app), caveat: `some may be protected, or not exist: ${describeError(error)}` };
  }
}

function fromStatus({ status }: Application): Shown {
  return { deletions: (status?.resources ?? []).map(fullRef), spared: [], hooks: [], isExact: false };
}

function requireShown({ metadata }: Application, reviewed: Shown, now: Pick<Shown, "deletions">): void {
  const known = new Set(reviewed.deletions.map(resourceKey));
  const added = now.deletions.filter((one) => !known.has(resourceKey(one))).map(resourceLabel);
  if (added.length > 0)
    refuse(`${metadata.name} was not deleted, because ${some(added)} would now go too: review it again`);
}

function describeDeletion(name: string, { deletions, spared, hooks, caveat, isExact }: Shown): string[] {
  const amount = `${isExact ? "" : "up to "}${count(deletions.length, "resource")}`;
  return [
    ...titled(`Deleting ${name} deletes ${amount}:`, listResources(deletions)),
    ...describeSpared(spared),
    ...describeHooks(`Deleting ${name} runs these hooks:`, hooks),
    ...(caveat && deletions.length > 0 ? [oneLine(`Note: ${caveat}.`)] : []),
  ];
}

function question(
  apps: readonly Application[],
  shown: readonly Shown[],
  { cascade, namespace }: DeleteOptions,
): string {
  const names = some(
    apps.map((app) => shownName(app.metadata, namespace)),
    10,
  );
  const resources = count(
    (cascade ? shown : apps.map(fromStatus)).flatMap(({ deletions }) => deletions).length,
    "resource",
  );
  const fate = !cascade ? "leaving" : shown.every(({ isExact }) => isExact) ? "with" : "with up to";
  return `Delete ${names}, ${fate} ${resources} in the destination?`;
}

function warnIfGenerated({ metadata }: Application): void {
  const set = metadata.ownerReferences?.find(({ kind }) => kind === "ApplicationSet");
  if (set)
    note(oneLine(`${metadata.name} comes from ApplicationSet ${set.name}, which may create it again.`));
}
