import { isSameRecord, isUnfinished } from "@flotilla/engine";
import { ArgoAnnotation, kubeTime } from "@flotilla/proto";
import type { Pass } from "./pass.ts";

/** `argocd app sync` and `app wait` hang until a comparison is dated after the operation's end. */
export function owesComparison({ app }: Pass): boolean {
  const { operationState: operation, reconciledAt = "" } = app.status;
  if (!operation?.finishedAt || isUnfinished(operation) || operation.operation.sync?.dryRun) return false;
  return Date.parse(reconciledAt || "0") < Date.parse(operation.finishedAt);
}

/** A lookup that changes nothing is recorded once a period, however many restarts and retries there were. */
export function isLookupWorthRecording({ app, saved, state, shard, settings }: Pass): boolean {
  const recordedMs = Date.parse(app.status.reconciledAt ?? "");
  if (Number.isNaN(recordedMs)) return true;
  const { status: _status, ...compared } = app.status.sync ?? {};
  const { status: _before, ...comparedBefore } = saved.status?.sync ?? {};
  if (!isSameRecord(compared, comparedBefore)) return true;
  const { clock } = shard;
  const lookedUpMs = clock.wallMs() - (clock.nowMs() - state.latest.endedMs);
  return (
    state.latest.failure === undefined &&
    lookedUpMs - recordedMs >= Math.max(settings.reconciliationMs, 1_000)
  );
}

/** Dates the comparison, and answers the refresh that asked for it. */
export function markReconciled(pass: Pass, isRequested: boolean): void {
  const finishedMs = Date.parse(pass.app.status.operationState?.finishedAt ?? "") || 0;
  // The operation may have ended on a shard whose clock is ahead.
  pass.app.status.reconciledAt = kubeTime(Math.max(pass.shard.clock.wallMs(), finishedMs));
  if (!isRequested) return;
  pass.setAnnotation(ArgoAnnotation.refresh, undefined);
  pass.setAnnotation(ArgoAnnotation.hydrate, undefined);
}
