import {
  type ApiBlocker,
  type Application,
  ATTENTION_REASONS,
  type AttentionReason,
  describeHeldRender,
  healsDeployed,
  heldRenderOf,
  isAutomated,
  wasStoppedByHand,
} from "@flotilla/proto";
import { contentBlockers, faultBlockers, waitBlockers } from "./conditions.ts";
import { describeFailure, standingFailure } from "./failure.ts";
import { heldDeletion, sparedResources } from "./held-deletion.ts";
import { pauseBlockers, standstillOf } from "./pausing.ts";
import { placeBlocker } from "./place.ts";
import { activeOperation, commandName, waitingFor } from "./reading.ts";
import { outOfTurn, rolloutBlocker } from "./rollout.ts";
import { type Surroundings, shownMessages } from "./surroundings.ts";

/**
 * Everything that holds an app back or is wrong with it, the most basic cause first. Lists, `why`, the
 * dashboard and the metrics are all made from this, so they cannot disagree.
 */
export function appBlockers(app: Application, around: Surroundings = {}): ApiBlocker[] {
  const pauses = pauseBlockers(app, around);
  const standstill = standstillOf(app, around);
  // The app's status dates from before it stopped being reconciled, so the blockers in it are out of date.
  if (standstill) return [standstill, ...pauses];
  const obstacles = [
    ...faultBlockers(app),
    approval(app),
    renderHold(app),
    ...waitBlockers(app),
    operation(app, pauses),
    deletion(app),
    failedSync(app, around),
  ].filter((blocker) => blocker !== undefined);
  const contents = contentBlockers(app);
  const reasons = [
    around.place && placeBlocker(around.place),
    ...obstacles,
    ...pauses,
    obstacles.length === 0 ? idle(app, around, pauses.length > 0) : undefined,
    ...contents,
  ].filter((blocker) => blocker !== undefined);
  const health = contents.some(({ code }) => code === "failing") ? undefined : poorHealth(app);
  return health && (health.attention || reasons.length === pauses.length) ? [...reasons, health] : reasons;
}

/** Why an app needs a person. It needs none if this is empty. */
export function attentionOf(blockers: readonly ApiBlocker[]): AttentionReason[] {
  const has = (reason: AttentionReason): boolean => blockers.some(({ attention }) => attention === reason);
  // What was last seen of a cluster that cannot be read would turn one outage into many alarms.
  const isBlind = has("cluster-unreachable");
  return ATTENTION_REASONS.filter(
    (reason) => has(reason) && (!isBlind || reason === "cluster-unreachable" || reason === "deletion-held"),
  );
}

/** The one blocker that a list has room for. */
export function mainBlocker(blockers: readonly ApiBlocker[]): ApiBlocker | undefined {
  const [reason] = attentionOf(blockers);
  return blockers.find(({ attention }) => attention === reason);
}

/** What a person should know before syncing the app by hand. */
export function syncCaution(app: Application, around: Surroundings): string | undefined {
  const standstill = standstillOf(app, around);
  if (standstill) return `No sync can start: ${standstill.message}.`;
  const ahead = outOfTurn(app, around);
  const [pause] = pauseBlockers(app, around);
  const cautions = [
    ahead && `This sync would go ahead of the rollout: ${ahead}.`,
    pause && `This sync would go ahead, although ${pause.message}.`,
  ];
  return cautions.filter(Boolean).join(" ") || undefined;
}

function approval(app: Application): ApiBlocker | undefined {
  const held = heldDeletion(app);
  if (!held) return undefined;
  return {
    code: "approval",
    message: `a deletion needs approval: ${held.message}`,
    hint: `review it with: flotilla app approve ${commandName(app)}`,
    attention: "deletion-held",
  };
}

function renderHold(app: Application): ApiBlocker | undefined {
  const held = heldRenderOf(app);
  return (
    held && {
      code: "render-hold",
      message: describeHeldRender(held, commandName(app)),
      attention: "render-held",
    }
  );
}

