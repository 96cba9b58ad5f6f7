import { type Finding, isSameRecord, isUnfinished, withHookFinalizers } from "@flotilla/engine";
import { ArgoAnnotation, isAutomated, type OperationState, PRUNE_HELD_ANNOTATION } from "@flotilla/proto";
import { describeError } from "@flotilla/runtime";
import { publishEmptyViews, publishViews } from "../report/views.ts";
import { latestDesired, type Sourced } from "../sources/desired.ts";
import { startAutomated } from "../sync/automation.ts";
import { advanceDeletion, releaseStrayHooks } from "../sync/deletion.ts";
import {
  acceptOperation,
  advanceOperation,
  endOperation,
  setMessage,
  supersede,
  terminationReason,
} from "../sync/operation.ts";
import { admit } from "./admission.ts";
import { type Assessment, addressesOf, assess, setHealth, setSync } from "./assess.ts";
import { readLive } from "./live.ts";
import type { AdmittedPass, Pass } from "./pass.ts";
import { isLookupWorthRecording, markReconciled, owesComparison } from "./reconciled-at.ts";

const UNREADABLE_RETRY_MS = 10_000;

/** Brings one app as far as it can go without waiting. Safe to repeat, and to interrupt at any point. */
export async function reconcile(pass: Pass): Promise<void> {
  const { shard, site, state, job } = pass;
  if (isGone(pass)) return;
  state.blocker = undefined;
  await noticeMove(pass);
  const admission = admit(pass);
  if (Array.isArray(admission)) return giveUp(pass, "InvalidSpecError", admission);
  if (shard.hub.settingsProblem) return giveUp(pass, "ComparisonError", [shard.hub.settingsProblem]);
  const apis = await job.waitFor("cluster", site.cache.apis(job.signal)).catch((error: unknown) => {
    job.signal.throwIfAborted();
    return describeError(error);
  });
  if (typeof apis !== "string") return reconcileAdmitted(Object.assign(pass, admission, { apis }));
  pass.wakeIn(UNREADABLE_RETRY_MS);
  return giveUp(pass, "ComparisonError", [`Failed to load live state: ${apis}`]);
}

/** For an app that was deleted or has moved in mid-sync: nobody else will free the hooks that it leaves here. */
export async function tidyAfter(pass: Pass): Promise<void> {
  const admission = admit(pass);
  if (Array.isArray(admission)) return;
  const apis = await pass.job.waitFor("cluster", pass.site.cache.apis(pass.job.signal));
  const admitted = Object.assign(pass, admission, { apis });
  await releaseStrayHooks(admitted, await readLive(admitted, []));
}

/** The hub has let the app go, and the watch has yet to say so. */
function isGone({ app }: Pass): boolean {
  return app.metadata.deletionTimestamp !== undefined && !app.metadata.finalizers?.length;
}

/** What was synced to the old destination says nothing about the new one. */
async function noticeMove(pass: Pass): Promise<void> {
  const { app, state } = pass;
  const before = app.status.sync?.comparedTo?.destination;
  if (!before || isSameRecord(before, app.spec.destination)) return;
  const resolved = pass.shard.hub.clusters.resolve(before);
  const isSameCluster = resolved.kind === "cluster" && resolved.cluster.server === pass.site.cluster.server;
  if (isSameCluster && (before.namespace ?? "") === (app.spec.destination.namespace ?? "")) return;
  state.session = undefined;
  setSync(pass, "Unknown");
  const isUnderWay =
    isUnfinished(app.status.operationState) && app.status.operationState?.syncResult?.resources;
  if (isUnderWay)
    endOperation(pass, { phase: "Failed", message: "Operation terminated: the destination changed" }, false);
  const last = app.status.operationState;
  // Without its result, automation on any shard takes the revision for one that it has yet to attempt.
  if (last && !isUnfinished(last) && isAutomated(app))
    app.status.operationState = { ...last, syncResult: undefined };
  if (isUnderWay) await pass.save();
}

/** The app cannot be compared, so nothing is applied or deleted. Whoever waits on it is still answered. */
async function giveUp(pass: Pass, type: Finding["type"], messages: readonly string[]): Promise<void> {
  const { app, state } = pass;
  if (acceptOperation(pass)) failOrHold(pass, type, messages.join("; "));
  setSync(pass, "Unknown");
  setHealth(pass, "Unknown");
  const deletion = app.metadata.deletionTimestamp
    ? messages.map((message): Finding => ({ type: "DeletionError", message }))
    : [];
  pass.setConditions([...messages.map((message) => ({ type, message })), ...deletion]);
  const isRequested = state.refreshSeenMs !== undefined;
  if (isRequested || !app.status.reconciledAt || owesComparison(pass)) {
    await publishEmptyViews(pass);
    markReconciled(pass, isRequested);
  }
  await pass.save();
}

