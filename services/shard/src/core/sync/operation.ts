import { isDeletionApproved, nextAttempt, retryDueMs } from "@flotilla/engine";
import { ArgoAnnotation, activeOperation, isDeployedHeal, type OperationState } from "@flotilla/proto";
import { type Admitted, closedWindow, serviceAccount } from "../admission.ts";
import type { Blocker } from "../blocker.ts";
import { readLive } from "../compare/read.ts";
import { type Again, type Decision, finish, isAgain, saveAndProceed } from "../decision.ts";
import { shownWaits } from "../dependencies/waits.ts";
import { amend, type Draft, wakeIn } from "../draft.ts";
import type { Effect } from "../effects.ts";
import { pauseOfOperation } from "../pause.ts";
import { desiredOf, latestDesired, renderLatest, type Sourced } from "../sources/desired.ts";
import type { Desired } from "../sources/placed.ts";
import { withNextPoll } from "../sources/polling.ts";
import { assess } from "../status/assess.ts";
import { report } from "../status/report.ts";
import { endStaleApproval, NO_HOLD, noteUnconfirmedPrune } from "./approval.ts";
import { attemptId } from "./attempt.ts";
import { healBesideOperation } from "./heal-deployed.ts";
import { endOperation } from "./lifecycle.ts";
import { openAttempt } from "./open.ts";
import { endInError, type Progress, waitFor, waitForWindow } from "./progress.ts";
import { stepAttempt } from "./step.ts";
import { isOnlyWaiting, supersede } from "./supersede.ts";
import { terminate, terminated, terminationReason, waitingMessage, wakeAtTimeout } from "./terminate.ts";

/** Takes the draft's running operation as far as it can go without waiting, and then reports on the app. */
export function runOperation(
  context: Admitted,
  accepted: Draft,
  operation: OperationState,
  sourced: Sourced,
): Decision {
  const start = amend(accepted, NO_HOLD);
  const progress = advance(context, start, operation, desiredOf(sourced));
  if (isAgain(progress)) return progress;
  const { draft, blocker } = settle(context, amend(start, progress.change), progress);
  const latest = blocker ? sourced : desiredAfter(context, draft, operation);
  if (isAgain(latest)) return latest;
  const assessment = assess(context, draft.app, latest);
  if (isAgain(assessment)) return assessment;
  const assessed = amend(
    draft,
    assessment?.change,
    assessment && endStaleApproval(draft, assessment),
    assessment && noteUnconfirmedPrune(context, draft, assessment),
    isDeployedHeal(operation.operation) && assessment?.change.status?.sync?.status !== "Synced"
      ? { blockers: shownWaits(context) }
      : undefined,
  );
  const replaced = assessment && blocker && supersede(context, assessed, blocker, assessment);
  if (isAgain(replaced)) return replaced;
  const isHeld = !replaced && assessment !== undefined && blocker?.code === "dependency";
  const healing = isHeld ? healBesideOperation(context, assessed, assessment.comparison) : undefined;
  if (isAgain(healing)) return healing;
  const final = replaced ?? amend(assessed, healing, blocker && { blockers: [blocker] });
  const { app } = final;
  const hasMoreToDo =
    !blocker && (app.status.sync?.status !== "Synced" || app.metadata.deletionTimestamp !== undefined);
  const timed = amend(final, hasMoreToDo ? wakeIn(0) : blocker && wakeAtTimeout(context, operation));
  return finish(context, withNextPoll(context, assessment ? report(context, timed, assessment) : timed));
}

/** Puts the progress into the draft. There is no `blocker` once the operation has ended for good. */
function settle(
  context: Admitted,
  draft: Draft,
  progress: Progress,
): { readonly draft: Draft; readonly blocker?: Blocker } {
  if (progress.kind === "wait") {
    const { blocker } = progress;
    const operation = draft.app.status.operationState as OperationState;
    return {
      draft: amend(draft, {
        status: { operationState: { ...operation, message: waitingMessage(operation, blocker) } },
      }),
      blocker,
    };
  }
  const ended = amend(draft, endOperation(context, draft.app, progress, !progress.isFinal));
  const retrying = activeOperation(ended.app);
  return {
    draft: ended,
    blocker: retrying && { code: "retry", message: retrying.message ?? "", shownAs: "operation" },
  };
}

