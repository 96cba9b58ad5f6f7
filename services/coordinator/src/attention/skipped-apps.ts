import { isKubeError, Kinds } from "@flotilla/kube";
import {
  type Application,
  type ApplicationCondition,
  BLOCKER_CONDITIONS,
  describeSkippedCluster,
  HANDOVER_ANNOTATION,
  isPaused,
  kubeTime,
  skipsReconcile,
} from "@flotilla/proto";
import { type Job, KeyedQueue, type Outcome, onAbort } from "@flotilla/runtime";
import type { CoordinatorContext } from "../context.ts";
import { clusterOf } from "./surroundings.ts";

const TYPE = BLOCKER_CONDITIONS["skip-reconcile"];

/**
 * Puts a warning on the apps of a cluster that a person has paused with `skip-reconcile`, for those who may
 * not read the cluster's Secret. No shard touches these apps. The next comparison removes the warning.
 */
export function warnSkippedApps(context: CoordinatorContext, term: AbortSignal): void {
  const { apps, hub, clock, log } = context;
  const missingWarning = (app: Application | undefined): ApplicationCondition | undefined => {
    const cluster = app?.spec?.destination && clusterOf(context, app);
    if (!cluster || !isPaused(cluster.annotations) || cluster.annotations[HANDOVER_ANNOTATION])
      return undefined;
    const isShown = app.status?.conditions?.some(({ type }) => type === TYPE);
    if (isShown || hub.writeBlock(cluster) || skipsReconcile(app.metadata.annotations)) return undefined;
    const lastTransitionTime = kubeTime(clock.wallMs());
    return { type: TYPE, message: describeSkippedCluster(cluster.name), lastTransitionTime };
  };
  const warn = async ({ key, signal }: Job): Promise<Outcome> => {
    const app = apps.get(key);
    const warning = missingWarning(app);
    if (!app || !warning) return { kind: "done" };
    const patch = {
      metadata: { resourceVersion: app.metadata.resourceVersion },
      status: { conditions: [...(app.status?.conditions ?? []), warning] },
    };
    try {
      await hub.client.patch(Kinds.application, app.metadata, patch, { signal });
    } catch (error) {
      // The change that caused a conflict brings the app here again.
      if (!isKubeError(error, "Conflict", "NotFound")) return { kind: "fault", of: "hub", error };
    }
    return { kind: "done" };
  };
  const lane = new KeyedQueue({
    clock,
    workers: 4,
    jobDeadlineMs: 30_000,
    onSettled: ({ key, settlement }) => {
      if ("error" in settlement) log.warn({ err: settlement.error, app: key }, "cannot mark a skipped app");
    },
  }).openLane("skipped", warn);
  const review = (key: string): void => {
    if (missingWarning(apps.get(key))) lane.add(key);
  };
  const reviewAll = (): void => {
    for (const key of apps.items.keys()) review(key);
  };
  const cancels = [
    apps.onChange(({ key }) => review(key)),
    hub.onChange((change) => (change === "clusters" || change === "writeBlock") && reviewAll()),
    () => lane.close(),
  ];
  for (const cancel of cancels) onAbort(term, cancel);
  reviewAll();
}
