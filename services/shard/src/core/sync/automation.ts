import { decideAutoSync, isNewRevision, isSelected, wasSparedForClaim } from "@flotilla/engine";
import {
  healsDeployed,
  isAutomated,
  type Operation,
  type ResourceStatus,
  resourceKey,
} from "@flotilla/proto";
import type { Admitted } from "../admission.ts";
import { type Blocker, warning } from "../blocker.ts";
import type { Comparison } from "../compare/verdict.ts";
import { type Again, isAgain } from "../decision.ts";
import { awaitDependencies, type Held } from "../dependencies/waits.ts";
import type { Change, Draft, DraftApp } from "../draft.ts";
import { pauseOfAutomation } from "../pause.ts";
import { renderLatest } from "../sources/desired.ts";
import type { Assessment } from "../status/assess.ts";
import { applyBrake } from "./brake.ts";
import { healsWhileHeld } from "./deployed.ts";
import { healDeployed } from "./heal-deployed.ts";
import { type Automation, backoffBlocker, windowHold } from "./starting.ts";
import { stayStopped } from "./stopped.ts";

/** Manifests older than this are looked up again before a prune relies on them. */
const PRUNE_FRESHNESS_MS = 5_000;

/** The deployed revision's manifests are kept only for as long as the app differs from the latest. */
const DROP_DEPLOYED: Automation = { change: { afterSave: [{ kind: "dropRender", slot: "deployed" }] } };

/** Whether an automated sync is due for an app without an operation, and otherwise why not. */
export function automate(
  context: Admitted,
  { app, memory }: Draft,
  assessment: Assessment,
): Again | Automation {
  const { policy, wallMs } = context;
  const { comparison, resources, forecast } = assessment;
  const rendered = comparison.desired?.rendered;
  if (app.status.sync?.status === "Synced" && context.renders.deployed.inputs) return DROP_DEPLOYED;
  if (app.status.sync?.status !== "OutOfSync" || !rendered) return {};
  if (healsDeployed(app)) return healDeployed(context, comparison);
  if (!isAutomated(app)) return {};
  const closed = windowHold(context);
  if (closed) return { change: closed };
  const driftSinceWallMs = memory.driftSinceWallMs ?? wallMs;
  const holdUp = (blocker: Blocker, change?: Change): Automation => ({
    change: { ...change, memory: { driftSinceWallMs }, blockers: [blocker] },
  });
  const stopped = stayStopped(context, rendered);
  if (stopped) return isAgain(stopped) ? stopped : holdUp(stopped.blocker, stopped.change);
  const prunes = app.spec.syncPolicy?.automated?.prune === true;
  const decision = decideAutoSync({
    app,
    compared: rendered.pinned,
    resources,
    // An extraneous object that is already going, or may not be pruned, would make self-heal run in circles.
    healable: resources.filter((_, index) => {
      const { key = "", status, prunable } = comparison.resources[index] ?? {};
      return status === "OutOfSync" && (!prunable || (prunes && forecast.doomed.has(key)));
    }),
    overdue: prunes ? overduePrunes(app, assessment) : [],
    pathsUnchanged: rendered.pathsUnchanged,
    nowMs: wallMs,
    driftSinceMs: driftSinceWallMs,
    selfHealResetMs: policy.selfHealResetMs,
  });
  if (decision.kind === "none") return { change: { memory: { driftSinceWallMs } } };
  if (decision.kind === "refuse")
    return holdUp({ code: "refused", message: decision.message, shownAs: "SyncError" });
  if (decision.kind === "later")
    return holdUp(backoffBlocker(decision.atMs), { wakes: [{ afterMs: decision.atMs - wallMs }] });
  const held =
    context.peers && isNewRevision(app, rendered.pinned, rendered.pathsUnchanged)
      ? awaitDependencies(context, rendered.pinned)
      : undefined;
  if (held) return isAgain(held) ? held : whileHeld(context, held, comparison);
  const sync = decision.operation.sync ?? {};
  const doomed = sync.prune
    ? [...forecast.doomed.values()].filter(({ address }) => isSelected(address, sync))
    : [];
  const brake = applyBrake(context, comparison, doomed);
  if (isAgain(brake)) return brake;
  if (brake.kind === "hold") {
    const { isConfirmed, message, change } = brake;
    return holdUp(
      isConfirmed ? { code: "approval", message, shownAs: "SyncError" } : warning("unconfirmed", message),
      change,
    );
  }
  // Last, so that a refusal or a hold stays in view throughout a pause.
  const paused = pauseOfAutomation(context);
  if (paused) return holdUp(paused);
  const operation = trustworthyPart(context, comparison, decision.operation, doomed.length > 0);
  if (isAgain(operation)) return operation;
  if (!operation) return holdUp(warning("unconfirmed", "waiting for a fresh view of Git and the cluster"));
  return { start: { operation, pinned: rendered.pinned }, isApproved: brake.isApproved };
}

/** A dependency holds back the new revision only, so an app with self-heal goes on repairing the one that it has. */
function whileHeld(context: Admitted, held: Held, comparison: Comparison): Again | Automation {
  if (!healsWhileHeld(context.app)) return { change: held.change };
  const healing = healDeployed(context, comparison);
  if (isAgain(healing) || healing.isOnlyDrift) return healing;
  const blockers = [...(held.change.blockers ?? []), ...(healing.change?.blockers ?? [])];
  return { start: healing.start, change: { ...held.change, ...healing.change, blockers } };
}

/** The prunes that the last sync skipped for a claim, once one is free. The rest go along, to stay on record. */
function overduePrunes({ status }: DraftApp, { resources, forecast }: Assessment): ResourceStatus[] {
  const skipped =
    status.operationState?.syncResult?.resources?.filter(wasSparedForClaim).map(resourceKey) ?? [];
  if (!skipped.some((key) => forecast.doomed.has(key))) return [];
  const keys = new Set(skipped);
  return resources.filter((resource) => resource.requiresPruning && keys.has(resourceKey(resource)));
}

/**
 * What may be done of `operation` on present knowledge. Remembered manifests are good enough to undo a
 * hand edit. They are not good enough to prune, nor to override a sync that came after them.
 */
function trustworthyPart(
  context: Admitted,
  { resources, live }: Comparison,
  operation: Operation,
  prunes: boolean,
): Again | Operation | undefined {
  const { app, renders, nowMs, wallMs } = context;
  const { settled, failure, currentAtMs, endedMs } = renders.latest;
  const sync = operation.sync ?? {};
  const isSelfHeal = sync.autoHealAttemptsCount !== undefined;
  // The sync started at some point within the second that is on record.
  const predatesLastSync =
    wallMs - (nowMs - currentAtMs) < Date.parse(app.status?.operationState?.startedAt ?? "") + 1_000;
  const isConfirmed = settled && !failure;
  const isOld = nowMs - endedMs > PRUNE_FRESHNESS_MS;
  if (isConfirmed && isOld && (prunes || (!isSelfHeal && predatesLastSync)))
    return renderLatest(context, { lookupMs: nowMs });
  if (!prunes) return isSelfHeal || isConfirmed || !predatesLastSync ? operation : undefined;
  const isFresh = live.view.state === "fresh";
  if (isConfirmed && isFresh) return operation;
  const hasDrift = resources.some(({ status, prunable }) => status === "OutOfSync" && !prunable);
  const isOutage = failure !== undefined || !isFresh;
  return isSelfHeal && hasDrift && isOutage
    ? { ...operation, sync: { ...sync, prune: undefined } }
    : undefined;
}
