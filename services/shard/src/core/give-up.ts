import type { Finding } from "@flotilla/engine";
import { activeOperation, type OperationState } from "@flotilla/proto";
import { type Blocker, conditionsOf } from "./blocker.ts";
import { type Done, finish } from "./decision.ts";
import { amend, type Change, type Draft, type DraftApp } from "./draft.ts";
import type { Effect } from "./effects.ts";
import { standingPauses } from "./pause.ts";
import type { AppSnapshot } from "./snapshot.ts";
import { conditionsField, healthField, syncFields } from "./status/fields.ts";
import { owesComparison, reconciled } from "./status/reconciled-at.ts";
import { acceptOperation, endOperation } from "./sync/lifecycle.ts";
import { terminationReason, wakeAtTimeout } from "./sync/terminate.ts";

/**
 * For an app that cannot be compared: nothing is applied or deleted, and conditions say why. A pending
 * refresh or sync still gets a result, so that the CLI does not hang.
 */
export function giveUp(snapshot: AppSnapshot, start: Draft, causes: readonly Blocker[]): Done {
  const accepted = amend(start, acceptOperation(snapshot, start.app));
  const operation = activeOperation(accepted.app);
  const deletion = snapshot.app.metadata.deletionTimestamp
    ? causes.map((cause): Blocker => ({ ...cause, shownAs: "DeletionError" }))
    : [];
  const blockers = [...causes, ...deletion, ...standingPauses(snapshot)];
  const draft = amend(accepted, operation && failOrHold(snapshot, accepted.app, operation, causes), {
    status: {
      ...syncFields(snapshot, "Unknown"),
      ...healthField(snapshot, "Unknown"),
      ...conditionsField(snapshot, [...conditionsOf(blockers), ...argosConditions(snapshot, causes)]),
    },
    blockers,
  });
  const { status } = draft.app;
  const isRequested = snapshot.requests.refreshSeenMs !== undefined;
  if (!isRequested && status.reconciledAt && !owesComparison(status)) return finish(snapshot, draft);
  const dated = reconciled(status, snapshot.wallMs, isRequested);
  // The refresh is answered without a lookup in Git, so the first comparison that can be made must do one.
  const afterSave: Effect[] = isRequested ? [{ kind: "expireRender", slot: "latest" }] : [];
  return finish(snapshot, amend(draft, dated, { beforeSave: [{ kind: "publishEmpty" }], afterSave }));
}

/**
 * Argo CD writes these on an app whose project is missing or closed to it, even in a cluster that it skips.
 * It would put them back as fast as they were removed.
 */
function argosConditions({ app, isBesideArgo }: AppSnapshot, causes: readonly Blocker[]): Finding[] {
  if (!isBesideArgo || !causes.some(({ shownAs }) => shownAs === "InvalidSpecError")) return [];
  return (app.status?.conditions ?? []).flatMap(({ type, message }) => {
    const isOnProject = /referencing project|not permitted to use project/.test(message);
    return isOnProject && (type === "InvalidSpecError" || type === "UnknownError") ? [{ type, message }] : [];
  });
}

/** A sync that a person has just asked for fails at once. One that is under way goes on when the cause is gone. */
function failOrHold(
  snapshot: AppSnapshot,
  app: DraftApp,
  operation: OperationState,
  causes: readonly Blocker[],
): Change {
  const termination = terminationReason(snapshot, operation);
  if (termination) return endOperation(snapshot, app, { phase: "Failed", message: termination }, false);
  const reason = causes.map(({ message }) => message).join("; ");
  if (operation.syncResult?.resources === undefined && !operation.operation.initiatedBy?.automated)
    return endOperation(
      snapshot,
      app,
      { phase: "Error", message: `${causes[0]?.shownAs}: ${reason}` },
      false,
    );
  return {
    status: { operationState: { ...operation, message: `waiting for the app to be comparable: ${reason}` } },
    ...wakeAtTimeout(snapshot, operation),
  };
}