/** `argocd app sync` pins a revision that it has just resolved, which may be newer than the last one seen here. */
function desiredAfter(context: Admitted, { app }: Draft, { operation }: OperationState): Again | Sourced {
  const lookupMs = operation.initiatedBy?.automated ? undefined : context.requests.operationSeenMs;
  return renderLatest(context, { lookupMs }) ?? latestDesired(context, app);
}

function advance(
  context: Admitted,
  draft: Draft,
  operation: OperationState,
  latest: Desired | undefined,
): Again | Progress {
  const attempt = draft.memory.attempt?.id === attemptId(operation) ? draft.memory.attempt : undefined;
  // A timeout would delete the running hooks, so it waits for the end of a pause. A person's termination does not.
  const isHeld =
    operation.phase === "Running" && context.app.operation && pauseOfOperation(context, operation);
  const reason = isHeld ? undefined : terminationReason(context, operation);
  if (reason) return terminate(context, draft, { operation, attempt, latest }, reason);
  const progress = pause(context, draft, operation) ?? work();
  if (isAgain(progress) || progress.kind !== "wait" || !draft.app.metadata.deletionTimestamp) return progress;
  // The health that a deleted app waits for may never come, and the deletion cannot start before the sync ends.
  const live = readLive(context, latest?.resources);
  if (isAgain(live)) return live;
  if (progress.blocker.code !== "sync-window" && !isOnlyWaiting(progress.blocker, live)) return progress;
  const last = amend(draft, progress.change);
  const state = {
    operation: last.app.status.operationState ?? operation,
    attempt: last.memory.attempt,
    latest,
  };
  return terminate(context, last, state, terminated("the app is being deleted"));

  function work(): Again | Progress {
    const { user, problem } = serviceAccount(context);
    if (problem !== undefined) return endInError(problem);
    return attempt
      ? stepAttempt(context, draft, { operation, attempt, latest, user })
      : openAttempt(context, draft, operation, latest);
  }
}

/** Waits for the next attempt or for a sync window, and begins the attempt when it is due. */
function pause(context: Admitted, draft: Draft, operation: OperationState): Again | Progress | undefined {
  const { renders, wallMs } = context;
  // `beginOperation` may have dated the start to the next second.
  const startsInMs = Date.parse(operation.startedAt) - wallMs;
  if (startsInMs > 0 && startsInMs <= 1_000) return waitFor("turn", "starting", wakeIn(startsInMs));
  const retryInMs = (retryDueMs(operation) ?? 0) - wallMs;
  if (retryInMs > 0) return waitFor("retry", operation.message ?? "waiting to retry", wakeIn(retryInMs));
  if (operation.finishedAt) {
    const paused = pauseOfOperation(context, operation);
    if (paused) return waitFor(paused.code, paused.message);
    const lookups: Effect[] = [];
    if (renders.latest.failure || operation.operation.retry?.refresh)
      lookups.push({ kind: "expireRender", slot: "latest" });
    if (renders.pinned.failure) lookups.push({ kind: "expireRender", slot: "pinned" });
    const status = { operationState: nextAttempt(operation) };
    // This retry may deploy another commit, and so prune other objects than those that were confirmed.
    const asksAgain =
      operation.operation.retry?.refresh && isDeletionApproved(draft.app, operation.startedAt);
    const annotations = asksAgain ? { [ArgoAnnotation.deletionApproved]: undefined } : undefined;
    return saveAndProceed(
      context,
      amend(draft, { status, annotations, memory: { attempt: undefined }, afterSave: lookups }),
    );
  }
  const manual = !operation.operation.initiatedBy?.automated;
  return waitForWindow(closedWindow(context, { manual, startedAtMs: Date.parse(operation.startedAt) }));
}
