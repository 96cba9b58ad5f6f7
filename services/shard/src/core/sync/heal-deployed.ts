import { applyMethod, decideDeployedHeal, healTurn, kindStage, syncOption } from "@flotilla/engine";
import { activeOperation } from "@flotilla/proto";
import { type Admitted, serviceAccount } from "../admission.ts";
import type { Compared, Comparison } from "../compare/verdict.ts";
import { type Again, isAgain, proceed } from "../decision.ts";
import { amend, type Change, type Draft, wakeIn } from "../draft.ts";
import type { Write } from "../effects.ts";
import type { Desired } from "../sources/placed.ts";
import { deployedOf, healsWhileHeld, withManifestsDigest } from "./deployed.ts";
import { type Drift, findDrift, unrepaired } from "./drift.ts";
import { type Automation, backoffBlocker } from "./starting.ts";

/** For an app without an operation: starts one that repairs drift against what the app last deployed in full. */
export function healDeployed(
  context: Admitted,
  latest: Comparison,
): Again | (Automation & Pick<Drift, "isOnlyDrift">) {
  const { app, policy, wallMs } = context;
  const deployed = deployedOf(app);
  if (!deployed) return {};
  const drift = findDrift(context, deployed, latest);
  if (isAgain(drift)) return drift;
  const { due, change, isOnlyDrift } = drift;
  if (!due) return { change, isOnlyDrift };
  const { pinned } = due.desired.rendered;
  const decision = decideDeployedHeal({
    app,
    compared: pinned,
    healable: due.objects.map(({ address }) => address),
    nowMs: wallMs,
    driftSinceMs: due.sinceWallMs,
    selfHealResetMs: policy.selfHealResetMs,
  });
  if (decision.kind === "later") return { change: backingOff(context, change, decision.atMs), isOnlyDrift };
  return {
    start: { operation: withManifestsDigest(decision.operation, deployed.digest), pinned },
    isOnlyDrift,
  };
}

/**
 * For an app whose requested sync waits for a dependency. An Application has room for one operation, so these repairs
 * are plain writes, and their backoff is kept in memory.
 */
export function healBesideOperation(
  context: Admitted,
  draft: Draft,
  latest: Comparison,
): Again | Change | undefined {
  const { memory, answers, policy, wallMs, yieldForMs } = context;
  const isHeld = draft.blockers.some(({ code }) => code === "render-hold" || code === "unconfirmed");
  const mayHeal = healsWhileHeld(draft.app) && draft.app.status.sync?.status === "OutOfSync" && !isHeld;
  const deployed = mayHeal ? deployedOf(draft.app) : undefined;
  if (!deployed) return undefined;
  const drift = findDrift(context, deployed, latest);
  if (isAgain(drift)) return drift;
  const { due, change } = drift;
  if (!due) return change;
  const timing = { nowMs: wallMs, driftSinceMs: due.sinceWallMs, selfHealResetMs: policy.selfHealResetMs };
  const turn = healTurn(timing, memory.lastHeal);
  const { user, problem = sharingProblem(context, due.objects) } = serviceAccount(context);
  if (problem !== undefined) return { ...change, blockers: [unrepaired(problem)] };
  if (turn.kind === "later") {
    const waiting = backingOff(context, change, turn.atMs);
    return answers.trouble ? { ...waiting, blockers: [unrepaired(answers.trouble.message)] } : waiting;
  }
  // Nothing is written before the operation is on record.
  if (yieldForMs !== undefined || !activeOperation(context.app)) return wakeIn(yieldForMs ?? 0);
  const lastHeal = { attempts: turn.attempt, finishedMs: wallMs };
  const healing = amend(draft, { memory: { lastHeal, driftSinceWallMs: undefined } });
  return proceed(context, healing, {
    kind: "write",
    batches: repairs(context, due.desired, due.objects),
    user,
  });
}

function sharingProblem({ app }: Admitted, objects: readonly Compared[]): string | undefined {
  const refuses = syncOption("FailOnSharedResource", app.spec.syncPolicy?.syncOptions) === "true";
  const shared = refuses ? objects.find(({ present }) => present?.rival) : undefined;
  return shared && `${shared.key} belongs to another app, and FailOnSharedResource is on`;
}

function backingOff({ wallMs }: Admitted, change: Change | undefined, atMs: number): Change {
  const blockers = [...(change?.blockers ?? []), backoffBlocker(atMs)];
  return { ...change, blockers, wakes: [{ afterMs: atMs - wallMs }] };
}

/** One batch for each stage of kinds. Nothing is deleted in order to be made anew. */
function repairs({ app }: Admitted, desired: Desired, objects: readonly Compared[]): Write[][] {
  const syncOptions = app.spec.syncPolicy?.syncOptions;
  const stages: Write[][] = [];
  for (const { address, placed, present } of objects) {
    if (!placed) continue;
    const [target, live] = [desired.target(placed), present?.live.object];
    const method = { ...applyMethod(target, live, syncOptions, false), force: false };
    const stage = kindStage(address.kind);
    stages[stage] ??= [];
    stages[stage].push({
      kind: "apply",
      address,
      target,
      live,
      method,
      syncOptions,
      check: live && "content",
    });
  }
  return stages.filter(Boolean);
}