/** A sync that a person has just asked for fails at once. One that is under way goes on when the cause is gone. */
function failOrHold(pass: Pass, type: Finding["type"], reason: string): void {
  const operation = pass.app.status.operationState as OperationState;
  const isUnderWay =
    operation.syncResult?.resources !== undefined || operation.operation.initiatedBy?.automated;
  const termination = terminationReason(pass, operation);
  if (termination) endOperation(pass, { phase: "Failed", message: termination }, false);
  else if (isUnderWay) setMessage(pass, `waiting for the app to be comparable: ${reason}`);
  else endOperation(pass, { phase: "Error", message: `${type}: ${reason}` }, false);
}

async function reconcileAdmitted(pass: AdmittedPass): Promise<void> {
  const verification = await verifyIfAsked(pass);
  const sourced = await latestDesired(pass);
  const report = async (findings: readonly Finding[], assessment?: Assessment): Promise<void> => {
    await reportStatus(pass, assessment ?? (await assess(pass, sourced)), [...verification, ...findings]);
    await pass.saveUnlessChatter();
  };
  if (acceptOperation(pass)) return runOperation(pass, sourced);
  if (pass.app.metadata.deletionTimestamp) {
    const findings = await advanceDeletion(pass, sourced, addressesOf(sourced));
    return isGone(pass) ? undefined : report(findings);
  }
  const assessment = await assess(pass, sourced);
  if (!assessment) return pass.save();
  await releaseStrayHooks(pass, assessment.comparison.live);
  pass.setAnnotation(PRUNE_HELD_ANNOTATION, undefined);
  const outcome = startAutomated(pass, assessment);
  if (outcome !== "started") return report(outcome ?? [], assessment);
  await reportStatus(pass, assessment, verification, "starting");
  return runOperation(pass, sourced);
}

async function runOperation(pass: AdmittedPass, sourced: Sourced): Promise<void> {
  pass.setAnnotation(PRUNE_HELD_ANNOTATION, undefined);
  const outcome = await advanceOperation(pass, addressesOf(sourced));
  // The end of an operation can call for a new lookup.
  const assessment = await assess(pass, outcome === "ended" ? await latestDesired(pass) : sourced);
  const isReplaced = assessment !== undefined && supersede(pass, outcome, assessment);
  await reportStatus(pass, assessment, []);
  const { app, state } = pass;
  const hasMoreToDo =
    outcome === "ended" &&
    (app.status.sync?.status !== "Synced" || app.metadata.deletionTimestamp !== undefined);
  await pass.saveUnlessChatter();
  if (isReplaced || hasMoreToDo) state.wake();
}

/** A hard refresh also checks the cache against the API server, once for each request. */
async function verifyIfAsked(pass: AdmittedPass): Promise<Finding[]> {
  const { app, site, state, job } = pass;
  const isHard = app.metadata.annotations?.[ArgoAnnotation.refresh] === "hard";
  if (!isHard || state.verifiedForMs === state.refreshSeenMs) return [];
  state.forgetConclusions();
  pass.epoch++;
  try {
    await job.waitFor("cluster", site.cache.verify(state.instance, job.signal));
    return [];
  } catch (error) {
    job.signal.throwIfAborted();
    return [
      {
        type: "StaleCacheWarning",
        message: `The hard refresh could not check the cluster: ${describeError(error)}`,
      },
    ];
  } finally {
    state.verifiedForMs = state.refreshSeenMs;
  }
}

/** Completes the draft and writes Redis. When a sync is `starting`, the views can wait for its end unless asked for. */
async function reportStatus(
  pass: AdmittedPass,
  assessment: Assessment | undefined,
  findings: readonly Finding[],
  moment?: "starting",
): Promise<void> {
  if (!assessment) return;
  const { app, state } = pass;
  const { comparison, tree } = assessment;
  pass.setConditions([...assessment.findings, ...findings]);
  if (app.status.sync?.status === "Synced") state.driftSinceWallMs = state.braked = undefined;
  if (comparison.desired && !app.metadata.deletionTimestamp) {
    const types = new Set(comparison.desired.hooks.flatMap(({ manifest }) => manifest.hookTypes));
    const finalizers = withHookFinalizers(app.metadata.finalizers ?? [], types);
    app.metadata.finalizers = finalizers.length > 0 ? finalizers : undefined;
  }
  const isRequested = state.refreshSeenMs !== undefined && state.latest.settled;
  if (isRequested || moment !== "starting") await publishViews(pass, comparison, tree, isRequested);
  if (isRequested || (state.latest.settled && (owesComparison(pass) || isLookupWorthRecording(pass))))
    markReconciled(pass, isRequested);
}
