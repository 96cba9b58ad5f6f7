import { decideAutoSync, type Finding } from "@flotilla/engine";
import { isAutomated, type Operation } from "@flotilla/proto";
import type { Assessment } from "../reconcile/assess.ts";
import type { Compared } from "../reconcile/compare.ts";
import type { AdmittedPass } from "../reconcile/pass.ts";
import { applyBrake, isDoomed } from "./brake.ts";
import { beginOperation } from "./operation.ts";

/** Manifests older than this are looked up again before anything is pruned on their word. */
const PRUNE_FRESHNESS_MS = 5_000;

/** Starts an automated sync in the draft if one is due. Otherwise returns the conditions that say why not. */
export function startAutomated(pass: AdmittedPass, assessment: Assessment): "started" | Finding[] {
  const { app, shard, state } = pass;
  const { comparison, resources } = assessment;
  const rendered = comparison.desired?.rendered;
  if (app.status.sync?.status !== "OutOfSync" || !rendered || !isAutomated(app)) return [];
  const closed = pass.windowProblem(false);
  if (closed) return holdUp(pass, "sync-window", closed);
  const nowMs = shard.clock.wallMs();
  state.driftSinceWallMs ??= nowMs;
  const decision = decideAutoSync({
    app,
    compared: rendered.pinned,
    resources,
    healable: resources.filter((_, index) => isHealable(pass, comparison.resources[index] as Compared)),
    pathsUnchanged: rendered.pathsUnchanged,
    nowMs,
    driftSinceMs: state.driftSinceWallMs,
    selfHealResetMs: shard.flags.selfHealResetMs,
  });
  if (decision.kind === "none") return [];
  if (decision.kind === "refuse") return [{ type: "SyncError", message: decision.message }];
  if (decision.kind === "later") {
    pass.wakeIn(decision.atMs - nowMs);
    return holdUp(
      pass,
      "self-heal-backoff",
      `the drift came straight back; the next self-heal is at ${new Date(decision.atMs).toISOString()}`,
    );
  }
  const held = applyBrake(pass, comparison, decision.operation.sync ?? {});
  if (held) return held.isConfirmed ? [{ type: "SyncError", message: held.message }] : [];
  const operation = trustworthyPart(pass, assessment, decision.operation);
  if (!operation) return holdUp(pass, "unconfirmed", "waiting for a fresh view of Git and the cluster");
  beginOperation(pass, operation, rendered.pinned);
  return "started";
}

/** An extraneous object that is already going, or may not be pruned, would only make self-heal run in circles. */
function isHealable({ app }: AdmittedPass, resource: Compared): boolean {
  const { automated, syncOptions } = app.spec.syncPolicy ?? {};
  return (
    resource.status === "OutOfSync" &&
    (!resource.prunable || isDoomed(resource, { prune: automated?.prune, syncOptions }))
  );
}

function holdUp({ state }: AdmittedPass, code: string, message: string): Finding[] {
  state.blocker = { code, message };
  return [];
}

/**
 * What may be done of `operation` on present knowledge. Remembered manifests are good enough to undo a
 * hand edit. They are not good enough to prune, nor to override a sync that came after them.
 */
function trustworthyPart(
  { app, shard, state }: AdmittedPass,
  { comparison }: Assessment,
  operation: Operation,
): Operation | undefined {
  const { latest } = state;
  const sync = operation.sync ?? {};
  const isSelfHeal = sync.autoHealAttemptsCount !== undefined;
  const prunes = comparison.resources.some((resource) => isDoomed(resource, sync));
  const currentAtWallMs = shard.clock.wallMs() - (shard.clock.nowMs() - latest.currentAtMs);
  // The sync started at some point within the second that is on record.
  const predatesLastSync = currentAtWallMs < Date.parse(app.status.operationState?.startedAt ?? "") + 1_000;
  const isOld = shard.clock.nowMs() - latest.endedMs > PRUNE_FRESHNESS_MS;
  if (
    latest.settled &&
    !latest.failure &&
    ((prunes && isOld) || (!isSelfHeal && predatesLastSync && isOld))
  ) {
    latest.demand(shard.clock.nowMs());
    state.wake();
  }
  const isConfirmed = latest.settled && !latest.failure;
  if (!prunes) return isSelfHeal || isConfirmed || !predatesLastSync ? operation : undefined;
  if (isConfirmed && comparison.live.isFresh) return operation;
  const hasDrift = comparison.resources.some(({ status, prunable }) => status === "OutOfSync" && !prunable);
  const isOutage = latest.failure !== undefined || !comparison.live.isFresh;
  return isSelfHeal && hasDrift && isOutage
    ? { ...operation, sync: { ...sync, prune: undefined } }
    : undefined;
}
