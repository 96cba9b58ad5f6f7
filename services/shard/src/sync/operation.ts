import {
  automatedOperation,
  emptyAppRefusal,
  emptySyncResult,
  endAttempt,
  historyAfter,
  isSamePinned,
  isUnfinished,
  nextAttempt,
  type ObjectAddress,
  operationTarget,
  type Pinned,
  readPinned,
  retryDueMs,
  startOperation,
} from "@flotilla/engine";
import { isKubeError } from "@flotilla/kube";
import {
  formatDuration,
  isAutomated,
  kubeTime,
  type Operation,
  type OperationState,
  PRUNE_APPROVED_ANNOTATION,
  parseDurationMs,
} from "@flotilla/proto";
import { describeError } from "@flotilla/runtime";
import type { Assessment } from "../reconcile/assess.ts";
import type { AdmittedPass, Pass } from "../reconcile/pass.ts";
import { advanceAttempt, type Progress, terminateAttempt } from "./attempt.ts";
import { isInterruption } from "./executor.ts";

/** After a sync that took longer than this, Git may well have moved on. */
const RECHECK_AFTER_MS = 2_000;
const REPLACEABLE_WAITS: readonly string[] = ["health", "approval", "deletion", "retry"];

/** What a running operation waits on, or that it has ended in this pass. */
export type OperationOutcome = Extract<Progress, { kind: "wait" }>["on"] | "retry" | "window" | "ended";

/** Puts an operation into the draft as started. `pinned` is given where its revisions are already resolved. */
export function beginOperation(pass: Pass, operation: Operation, pinned?: Pinned): void {
  const { app, shard, site, state } = pass;
  app.operation = operation;
  app.status.operationState = {
    ...startOperation(operation, shard.clock.wallMs()),
    syncResult: pinned && emptySyncResult(app, pinned),
  };
  state.session = undefined;
  state.operationSeenMs ??= shard.clock.nowMs();
  if (operation.initiatedBy?.automated && pinned)
    pass.afterSave(() => shard.events.operationStarted(site, pass.saved, pinned));
}

/** Whether an operation is under way, after accepting one that was requested. */
export function acceptOperation(pass: Pass): boolean {
  const { app } = pass;
  if (app.operation && !isUnfinished(app.status.operationState)) beginOperation(pass, app.operation);
  return isUnfinished(app.status.operationState);
}

export async function advanceOperation(
  pass: AdmittedPass,
  latest: readonly ObjectAddress[],
): Promise<OperationOutcome> {
  const { clock } = pass.shard;
  const operation = pass.app.status.operationState as OperationState;
  const reason = terminationReason(pass, operation);
  if (reason) return settle(pass, terminateAttempt(pass, latest, reason), false);
  const retryInMs = (retryDueMs(operation) ?? 0) - clock.wallMs();
  if (retryInMs > 0) {
    pass.wakeIn(retryInMs);
    return "retry";
  }
  if (operation.finishedAt) {
    pass.app.status.operationState = nextAttempt(operation);
    const { latest, pinned } = pass.state;
    if (latest.failure || operation.operation.retry?.refresh) latest.demand(clock.nowMs());
    if (pinned.failure) pinned.demand(clock.nowMs());
  }
  const closed = pass.windowProblem(!operation.operation.initiatedBy?.automated);
  if (!closed) return settle(pass, advanceAttempt(pass, latest), true);
  setMessage(pass, `waiting for a sync window: ${closed}`);
  return "window";
}

/** Why the operation must end now. Otherwise the app is woken when it would time out. */
export function terminationReason(pass: Pass, operation: OperationState): string | undefined {
  const { app, shard, settings } = pass;
  if (operation.phase === "Terminating") return "Operation terminated";
  if (!app.operation) return "Operation terminated: it was removed from the Application";
  const timeoutMs =
    shard.flags.syncTimeoutMs ?? parseDurationMs(settings.params["controller.sync.timeout.seconds"] ?? "");
  if (!timeoutMs) return undefined;
  const remainingMs = Date.parse(operation.startedAt) + timeoutMs - shard.clock.wallMs();
  if (remainingMs <= 0)
    return `Operation terminated: it timed out after ${formatDuration(timeoutMs)}${operation.message ? ` (${operation.message})` : ""}`;
  pass.wakeIn(remainingMs);
  return undefined;
}

export function setMessage({ app }: Pass, message: string | undefined): void {
  app.status.operationState = { ...(app.status.operationState as OperationState), message };
}

