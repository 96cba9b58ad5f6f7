import { isSameRecord, isUnfinished } from "@flotilla/engine";
import { type ApplicationStatus, ArgoAnnotation, kubeTime } from "@flotilla/proto";
import type { Change } from "../draft.ts";
import type { AppSnapshot } from "../snapshot.ts";

/** `argocd app sync` and `app wait` hang until a comparison is dated after the operation's end. */
export function owesComparison({ operationState: operation, reconciledAt }: ApplicationStatus): boolean {
  if (!operation?.finishedAt || isUnfinished(operation) || operation.operation.sync?.dryRun) return false;
  return Date.parse(reconciledAt || "0") < Date.parse(operation.finishedAt);
}

/** A lookup that changes nothing is recorded once in the rest interval, however many restarts and retries there were. */
export function isLookupWorthRecording(
  { app, renders: { latest }, settings, policy, nowMs, wallMs }: AppSnapshot,
  status: ApplicationStatus,
): boolean {
  const recordedMs = Date.parse(status.reconciledAt ?? "");
  if (Number.isNaN(recordedMs)) return true;
  const { status: _status, ...compared } = status.sync ?? {};
  const { status: _before, ...comparedBefore } = app.status?.sync ?? {};
  if (!isSameRecord(compared, comparedBefore)) return true;
  const lookedUpMs = wallMs - (nowMs - latest.endedMs);
  const intervalMs = Math.max(settings.reconciliationMs, policy.restIntervalMs, 1_000);
  return !latest.failure && lookedUpMs - recordedMs >= intervalMs;
}

/** Dates the comparison, and answers the refresh that asked for it. */
export function reconciled(status: ApplicationStatus, wallMs: number, isRequested: boolean): Change {
  const finishedMs = Date.parse(status.operationState?.finishedAt ?? "") || 0;
  return {
    // The operation may have ended on a shard whose clock is ahead.
    status: { reconciledAt: kubeTime(Math.max(wallMs, finishedMs)) },
    annotations: isRequested
      ? { [ArgoAnnotation.refresh]: undefined, [ArgoAnnotation.hydrate]: undefined }
      : {},
  };
}