function operation(app: Application, pauses: readonly ApiBlocker[]): ApiBlocker | undefined {
  const message = waitingFor(app);
  if (message === undefined || pauses.some((pause) => pause.message === message)) return undefined;
  const hint = `to give up, run: flotilla app terminate ${commandName(app)}`;
  // Each of the apps that it waits for has a blocker of its own.
  if (shownMessages(app, "dependency").some((wait) => message.includes(wait)))
    return { code: "waiting", message: "its sync starts once its dependencies are ready", hint };
  // With a large retry limit, a sync that keeps failing never ends.
  const hasFailed = activeOperation(app)?.retryCount && !activeOperation(app)?.operation.sync?.dryRun;
  return { code: "waiting", message, hint, attention: hasFailed ? "sync-failed" : undefined };
}

function deletion({ metadata }: Application): ApiBlocker | undefined {
  if (!metadata.deletionTimestamp) return undefined;
  return {
    code: "deleting",
    message: `it is being deleted; finalizers left: ${metadata.finalizers?.join(", ")}`,
  };
}

function failedSync(app: Application, around: Surroundings): ApiBlocker | undefined {
  const failure = app.metadata.deletionTimestamp ? undefined : standingFailure(app);
  if (!failure) return undefined;
  const isStopped = wasStoppedByHand(failure) && isAutomated(app);
  const outlook = isStopped
    ? "; auto-sync stays stopped until the app's manifests change, or someone syncs"
    : "";
  return {
    code: "sync-failed",
    message: `the last sync failed: ${describeFailure(failure)}${outlook}`,
    hint: outOfTurn(app, around) ?? `to try again, run: flotilla app sync ${commandName(app)}`,
    attention: "sync-failed",
  };
}

function poorHealth(app: Application): ApiBlocker | undefined {
  const health = app.status?.health?.status ?? "Unknown";
  if (health === "Healthy" || health === "Suspended") return undefined;
  return {
    code: "health",
    message: `its health is ${health}`,
    hint: `to see which resource, run: flotilla app tree ${commandName(app)}`,
    attention: health === "Degraded" ? "degraded" : undefined,
  };
}

/** Why an app with no error and no operation is still not Synced. */
function idle(app: Application, around: Surroundings, isPaused: boolean): ApiBlocker | undefined {
  const { sync, resources = [] } = app.status ?? {};
  if (!sync) return { code: "unseen", message: "no shard has compared it with its source yet" };
  if (sync.status !== "OutOfSync") return undefined;
  const differing = resources.filter(({ status }) => status === "OutOfSync");
  const onlyPrunes = differing.length > 0 && differing.every(({ requiresPruning }) => requiresPruning);
  const [kept, ...moreKept] = sparedResources(app);
  if (onlyPrunes && kept && moreKept.length + 1 >= differing.length) {
    const subject = `${kept.kind} ${kept.name}${moreKept.length > 0 ? " (among others)" : ""}`;
    const hint = "put it back in Git, lift its protection, or delete it by hand";
    return {
      code: "kept",
      message: `${subject} is no longer in Git, and is not pruned: ${kept.reason}`,
      hint,
    };
  }
  const rollout = rolloutBlocker(app, around);
  if (rollout) return rollout;
  const name = commandName(app);
  const run = `review it with flotilla app diff ${name}, then run: flotilla app sync ${name}`;
  if (!isAutomated(app) || healsDeployed(app))
    return { code: "manual", message: "auto-sync is off", hint: onlyPrunes ? `${run} --prune` : run };
  const { prune, selfHeal } = app.spec.syncPolicy?.automated ?? {};
  if (onlyPrunes && !prune)
    return { code: "prune-off", message: "only pruning is due, and prune is off", hint: `${run} --prune` };
  if (isPaused) return undefined;
  return selfHeal
    ? { code: "not-due", message: "its shard has yet to start the automated sync" }
    : { code: "self-heal-off", message: "it differs from its source, and self-heal is off", hint: run };
}
