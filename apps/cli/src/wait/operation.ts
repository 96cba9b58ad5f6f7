import { isFinished } from "@flotilla/control";
import {
  type Application,
  type Operation,
  type OperationState,
  outcomeOf,
  resultMessage,
  revisionsOf,
  some,
} from "@flotilla/proto";
import type { ProgressRow } from "../output/progress.ts";
import { count, resourceLabel, shortRevisions } from "../output/text.ts";

/** The `info` entry by which a command knows its own operation from earlier and later ones. */
export const REQUEST_INFO = "flotilla/request";

export type Standing =
  | { readonly kind: "queued" }
  | { readonly kind: "running" | "finished"; readonly state: OperationState }
  /** The Application shows no trace of it: not yet requested, taken back, or replaced by a later one. */
  | { readonly kind: "absent" };

export function standingOf(app: Application | undefined, requestId: string): Standing {
  const isOurs = (operation: Operation | undefined): boolean =>
    operation?.info?.some(({ name, value }) => name === REQUEST_INFO && value === requestId) === true;
  const state = app?.status?.operationState;
  if (state && isOurs(state.operation)) return { kind: isFinished(state) ? "finished" : "running", state };
  return { kind: isOurs(app?.operation) ? "queued" : "absent" };
}

export function resultRows(state: OperationState | undefined): ProgressRow[] {
  const isDryRun = state?.operation.sync?.dryRun === true;
  return (state?.syncResult?.resources ?? []).map((result) => ({
    label: resourceLabel(result) + (result.hookType ? ` (${result.hookType} hook)` : ""),
    state: outcomeOf(result, isDryRun),
    message: resultMessage(result, isDryRun),
  }));
}

export function describeEnd(state: OperationState): string {
  const revisions = shortRevisions(revisionsOf(state.syncResult));
  return `${state.phase}${revisions && ` at ${revisions}`}${state.operation.sync?.dryRun ? " (dry run)" : ""}`;
}

/** Why a finished operation counts as failed, if it does. */
export function failureOf(state: OperationState, app: Application): string | undefined {
  const results = state.syncResult?.resources ?? [];
  if (state.phase !== "Succeeded") {
    const message = state.message || "no reason was given";
    const causes = results
      .filter((result) => /Failed|Error/.test(outcomeOf(result, false)))
      .map(
        (result) =>
          resourceLabel(result) + (message.includes(result.message ?? "") ? "" : `: ${result.message}`),
      );
    return `sync failed: ${message}${causes.length > 0 ? ` (${some(causes)})` : ""}`;
  }
  const { dryRun, resources, prune } = state.operation.sync ?? {};
  const skipped = results.filter(({ status }) => status === "PruneSkipped");
  if (dryRun || resources?.length || skipped.length === 0 || app.status?.sync?.status === "Synced")
    return undefined;
  const reasons = new Set(
    skipped.map(({ message = "" }) => /^ignored \((.*)\)$/s.exec(message)?.[1] ?? message),
  );
  const kept =
    reasons.size === 1 && reasons.has("no prune")
      ? "which Prune=false keeps"
      : `which the sync kept (${some([...reasons])})`;
  const advice = prune ? kept : "which --prune would delete";
  return `the sync left ${count(skipped.length, "extra resource")}, ${advice}: ${some(skipped.map(resourceLabel))}`;
}
