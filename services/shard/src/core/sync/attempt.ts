import { resultKey, type SyncFinish, type SyncResults, type SyncTask, taskKey } from "@flotilla/engine";
import type { KubeObject, OperationState } from "@flotilla/proto";
import type { Desired } from "../sources/placed.ts";
import { fittingResults } from "./fitting-results.ts";
import { withInfo } from "./info.ts";

/** The entry of `operation.info` with the number of results that the Application has no room for. */
const LEFT_OUT_INFO = "Results left out";

/** One attempt of a sync, as the shard that runs it holds it. Another shard rebuilds it from `syncResult`. */
export interface Attempt {
  /** From `attemptId`. */
  readonly id: string;
  readonly desired: Desired;
  readonly tasks: readonly SyncTask[];
  /** Ahead of the Application's, which catch up whenever the sync waits. */
  readonly results: SyncResults;
  /** For an automated sync, the UIDs that the deletion brake let through when the attempt was opened. */
  readonly cleared: ReadonlySet<string> | undefined;
  /** The destination namespace, for `CreateNamespace`. The cache may not be allowed to list namespaces. */
  readonly namespace: KubeObject | undefined;
  /** The last task that changed the cluster, and when. */
  readonly lastChange: { readonly task: SyncTask; readonly atMs: number } | undefined;
  /** By task key, why an update could not be made in place. */
  readonly immutable: ReadonlyMap<string, string>;
  readonly timeouts: number;
  /** When an automated sync first came to a prune that rests on an approval. */
  readonly approvedPruneMs?: number;
  /** Set once the outcome is settled and only hooks are left to clean up. Deleting them must not change it. */
  readonly end?: Pick<SyncFinish, "phase" | "message">;
}

export function attemptId({ startedAt, retryCount = 0 }: OperationState): string {
  return `${startedAt}/${retryCount}`;
}

export function savedResults(operation: OperationState): SyncResults {
  return new Map(operation.syncResult?.resources?.map((result) => [resultKey(result), result]));
}

/** The operation with these results, in the order of the tasks. Those of objects pruned before a resume come first. */
export function withResults(
  operation: OperationState,
  { tasks, results, desired }: Pick<Attempt, "tasks" | "results"> & Partial<Pick<Attempt, "desired">>,
): OperationState {
  if (!operation.syncResult) return operation;
  const order = new Map(tasks.map((task, index) => [taskKey(task), index]));
  const all = [...results]
    .sort(([a], [b]) => (order.get(a) ?? -1) - (order.get(b) ?? -1))
    .map(([, result]) => result);
  const prunes = tasks.filter(({ kind }) => kind === "prune");
  const resources = fittingResults(all, desired ? [...desired.resources, ...prunes] : tasks);
  const leftOut = all.length - resources.length;
  return {
    ...operation,
    operation: withInfo(operation.operation, LEFT_OUT_INFO, leftOut > 0 ? [`${leftOut}`] : []),
    syncResult: { ...operation.syncResult, resources: resources.length > 0 ? [...resources] : undefined },
  };
}
