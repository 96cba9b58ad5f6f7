import {
  type DeletionGate,
  type DeletionStage,
  deletionStage,
  isDeletionApproved,
  type LiveResource,
  type Propagation,
  planCascade,
} from "@flotilla/engine";
import type { Application } from "@flotilla/proto";
import { type Admitted, serviceAccount } from "../admission.ts";
import type { LiveSet } from "../compare/live.ts";
import { readLive } from "../compare/read.ts";
import { type Again, isAgain, proceed, saveAndProceed } from "../decision.ts";
import { amend, type Change, type Draft, wakeIn } from "../draft.ts";
import { desiredOf, type Sourced } from "../sources/desired.ts";
import { keptEvents } from "../status/events.ts";
import { cleanUpDeleteHooks, deleteHooksOf, hookSource, runDeleteHooks } from "./delete-hooks.ts";
import { ownedObjects } from "./forecast.ts";
import { gateFor } from "./gate.ts";
import { releasesOf } from "./hook-writes.ts";
import { blocked, RETRY_MS, type StageStep, waiting } from "./stage.ts";

/** Works through the finalizers of a deleted app, one step a round. Returns a change where it has to wait. */
export function advanceDeletion(context: Admitted, draft: Draft, latest: Sourced): Again | Change {
  const { app, answers, yieldForMs } = context;
  const stage = deletionStage(app);
  if (!stage) return {};
  const { user, problem } = serviceAccount(context);
  const step =
    problem !== undefined
      ? blocked("refused", problem)
      : answers.trouble
        ? blocked("error", answers.trouble.message, wakeIn(RETRY_MS))
        : stageStep(context, stage, latest);
  if (isAgain(step)) return step;
  if (step.kind === "write") {
    if (yieldForMs !== undefined) return wakeIn(yieldForMs);
    // A new run of a hook gets its own time to be looked at if it fails.
    const startsHook = step.writes.some(({ kind }) => kind === "apply");
    const next = amend(
      draft,
      step.change,
      startsHook ? { memory: { deleteHookRetryMs: undefined } } : undefined,
    );
    return proceed(context, next, { kind: "write", batches: [step.writes], user });
  }
  if (step.kind === "wait") return step.change ?? {};
  const finalizers = app.metadata.finalizers?.filter((name) => name !== stage.finalizer);
  return saveAndProceed(context, amend(draft, step.change, { finalizers }));
}

function stageStep(context: Admitted, stage: DeletionStage, latest: Sourced): Again | StageStep {
  const { app } = context;
  const source = stage.kind === "hooks" ? hookSource(context, latest) : undefined;
  if (isAgain(source)) return source;
  if (stage.kind === "hooks" && source?.kind !== "ready") {
    if (source?.kind !== "failed") return { kind: "wait" };
    return blocked(
      "source",
      `cannot render the ${stage.type} hooks: ${source.failure.message}`,
      wakeIn(RETRY_MS),
    );
  }
  const hooks =
    stage.kind === "hooks" && source?.kind === "ready"
      ? deleteHooksOf(context, stage.type, source.desired)
      : [];
  const live = readLive(context, desiredOf(latest)?.resources, hooks);
  if (isAgain(live)) return live;
  const { state, message } = live.view;
  if (state === "loading") return waiting("cache", `waiting for the cluster's live state: ${message}`);
  if (state !== "fresh")
    return blocked("cache", `nothing is deleted until the cluster can be read: ${message}`);
  const gate = gateFor(context, live, {
    options: app.spec.syncPolicy?.syncOptions,
    isConfirmed: isDeletionApproved(app, app.metadata.deletionTimestamp),
  });
  if (stage.kind === "hooks") return runDeleteHooks(context, stage.type, hooks, live, gate);
  const owned = ownedObjects(context, live);
  return stage.kind === "resources"
    ? deleteResources(app, owned, live, gate, stage.propagation)
    : cleanUpDeleteHooks(stage.type, owned, live, gate);
}

function deleteResources(
  app: Application,
  owned: readonly LiveResource[],
  live: LiveSet,
  gate: DeletionGate,
  propagation: Propagation,
): StageStep {
  const step = planCascade(app, owned, gate, propagation);
  if (step.kind === "done") return { kind: "done", change: { afterSave: keptEvents(step.kept ?? []) } };
  if (step.kind === "confirm") return blocked("approval", step.message);
  // A hook that is still held would keep its namespace from going.
  const releases = releasesOf(live);
  if (releases.length > 0) return { kind: "write", writes: releases };
  if (step.kind === "wait") return waiting("deletion", step.message, wakeIn(RETRY_MS));
  return { kind: "write", writes: step.deletions.map((deletion) => ({ kind: "delete", deletion })) };
}
