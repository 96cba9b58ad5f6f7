import {
  endAttempt,
  historyAfter,
  isUnfinished,
  type Pinned,
  retryDueMs,
  type SyncFinish,
  startOperation,
  withoutReviewedPrune,
} from "@flotilla/engine";
import {
  type Application,
  activeOperation,
  failedSyncOf,
  isDeployedHeal,
  kubeTime,
  type Operation,
  type OperationState,
  PRUNE_APPROVED_ANNOTATION,
  withFailedSync,
} from "@flotilla/proto";
import type { Change, DraftApp } from "../draft.ts";
import type { Effect } from "../effects.ts";
import type { AppSnapshot } from "../snapshot.ts";
import { endRecords, startEvent } from "../status/events.ts";
import { withApprovedSet } from "./brake.ts";
import { deployedNote, startingResult, withDeployedNote } from "./deployed.ts";

/** After a sync that took longer than this, Git may well have moved on. */
const RECHECK_AFTER_MS = 2_000;

/** Starts an operation. `pinned` is given where its revisions are already resolved. */
export function beginOperation({ app, wallMs }: AppSnapshot, operation: Operation, pinned?: Pinned): Change {
  // A run of a hook is known by its operation's start, in whole seconds, so two such operations must not share one.
  const last = app.status?.operationState;
  const sharesSecond =
    last?.startedAt === kubeTime(wallMs) && last.syncResult?.resources?.some(({ hookType }) => hookType);
  const operationState = {
    ...startOperation(operation, sharesSecond ? wallMs + 1_000 : wallMs),
    syncResult: pinned && startingResult(app, operation, pinned),
  };
  return {
    operation,
    status: { operationState },
    memory: { attempt: undefined, deployedNote: undefined },
    afterSave: pinned ? [startEvent(pinned)] : [],
  };
}

/** Starts the operation that somebody has requested, unless one is under way. */
export function acceptOperation(snapshot: AppSnapshot, app: Application): Change | undefined {
  if (!app.operation || activeOperation(app)) return undefined;
  // argocd-server erases the last operation in the patch that requests the next.
  const failed = app.status?.operationState ? failedSyncOf(app) : snapshot.memory.failedSync;
  const note = app.status?.operationState ? deployedNote(app) : snapshot.memory.deployedNote;
  return beginOperation(snapshot, withDeployedNote(withFailedSync(app.operation, failed), note));
}

/** Ends the running attempt: for good, or until its retry. */
export function endOperation(
  { requests, nowMs, wallMs }: AppSnapshot,
  app: DraftApp,
  end: Pick<SyncFinish, "phase" | "message">,
  mayRetry: boolean,
): Change {
  const running = app.status.operationState as OperationState;
  const endedMs = Math.max(wallMs, Date.parse(running.startedAt) || 0);
  const state = endAttempt(running, end, mayRetry && !app.metadata.deletionTimestamp, endedMs);
  if (isUnfinished(state)) {
    const wakes = [{ afterMs: (retryDueMs(state) ?? wallMs) - wallMs }];
    return { status: { operationState: state }, memory: { attempt: undefined }, wakes };
  }
  const ended = { ...state, operation: withoutReviewedPrune(withApprovedSet(state.operation, [])) };
  const tookLong = nowMs - (requests.operationSeenMs ?? Number.NEGATIVE_INFINITY) > RECHECK_AFTER_MS;
  const recheck: Effect[] = tookLong ? [{ kind: "expireRender", slot: "latest" }] : [];
  return {
    operation: undefined,
    status: { operationState: ended, history: historyAfter(app, ended) },
    annotations:
      ended.operation.sync?.dryRun || isDeployedHeal(ended.operation)
        ? {}
        : { [PRUNE_APPROVED_ANNOTATION]: undefined },
    memory: {
      attempt: undefined,
      driftSinceWallMs: undefined,
      failedSync: failedSyncOf({ status: { operationState: ended } }),
    },
    afterSave: [{ kind: "dropRender", slot: "pinned" }, ...recheck, ...endRecords(ended)],
    wakes: tookLong ? [{ afterMs: 0 }] : [],
  };
}
