import {
  applyMethod,
  heldObjectsNote,
  isDeletionApproved,
  pruneDigest,
  type SyncTask,
  taskKey,
} from "@flotilla/engine";
import {
  activeOperation,
  HELD_OBJECTS_ANNOTATION,
  isAutomated,
  isRolloutRollback,
  type OperationState,
  PRUNE_APPROVED_ANNOTATION,
  PRUNE_HELD_ANNOTATION,
  resourceKey,
} from "@flotilla/proto";
import type { Admitted } from "../admission.ts";
import { type LiveSet, observe } from "../compare/live.ts";
import { forecastFor } from "../deletion/gate.ts";
import type { Change, Draft } from "../draft.ts";
import type { Assessment } from "../status/assess.ts";
import type { Attempt } from "./attempt.ts";

/** Each round starts from this, and a rule that still holds the app puts its hold back. */
export const NO_HOLD: Change = {
  annotations: { [PRUNE_HELD_ANNOTATION]: undefined, [HELD_OBJECTS_ANNOTATION]: undefined },
};

/**
 * Removes the approval of a large prune that is no longer due. Left there, it would let the same objects go
 * unasked whenever Git drops them again. A comparison that proves nothing leaves it.
 */
export function endStaleApproval({ app }: Draft, { comparison, forecast }: Assessment): Change | undefined {
  const approved = app.metadata.annotations?.[PRUNE_APPROVED_ANNOTATION];
  const { desired, errors, live } = comparison;
  if (approved === undefined || !desired || errors.length > 0 || live.view.state !== "fresh")
    return undefined;
  // The forecast is of the latest revision, and says nothing of what a rollback prunes.
  if (isRolloutRollback(activeOperation(app)?.operation)) return undefined;
  const mayPrune =
    (isAutomated(app) && app.spec.syncPolicy?.automated?.prune) ||
    activeOperation(app)?.operation.initiatedBy?.automated;
  const isDue = mayPrune && approved === pruneDigest([...forecast.doomed.values()]);
  return isDue ? undefined : { annotations: { [PRUNE_APPROVED_ANNOTATION]: undefined } };
}

/** Notes all that the running sync would delete once `Prune=confirm` is answered, at its own revision. */
export function noteUnconfirmedPrune(
  context: Admitted,
  { app, memory }: Draft,
  { comparison, resources }: Assessment,
): Change | undefined {
  const operation = activeOperation(app);
  const { attempt } = memory;
  if (!operation || !attempt || operation.operation.sync?.dryRun) return undefined;
  const isAsked =
    resources.some((one) => one.requiresDeletionConfirmation) || /confirm/.test(operation.message ?? "");
  if (!isAsked || isDeletionApproved(app, operation.startedAt)) return undefined;
  const { live } = comparison;
  const { syncOptions: options } = operation.operation.sync ?? {};
  const forecast = forecastFor(context, live, {
    options,
    cleared: attempt.cleared,
    wanted: [attempt.desired],
  });
  const doomed = attempt.tasks.flatMap((task) => {
    const purpose = attempt.results.has(taskKey(task))
      ? undefined
      : deletionBy(task, operation, attempt, live);
    const { address } = task;
    const uid = task.kind === "prune" ? task.uid : undefined;
    const fate = purpose && forecast({ purpose, address, uid, seen: observe(live, address) });
    return fate?.isDoomed ? [{ address, isGuarded: fate.isGuarded() }] : [];
  });
  const guarded = doomed.filter(({ isGuarded }) => isGuarded).map(({ address }) => address);
  // Without a note, a reader would take any guarded object that Git has dropped since for a hold.
  const looksHeld = resources.some((one) => one.requiresPruning && one.requiresDeletionConfirmation);
  if (guarded.length === 0 && !looksHeld) return undefined;
  return {
    annotations: heldObjectsNote({
      hold: operation.startedAt,
      doomed: doomed.map(({ address }) => address),
      guarded,
    }),
  };
}

/** Whether the task deletes its object: to prune it, or to create it anew. */
function deletionBy(
  task: SyncTask,
  { operation }: OperationState,
  attempt: Attempt,
  live: LiveSet,
): "prune" | "replace" | undefined {
  const { prune, syncOptions, syncStrategy } = operation.sync ?? {};
  if (task.kind === "prune") return prune ? "prune" : undefined;
  const present = task.kind === "apply" ? live.present.get(resourceKey(task.address)) : undefined;
  if (!present?.facts.confirmsDeletion) return undefined;
  const isForced = syncStrategy?.apply?.force === true || syncStrategy?.hook?.force === true;
  const { kind, force } = applyMethod(task.target, present.live.object, syncOptions, isForced);
  return attempt.immutable.has(taskKey(task)) || (force && kind === "replace") ? "replace" : undefined;
}
