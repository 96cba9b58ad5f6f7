import { type ApiBlocker, type Application, ArgoAnnotation, isAutomated } from "@flotilla/proto";
import { waitingFor } from "./detail.ts";
import { heldDeletion } from "./held-deletion.ts";
import { errorConditions } from "./reading.ts";

/** What holds an app back, as far as the Application itself tells. */
export function appBlockers(app: Application): ApiBlocker[] {
  const found = [paused(app), ...conditions(app), approval(app), operation(app), deletion(app)];
  const blockers = found.filter((blocker) => blocker !== undefined);
  return blockers.length > 0 ? blockers : [idle(app)].filter((blocker) => blocker !== undefined);
}

function paused({ metadata }: Application): ApiBlocker | undefined {
  if (metadata.annotations?.[ArgoAnnotation.skipReconcile] !== "true") return undefined;
  return {
    code: "paused",
    message: "reconciliation is switched off for this app",
    hint: `remove its ${ArgoAnnotation.skipReconcile} annotation`,
  };
}

function conditions(app: Application): ApiBlocker[] {
  return errorConditions(app).map(({ type, message }) => ({
    code: "condition",
    message: `${type}: ${message}`,
  }));
}

function approval(app: Application): ApiBlocker | undefined {
  const held = heldDeletion(app);
  const hint = `review it with: flotilla app approve ${app.metadata.name}`;
  return held && { code: "approval", message: `a deletion needs approval: ${held.message}`, hint };
}

function operation(app: Application): ApiBlocker | undefined {
  const message = waitingFor(app);
  const hint = `to give up, run: flotilla app terminate ${app.metadata.name}`;
  return message === undefined ? undefined : { code: "waiting", message, hint };
}

function deletion({ metadata }: Application): ApiBlocker | undefined {
  if (!metadata.deletionTimestamp) return undefined;
  return {
    code: "deleting",
    message: `it is being deleted; finalizers left: ${metadata.finalizers?.join(", ")}`,
  };
}

/** Why an app with no error and no operation is still not where it should be. */
function idle(app: Application): ApiBlocker | undefined {
  const { sync, health, operationState: last, resources = [] } = app.status ?? {};
  const run = `run: flotilla app sync ${app.metadata.name}`;
  if (!sync) return { code: "unseen", message: "no shard has compared it with its source yet" };
  if (sync.status !== "OutOfSync") {
    if (health?.status === "Healthy" || health?.status === "Suspended") return undefined;
    const hint = `to see which resource, run: flotilla app tree ${app.metadata.name}`;
    return { code: "health", message: `its health is ${health?.status ?? "Unknown"}`, hint };
  }
  if (last?.phase === "Failed" || last?.phase === "Error") {
    return {
      code: "sync-failed",
      message: `the last sync failed: ${last.message}`,
      hint: `to try again, ${run}`,
    };
  }
  const automated = app.spec.syncPolicy?.automated;
  const onlyPrunes = resources.every(
    (resource) => resource.status !== "OutOfSync" || resource.requiresPruning,
  );
  if (!isAutomated(app)) {
    return { code: "manual", message: "auto-sync is off", hint: onlyPrunes ? `${run} --prune` : run };
  }
  if (onlyPrunes && !automated?.prune) {
    return { code: "prune-off", message: "only pruning is due, and prune is off", hint: `${run} --prune` };
  }
  return automated?.selfHeal
    ? { code: "not-due", message: "auto-sync has not run: a sync window is closed, or self-heal backs off" }
    : { code: "self-heal-off", message: "it differs from its source, and self-heal is off", hint: run };
}
