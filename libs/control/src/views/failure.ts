import {
  type Application,
  failedSyncOf,
  isFailedResult,
  type OperationState,
  revisionsOf,
  wasStoppedByHand,
} from "@flotilla/proto";

/**
 * The last sync, if it failed and that still matters. An app can be Synced after a failed sync: because only a
 * hook failed, which matters, or because the commit was reverted, which does not.
 */
export function standingFailure(app: Application): OperationState | undefined {
  const { operation, status } = app;
  const last = failedSyncOf(app);
  if (!last || (operation && !operation.sync?.dryRun)) return undefined;
  // A newer commit has taken its place, so nothing failed.
  if (last.message?.startsWith("Superseded by")) return undefined;
  if (status?.sync?.status !== "Synced") return last;
  if (wasStoppedByHand(last)) return undefined;
  const isCurrent = `${revisionsOf(last.syncResult)}` === `${revisionsOf(status.sync)}`;
  const failed = last.syncResult?.resources?.filter(isFailedResult) ?? [];
  return isCurrent || failed.some(({ syncPhase }) => syncPhase === "PostSync") ? last : undefined;
}

/** The operation's message, with the first object that failed and its reason. */
export function describeFailure({ message = "no reason was given", syncResult }: OperationState): string {
  const failed = syncResult?.resources?.find(isFailedResult);
  if (!failed) return message;
  const { hookType, kind, name, message: reason = "" } = failed;
  const object = `${hookType ? `${hookType} hook ` : ""}${kind} ${name}`;
  return `${message} (${message.includes(reason) ? object : `${object}: ${reason}`})`;
}
