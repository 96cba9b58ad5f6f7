import { activeOperation, failedSyncOf } from "@flotilla/proto";
import { type Admitted, admit, admitted } from "./admission.ts";
import { type Blocker, liveStateFailure } from "./blocker.ts";
import { readLive } from "./compare/read.ts";
import { ask, type Decision, finish, isAgain, leaveAlone, saveAndProceed } from "./decision.ts";
import { advanceDeletion } from "./deletion/advance.ts";
import { noteUnconfirmedCascade } from "./deletion/forecast.ts";
import { releaseStrayHooks } from "./deletion/hook-writes.ts";
import { awaitDependents } from "./dependencies/dependents.ts";
import { followPeers } from "./dependencies/graph.ts";
import { amend, type Draft, draftOf, wakeIn } from "./draft.ts";
import { giveUp } from "./give-up.ts";
import { type RenderReview, reviewRender } from "./migration/render-hold.ts";
import { decideInShadow } from "./migration/shadow.ts";
import { waitForMemory } from "./shortage.ts";
import type { AppSnapshot } from "./snapshot.ts";
import { desiredOf, latestDesired, type Sourced } from "./sources/desired.ts";
import { withNextPoll } from "./sources/polling.ts";
import { assess } from "./status/assess.ts";
import { verifyIfAsked } from "./status/hard-refresh.ts";
import { report } from "./status/report.ts";
import { endStaleApproval, NO_HOLD } from "./sync/approval.ts";
import { automate } from "./sync/automation.ts";
import { acceptOperation, beginOperation } from "./sync/lifecycle.ts";
import { noticeMove } from "./sync/move.ts";
import { runOperation } from "./sync/operation.ts";

const UNREADABLE_RETRY_MS = 10_000;

/**
 * Decides one round of one app's reconcile. Every round starts from the stored Application, so a shard
 * can die between any two effects and another goes on from there.
 */
export function decide(snapshot: AppSnapshot): Decision {
  const { app, memory, apis, answers, settingsProblem } = snapshot;
  if (snapshot.shadow) return snapshot.hasLeft ? leaveAlone(snapshot) : decideInShadow(snapshot);
  if (snapshot.hasLeft) return tidyAfter(snapshot);
  // The last finalizer has been removed. The DELETED event may not have arrived yet.
  if (app.metadata.deletionTimestamp && !app.metadata.finalizers?.length) return leaveAlone(snapshot);
  if (snapshot.shortage) return waitForMemory(snapshot, snapshot.shortage);
  const isAttemptOver = memory.attempt && !activeOperation(app);
  const draft = noticeMove(
    snapshot,
    draftOf(app, isAttemptOver ? { ...memory, attempt: undefined } : memory),
  );
  if (isAgain(draft)) return draft;
  const project = admit(snapshot);
  if (Array.isArray(project)) return giveUp(snapshot, draft, project);
  if (settingsProblem) return giveUp(snapshot, draft, [uncomparable(settingsProblem)]);
  if (apis) return decideAdmitted(admitted(snapshot, project, apis), draft);
  if (answers.apisFailure === undefined) return ask(snapshot, { kind: "awaitApis" });
  const cause = uncomparable(liveStateFailure(snapshot.cluster, answers.apisFailure));
  return giveUp(snapshot, amend(draft, wakeIn(UNREADABLE_RETRY_MS)), [cause]);
}

function uncomparable(message: string): Blocker {
  return { code: "comparison", message, shownAs: "ComparisonError" };
}

function decideAdmitted(context: Admitted, start: Draft): Decision {
  const sourced = verifyIfAsked(context) ?? latestDesired(context, start.app);
  if (isAgain(sourced)) return sourced;
  const review = reviewRender(context, desiredOf(sourced));
  if (isAgain(review)) return review;
  const following = followPeers(context);
  if (isAgain(following)) return following;
  const accepted = amend(start, following, acceptOperation(context, start.app), {
    blockers: review.blocker && [review.blocker],
  });
  const operation = activeOperation(accepted.app);
  if (review.isImminent && !operation) return finish(context, accepted);
  const draft = amend(accepted, review.change);
  if (operation) return runOperation(context, draft, operation, sourced);
  return draft.app.metadata.deletionTimestamp
    ? decideDeleted(context, withNextPoll(context, draft), sourced)
    : decideIdle(context, draft, sourced, review);
}

function decideDeleted(context: Admitted, start: Draft, sourced: Sourced): Decision {
  const waiting = awaitDependents(context) ?? advanceDeletion(context, start, sourced);
  if (isAgain(waiting)) return waiting;
  const assessment = assess(context, start.app, sourced);
  if (isAgain(assessment)) return assessment;
  const draft = amend(
    start,
    assessment?.change,
    waiting,
    NO_HOLD,
    assessment && noteUnconfirmedCascade(context, assessment),
  );
  return finish(context, assessment ? report(context, draft, assessment) : draft);
}

/** For an app without an operation: reports on it, and starts an automated sync if one is due. */
function decideIdle(context: Admitted, start: Draft, sourced: Sourced, review: RenderReview): Decision {
  const assessment = assess(context, start.app, sourced);
  if (isAgain(assessment)) return assessment;
  if (!assessment) return finish(context, withNextPoll(context, start));
  const releasing = releaseStrayHooks(context, start, assessment.comparison.live);
  if (releasing) return releasing;
  const assessed = amend(start, assessment.change, NO_HOLD, {
    memory: { failedSync: failedSyncOf(start.app) },
  });
  const automation = review.blocker ? {} : automate(context, assessed, assessment);
  if (isAgain(automation)) return automation;
  const draft = amend(
    assessed,
    automation.change,
    automation.isApproved ? undefined : endStaleApproval(assessed, assessment),
  );
  if (!automation.start) return finish(context, withNextPoll(context, report(context, draft, assessment)));
  const { operation, pinned } = automation.start;
  const started = amend(draft, beginOperation(context, operation, pinned));
  return saveAndProceed(context, report(context, started, assessment, "starting"));
}

/** For an app that was deleted or has moved in mid-sync: nobody else will free the hooks that it leaves here. */
function tidyAfter(snapshot: AppSnapshot): Decision {
  const { app, memory, apis } = snapshot;
  const project = admit(snapshot);
  if (Array.isArray(project) || !apis) return leaveAlone(snapshot);
  const context = admitted(snapshot, project, apis);
  const live = readLive(context);
  return isAgain(live)
    ? live
    : (releaseStrayHooks(context, draftOf(app, memory), live) ?? leaveAlone(snapshot));
}
