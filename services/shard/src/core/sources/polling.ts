import { isUnfinished } from "@flotilla/engine";
import { type Application, isAutomated, isOperating } from "@flotilla/proto";
import { amend, type Change, type Draft } from "../draft.ts";
import type { AppSnapshot } from "../snapshot.ts";
import type { Urgency } from "./order.ts";
import type { RenderState } from "./render-state.ts";

/** For this long an outage of the repository changes no status. */
export const OUTAGE_GRACE_MS = 180_000;
/** The fix for a waiting sync is most likely on its way. */
const WAITING_SYNC_POLL_MS = 10_000;
/** Routine lookups of one repository that fall this close together share an answer. */
export const POLL_SHARING_MS = 10_000;
/** Apps that came to rest together are rendered again over this share of the rest interval. */
const REST_SPREAD = 1 / 6;

type Polled = { readonly app: Application; readonly memory: Draft["memory"] };

/** The routine lookup of the spec's sources, if one is due. */
export function duePoll(snapshot: AppSnapshot): Urgency | undefined {
  const { renders, settings, answers, jitter, nowMs } = snapshot;
  // The reconcile has begun to write. A sync that it has only just started is not waiting, and may end at once.
  if (answers.isAppConfirmed) return undefined;
  const intervalMs = pollIntervalMs(snapshot, snapshot);
  const { settled, endedMs } = renders.latest;
  if (!settled || nowMs - endedMs < intervalMs) return undefined;
  const { hardReconciliationMs } = settings;
  const period = (atMs: number): number => Math.floor(atMs / hardReconciliationMs + jitter);
  const isHard = hardReconciliationMs > 0 && period(nowMs) !== period(endedMs);
  const lookupMs = nowMs - Math.min(intervalMs / 2, POLL_SHARING_MS);
  return { lookupMs, hardMs: isHard ? lookupMs : undefined, isRoutine: true };
}

export function nextPoll(snapshot: AppSnapshot, polled: Polled): Change | undefined {
  const { settled, endedMs } = snapshot.renders.latest;
  if (!settled) return undefined;
  const afterMs = endedMs + pollIntervalMs(snapshot, polled) - snapshot.nowMs;
  return { wakes: [{ afterMs, isRoutine: true }] };
}

/** Call it last, since the time of the next lookup depends on the status that the draft ends with. */
export function withNextPoll(snapshot: AppSnapshot, draft: Draft): Draft {
  return amend(draft, nextPoll(snapshot, draft));
}

/** How long after a failed render the next is due. It is infinite unless the failure may pass by itself. */
export function retryIntervalMs({ failure }: RenderState, nowMs: number): number {
  if (!failure?.transient && !failure?.mayPass) return Number.POSITIVE_INFINITY;
  const longestMs = failure.unanswered || nowMs - failure.sinceMs < OUTAGE_GRACE_MS ? 8_000 : 60_000;
  return Math.min(500 * 2 ** failure.count, longestMs);
}

/**
 * Whether only a new revision or a change in the cluster can give the app something to do. The shard's shared
 * lookup of the repository and its cache wake it for those, so it need not look for itself.
 */
function isAtRest({ renders: { latest }, settings, shadow }: AppSnapshot, { app, memory }: Polled): boolean {
  const { sync, conditions = [] } = app.status ?? {};
  const isBusy = isOperating(app) || app.metadata.deletionTimestamp;
  const needsPolls = shadow || memory.hasUnwatched || settings.hardReconciliationMs > 0;
  const isRendered = latest.rendered !== undefined && !latest.failure;
  return isRendered && sync?.status === "Synced" && conditions.length === 0 && !isBusy && !needsPolls;
}

function pollIntervalMs(snapshot: AppSnapshot, polled: Polled): number {
  const { settings, policy, renders, jitter, nowMs } = snapshot;
  const { app } = polled;
  const { reconciliationMs, reconciliationJitterMs } = settings;
  const mayBeReplaced = policy.supersede && isAutomated(app) && isUnfinished(app.status?.operationState);
  // A period of 0 turns polling off, as in Argo CD.
  const routineMs =
    reconciliationMs > 0 ? reconciliationMs + reconciliationJitterMs * jitter : Number.POSITIVE_INFINITY;
  if (isAtRest(snapshot, polled))
    return Math.max(routineMs, policy.restIntervalMs * (1 + jitter * REST_SPREAD));
  const waitingMs = mayBeReplaced && reconciliationMs > 0 ? WAITING_SYNC_POLL_MS : routineMs;
  return Math.min(routineMs, waitingMs, retryIntervalMs(renders.latest, nowMs));
}
