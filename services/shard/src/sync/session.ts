import {
  buildTasks,
  type ObjectAddress,
  resultKey,
  type SyncResults,
  type SyncTask,
  syncOption,
  type TaskSource,
  taskKey,
} from "@flotilla/engine";
import { isKubeError, Kinds } from "@flotilla/kube";
import { type KubeObject, type OperationState, type ResourceResult, resourceKey } from "@flotilla/proto";
import type { Compared, Comparison } from "../reconcile/compare.ts";
import type { AdmittedPass } from "../reconcile/pass.ts";
import type { Desired } from "../sources/placed.ts";

/** One attempt of a sync, as the shard that runs it holds it. Another shard rebuilds it from `syncResult`. */
export interface SyncSession {
  /** From `attemptOf`. */
  readonly attempt: string;
  readonly desired: Desired;
  readonly tasks: readonly SyncTask[];
  /** Ahead of the Application's, which catch up whenever the sync waits. */
  results: SyncResults;
  /** The destination namespace, for `CreateNamespace`. The cache may not be allowed to list namespaces. */
  readonly namespace: KubeObject | undefined;
  /** The last task that changed the cluster, and when. */
  lastChange: { readonly task: SyncTask; readonly atMs: number } | undefined;
  timeouts: number;
  /** A kind has arrived since the tasks were made, with another scope than they assumed. They are made again. */
  isOutdated: boolean;
}

export function attemptOf({ startedAt, retryCount = 0 }: OperationState): string {
  return `${startedAt}/${retryCount}`;
}

export function savedResults(operation: OperationState): SyncResults {
  return new Map(operation.syncResult?.resources?.map((result) => [resultKey(result), result]));
}

/** In the order of the tasks. Results of objects that were pruned before a resume come first. */
export function orderedResults({
  tasks,
  results,
}: Pick<SyncSession, "tasks" | "results">): ResourceResult[] | undefined {
  if (results.size === 0) return undefined;
  const order = new Map(tasks.map((task, index) => [taskKey(task), index]));
  return [...results]
    .sort(([a], [b]) => (order.get(a) ?? -1) - (order.get(b) ?? -1))
    .map(([, result]) => result);
}

export function watchedBy({ tasks }: SyncSession): ObjectAddress[] {
  return tasks.flatMap((task) => (task.kind === "namespace" ? [] : [task.address]));
}

export async function openSession(
  pass: AdmittedPass,
  operation: OperationState,
  desired: Desired,
  comparison: Comparison,
): Promise<SyncSession> {
  const sync = operation.operation.sync ?? {};
  const results = savedResults(operation);
  const recorded = new Set([...results.values()].map(resourceKey));
  const onlyOutOfSync = syncOption("ApplyOutOfSyncOnly", sync.syncOptions) === "true";
  const takesPart = ({ key, placed, prunable, status }: Compared): boolean =>
    prunable ||
    (placed?.manifest.role === "resource" && !(onlyOutOfSync && status === "Synced" && !recorded.has(key)));
  const namespace = await destinationNamespace(pass, operation, comparison);
  const tasks = buildTasks({
    resources: comparison.resources.filter(takesPart).map(({ address, placed, present }) => ({
      address,
      target: placed && desired.target(placed),
      live: placed ? undefined : present?.live.object,
    })),
    hooks: desired.hooks.map((placed) => ({ address: placed.address, target: desired.target(placed) })),
    sync,
    revision: desired.rendered.pinned.revisions[0] ?? "",
    startedAt: operation.startedAt,
    retryCount: operation.retryCount ?? 0,
    namespace: namespace.wanted,
  });
  // When the last shard wrote is unknown, so a resumed sync sits out one more delay.
  const lastRun = tasks.findLast((task) => results.has(taskKey(task)));
  const lastChange = lastRun && { task: lastRun, atMs: pass.shard.clock.nowMs() };
  return {
    attempt: attemptOf(operation),
    desired,
    tasks,
    results,
    namespace: namespace.live,
    lastChange,
    timeouts: 0,
    isOutdated: false,
  };
}

async function destinationNamespace(
  { app, site, job }: AdmittedPass,
  operation: OperationState,
  { resources }: Comparison,
): Promise<{ readonly wanted?: TaskSource["namespace"]; readonly live?: KubeObject }> {
  const name = app.spec.destination.namespace;
  const metadata = app.spec.syncPolicy?.managedNamespaceMetadata;
  if (!name || syncOption("CreateNamespace", operation.operation.sync?.syncOptions) !== "true") return {};
  if (!metadata && resources.some(({ address, present }) => present && address.namespace === name)) return {};
  try {
    const live = await job.waitFor(
      "cluster",
      site.client.find(Kinds.namespace, { name }, { signal: job.signal }),
    );
    return live && !metadata ? {} : { wanted: { name, metadata }, live };
  } catch (error) {
    // Credentials that may not read a namespace may not create one either. If it is missing, the applies say so.
    if (isKubeError(error, "Forbidden") && !metadata) return {};
    throw error;
  }
}
