import { isDeepStrictEqual } from "node:util";
import { differsOnlyByClaims } from "@flotilla/engine";
import {
  type Application,
  hasSyncFailed,
  infoOf,
  isDeployedHeal,
  isOperating,
  isRolloutRollback,
  lastRealSync,
  type OperationState,
  ROLLOUT_USER,
  RolloutInfo,
  type RolloutRecord,
  revisionsOf,
} from "@flotilla/proto";
import type { PlannedApp } from "../plan/plan.ts";
import { type Entry, enter } from "./entry.ts";
import { blindness, healthChangedAtMs, isComparedAsPlanned, isSyncing, lastDeploymentId } from "./reading.ts";

type Ids = Pick<RolloutRecord, "id" | "previous">;

/** The running or last sync that went forward: no dry run, repair or rollback. */
function lastDeploy(live: Application): OperationState | undefined {
  const state = lastRealSync(live);
  return isDeployedHeal(state?.operation) || isRolloutRollback(state?.operation) ? undefined : state;
}

function isAtTarget({ syncResult }: OperationState, entry: Entry): boolean {
  const revisions = revisionsOf(syncResult);
  return revisions.length === 0 || isDeepStrictEqual(revisions, entry.revisions);
}

function hasStarted(live: Application, entry: Entry, { id, previous }: Ids): boolean {
  const state = lastDeploy(live);
  if (!state) return false;
  const rollout = infoOf(state.operation, RolloutInfo.sync);
  // Times are whole seconds, so the previous rollout's sync can seem to have started just as late.
  if (rollout === id || (previous && rollout === previous.id)) return rollout === id;
  return Date.parse(state.startedAt) >= Date.parse(entry.since) && isAtTarget(state, entry);
}

/** An Application can be Synced after a sync that never reached its last hooks, or that failed in them. */
export function needsSync(live: Application): boolean {
  const last = lastDeploy(live);
  const isOwed = hasSyncFailed(last) && last?.operation?.initiatedBy?.username === ROLLOUT_USER;
  return isOwed || live.status?.sync?.status === "OutOfSync";
}

/** Whether it is Healthy at another revision, with no sync of a rollout running or failed. */
export function isCleanlyWaiting(live: Application, { phase, isBehind }: Entry): boolean {
  const { sync, health } = live.status ?? {};
  const isClean = health?.status === "Healthy" && !isSyncing(live) && !hasSyncFailed(lastDeploy(live));
  return phase === "Waiting" && !isBehind && sync?.status === "OutOfSync" && isClean;
}

function hasFailed(live: Application, entry: Entry): boolean {
  const last = isSyncing(live) ? undefined : lastDeploy(live);
  return last !== undefined && entry.isUpdated && hasSyncFailed(last) && isAtTarget(last, entry);
}

/** A commit can move an object to an Application whose turn comes later, and the object stays until then. */
function holdsTarget(live: Application): boolean {
  const status = live.status?.sync?.status;
  return !isSyncing(live) && (status === "Synced" || (status === "OutOfSync" && differsOnlyByClaims(live)));
}

/** Moves one Application along by what it reports. Only its step's turn moves it from Waiting to Pending. */
export function observe(planned: PlannedApp, before: Entry, ids: Ids, now: string): Entry {
  const entry = movedOn(planned, before, ids, now);
  const { live } = planned;
  const isSynced = live && entry.phase !== "Waiting" && entry.phase !== "Pending" && holdsTarget(live);
  return isSynced ? { ...entry, synced: lastDeploymentId(live) } : entry;
}

/** A sync that ended before it wrote anything can be replaced by a repair of drift, and then leaves no trace. */
function isSyncLost(live: Application, { phase, synced, from }: Entry): boolean {
  const isUndeployed = synced === undefined && lastDeploymentId(live) <= from && needsSync(live);
  return (
    phase === "Progressing" &&
    isUndeployed &&
    !isOperating(live) &&
    isDeployedHeal(lastRealSync(live)?.operation)
  );
}

function movedOn(planned: PlannedApp, entry: Entry, ids: Ids, now: string): Entry {
  const { live } = planned;
  if (!live || !isComparedAsPlanned(planned)) return enter(entry, "Waiting", now);
  if (blindness(live)) return entry;
  if (entry.isBehind || isSyncLost(live, entry)) return enter(entry, "Waiting", now);
  if (entry.phase === "Healthy") return entry;
  if (entry.phase === "Waiting" && (needsSync(live) || isSyncing(live))) return entry;
  if (entry.phase === "Pending" && needsSync(live) && !hasStarted(live, entry, ids)) return entry;
  const isHealthy = holdsTarget(live) && live.status?.health?.status === "Healthy" && !hasFailed(live, entry);
  return enter(entry, isHealthy ? "Healthy" : "Progressing", now);
}

/** Whether someone has synced it to another revision since it got this one. Its health then proves nothing. */
export function wasDiverted(live: Application | undefined, { synced }: Entry): boolean {
  const differs = live?.status?.sync?.status === "OutOfSync" && !differsOnlyByClaims(live);
  return differs && synced !== undefined && lastDeploymentId(live) > synced;
}

/** Why an Application counts against its step's budget, as words that follow its name. */
export function failureOf(live: Application | undefined, entry: Entry): string | undefined {
  const blind = blindness(live);
  // What an Application says before its turn is about the last revision, and this one may be the cure.
  if (blind || !live || entry.phase === "Waiting" || entry.phase === "Pending") return blind;
  if (live.status?.health?.status === "Degraded") {
    const running = isSyncing(live) ? lastDeploy(live) : undefined;
    const isFromBefore =
      running && !running.retryCount && healthChangedAtMs(live) <= Date.parse(running.startedAt);
    if (!isFromBefore) return "is Degraded";
  }
  return entry.phase === "Progressing" && hasFailed(live, entry) ? "failed to sync" : undefined;
}