/** Turns what the cluster threw outside any task into the attempt's progress, so that the operation says why. */
function explainFailure(pass: AdmittedPass, error: unknown): Progress {
  if (!isKubeError(error) || error === pass.saveFailure || pass.job.signal.aborted) throw error;
  if (!isInterruption(pass, error)) return { kind: "finish", phase: "Error", message: describeError(error) };
  pass.clusterFailure = error;
  return { kind: "wait", on: "cache", message: `waiting for the cluster: ${describeError(error)}` };
}

async function settle(
  pass: AdmittedPass,
  attempt: Promise<Progress>,
  mayRetry: boolean,
): Promise<OperationOutcome> {
  const progress = await attempt.catch((error: unknown) => explainFailure(pass, error));
  if (progress.kind === "finish") return endOperation(pass, progress, mayRetry);
  setMessage(pass, progress.message);
  return progress.on;
}

/** Ends the attempt in the draft: for good, or until its retry. */
export function endOperation(
  pass: Pass,
  end: Parameters<typeof endAttempt>[1],
  mayRetry: boolean,
): "ended" | "retry" {
  const { app, shard, site, state } = pass;
  const nowMs = shard.clock.wallMs();
  const operation = endAttempt(
    app.status.operationState as OperationState,
    end,
    mayRetry && !app.metadata.deletionTimestamp,
    nowMs,
  );
  app.status.operationState = operation;
  if (isUnfinished(operation)) {
    pass.wakeIn((retryDueMs(operation) ?? nowMs) - nowMs);
    return "retry";
  }
  app.operation = undefined;
  app.status.history = historyAfter(app, operation);
  if (!operation.operation.sync?.dryRun) pass.setAnnotation(PRUNE_APPROVED_ANNOTATION, undefined);
  const seenMs = state.operationSeenMs ?? Number.NEGATIVE_INFINITY;
  // `argocd app sync` pins a revision that it has just resolved, which may be newer than the last one seen here.
  if (!operation.operation.initiatedBy?.automated) state.latest.demand(seenMs);
  if (shard.clock.nowMs() - seenMs > RECHECK_AFTER_MS) state.latest.demand(shard.clock.nowMs());
  pass.afterSave(() => {
    state.session = state.driftSinceWallMs = state.operationSeenMs = undefined;
    state.pinned.clear();
    shard.events.operationEnded(site, app, operation);
    shard.metrics.countSync(app, site.cluster.server, operation);
  });
  return "ended";
}

/**
 * Replaces an automated sync that only waits, if Git has moved on. Returns whether it did. The new sync
 * runs even if the app looks Synced, because the old one may not have reached its last hooks.
 */
export function supersede(
  pass: AdmittedPass,
  waitingOn: OperationOutcome,
  { comparison, resources }: Assessment,
): boolean {
  const { app, shard, site, state } = pass;
  const operation = app.status.operationState as OperationState;
  const newest = comparison.desired?.rendered;
  const mayReplace =
    shard.flags.supersede &&
    operation.operation.initiatedBy?.automated &&
    REPLACEABLE_WAITS.includes(waitingOn);
  if (
    !mayReplace ||
    !newest ||
    comparison.errors.length > 0 ||
    state.latest.failure ||
    app.metadata.deletionTimestamp
  )
    return false;
  const running = state.session?.desired.rendered;
  const target = operation.syncResult ? readPinned(operation.syncResult) : operationTarget(app, operation);
  const isSame = running ? running.digest === newest.digest : isSamePinned(target, newest.pinned);
  // A lookup from before the operation may simply be older than what the operation deploys.
  const isNewer = state.latest.currentAtMs >= (state.operationSeenMs ?? Number.POSITIVE_INFINITY);
  if (isSame || !isNewer || emptyAppRefusal(app, newest.pinned, resources) || pass.windowProblem(false))
    return false;
  const end = {
    phase: "Failed",
    message: `Superseded by revision ${newest.pinned.revisions.join(", ")}`,
  } as const;
  if (!isAutomated(app)) {
    // Whoever started this sync, such as an ApplicationSet's rollout, starts the next.
    return app.status.sync?.status === "OutOfSync" && endOperation(pass, end, false) === "ended";
  }
  const ended = { ...operation, ...end, finishedAt: kubeTime(shard.clock.wallMs()) };
  pass.afterSave(() => {
    shard.events.operationEnded(site, app, ended);
    shard.metrics.countSync(app, site.cluster.server, ended);
  });
  state.operationSeenMs = undefined;
  beginOperation(pass, automatedOperation(app, newest.pinned), newest.pinned);
  return true;
}
