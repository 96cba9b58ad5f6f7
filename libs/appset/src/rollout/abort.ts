import {
  DEFAULT_RETRY_LIMIT,
  type PatchStep,
  readPinned,
  revisionFields,
  sourceFieldsOf,
} from "@flotilla/engine";
import {
  type Application,
  infoOf,
  isOperating,
  isUnfinished,
  lastRealSync,
  type Operation,
  ROLLOUT_USER,
  RolloutInfo,
  type RolloutRecord,
} from "@flotilla/proto";
import { type Entry, NO_DEPLOYMENT } from "./entry.ts";
import type { Member } from "./members.ts";
import { currentOperation } from "./reading.ts";

const NAMES_KEPT = 20;

/** An Application to return to the entry `from` of its history. */
export type Rollback = {
  readonly live: Application;
  readonly from: number;
  readonly prunes: boolean;
  readonly request: string;
};

export type Abort = {
  readonly entries: ReadonlyMap<string, Entry>;
  readonly stops: readonly Application[];
  readonly rollbacks: readonly Rollback[];
  readonly summary: RolloutRecord["rollback"];
};

/** The patch that ends a running operation, or takes back one that no shard has started. */
export function stopSteps({ status }: Application): PatchStep[] {
  if (!isUnfinished(status?.operationState)) return [{ op: "remove", path: "/operation" }];
  return status?.operationState?.phase === "Running"
    ? [{ op: "add", path: "/status/operationState/phase", value: "Terminating" }]
    : [];
}

/**
 * `whole` is the Application with its history. Like `flotilla app rollback`, this runs no hooks. It counts as
 * automated, so that the deletion brake, pauses and sync windows apply to it.
 */
export function rollbackOperation(whole: Application, { from, prunes, request }: Rollback): Operation {
  const deployment = whole.status?.history?.find(({ id }) => id === from);
  const pinned = readPinned(deployment ?? {});
  if (pinned.sources.length === 0)
    throw new Error(
      `cannot roll ${whole.metadata.name} back: its history has no source for deployment ${from}`,
    );
  const { syncOptions, retry = { limit: DEFAULT_RETRY_LIMIT } } = whole.spec.syncPolicy ?? {};
  return {
    initiatedBy: { username: ROLLOUT_USER, automated: true },
    info: [{ name: RolloutInfo.rollback, value: request }],
    sync: {
      ...revisionFields(pinned),
      ...sourceFieldsOf(pinned),
      prune: prunes,
      syncOptions,
      syncStrategy: { apply: {} },
    },
    retry: { ...retry, refresh: undefined },
  };
}

function outcomeOf(live: Application, entry: Entry, request: string): Entry["rollback"] {
  const last = lastRealSync(live);
  if (last && infoOf(last.operation, RolloutInfo.rollback) === request && !isUnfinished(last))
    return last.phase === "Succeeded" ? "done" : "failed";
  const oldest = live.status?.history?.[0]?.id ?? Number.POSITIVE_INFINITY;
  if (entry.from >= oldest || isOperating(live)) return undefined;
  // Otherwise it did have an earlier deployment, or may have had, and its history is too short to hold that.
  return entry.from === NO_DEPLOYMENT && live.spec.revisionHistoryLimit !== 0 ? "impossible" : "failed";
}

/** `request` is set once someone has asked for a rollback. With `isRetry` it is new, so failed ones are tried again. */
export function planAbort(members: readonly Member[], request: string | undefined, isRetry: boolean): Abort {
  const entries = new Map<string, Entry>();
  const stops: Application[] = [];
  const rollbacks: Rollback[] = [];
  const names: Record<NonNullable<Entry["rollback"]> | "pending", string[]> = {
    done: [],
    failed: [],
    impossible: [],
    pending: [],
  };
  for (const { live, name, entry, planned } of members) {
    if (!live) continue;
    const running = currentOperation(live);
    if (
      running?.initiatedBy?.username === ROLLOUT_USER &&
      infoOf(running, RolloutInfo.rollback) === undefined
    )
      stops.push(live);
    if (request === undefined || !entry.isUpdated) continue;
    const known = isRetry && entry.rollback === "failed" ? undefined : entry.rollback;
    const rollback = known ?? outcomeOf(live, entry, request);
    entries.set(name, { ...entry, rollback });
    names[rollback ?? "pending"].push(name);
    if (!rollback && !isOperating(live))
      rollbacks.push({ live, from: entry.from, prunes: planned.prunes, request });
  }
  const some = (all: string[]): { count: number; names: string[] } => ({
    count: all.length,
    names: all.slice(0, NAMES_KEPT),
  });
  const summary = {
    restored: names.done.length,
    pending: some(names.pending),
    failed: some(names.failed),
    leftAlone: some(names.impossible),
  };
  return { entries, stops, rollbacks, summary: request === undefined ? undefined : summary };
}
