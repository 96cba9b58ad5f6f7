import {
  buildTasks,
  type DoomedObject,
  emptyAppRefusal,
  markOf,
  reviewedPrune,
  type SyncTask,
  sourceProblems,
  syncOption,
  type TaskSource,
  taskKey,
} from "@flotilla/engine";
import {
  isDeployedHeal,
  type KubeObject,
  type OperationState,
  resourceKey,
  type SyncOperation,
  type SyncPolicy,
  TARGET_STATE_FAILURE,
} from "@flotilla/proto";
import type { Admitted } from "../admission.ts";
import { compare } from "../compare/compare.ts";
import { readLive } from "../compare/read.ts";
import type { Compared, Comparison } from "../compare/verdict.ts";
import { type Again, ask, isAgain, saveAndProceed } from "../decision.ts";
import { holdRequested } from "../dependencies/requested.ts";
import { amend, type Draft, wakeIn } from "../draft.ts";
import { reviewRender } from "../migration/render-hold.ts";
import { withRenderedAt } from "../sources/carry-over.ts";
import { operationDesired } from "../sources/desired.ts";
import type { Desired } from "../sources/placed.ts";
import { type Attempt, attemptId, savedResults } from "./attempt.ts";
import { applyBrake, withApprovedSet } from "./brake.ts";
import { asDeploying, startingResult } from "./deployed.ts";
import { forecastPrune } from "./forecast.ts";
import { afterFailure, endInError, type Progress, waitFor, waitForCache } from "./progress.ts";

const RETRY_MS = 1_000;

/** Works out the tasks of a new or resumed attempt, and saves its revisions before anything is written. */
export function openAttempt(
  context: Admitted,
  draft: Draft,
  requested: OperationState,
  latest: Desired | undefined,
): Again | Progress {
  const { sync } = requested.operation;
  if (!sync) return endInError("the operation names no sync");
  // A hook may have run once the revisions are on record. Failing the attempt would run it again, so an
  // outage is waited out.
  const mayHaveBegun = requested.syncResult !== undefined;
  const sourced = operationDesired(context, requested);
  if (isAgain(sourced)) return sourced;
  if (sourced.kind === "pending") return waitFor("source", requested.message ?? "waiting for the manifests");
  if (sourced.kind === "failed") {
    const { message, unanswered, transient } = sourced.failure;
    return unanswered || (transient && mayHaveBegun)
      ? waitFor("source", `waiting for the manifests: ${message}`, wakeIn(RETRY_MS))
      : endInError(`ComparisonError: ${TARGET_STATE_FAILURE}: ${message}`);
  }
  const { desired } = sourced;
  const { pinned } = desired.rendered;
  const [denial] = sourceProblems(context.rules, pinned.sources);
  if (denial) return endInError(`InvalidSpecError: ${denial}`);
  const live = readLive(context, latest?.resources, desired.resources);
  if (isAgain(live)) return live;
  const early = holdRequested(context, requested, desired, live);
  if (early) return early;
  const syncResult = {
    ...startingResult(draft.app, requested.operation, pinned),
    resources: requested.syncResult?.resources,
  };
  const operation = {
    ...requested,
    syncResult,
    operation: asDeploying(
      draft.app,
      withRenderedAt(requested.operation, desired.rendered),
      desired.rendered,
    ),
  };
  const withRevisions = (progress: Progress): Progress => ({
    ...progress,
    change: { ...progress.change, status: { operationState: operation } },
  });
  const { state, message } = live.view;
  if (state === "loading" || (state === "failed" && mayHaveBegun))
    return withRevisions(waitForCache(message));
  const comparison = compare(context, desired, live);
  if (isAgain(comparison)) return comparison;
  const obstacle = comparisonObstacle(comparison, sync, mayHaveBegun);
  if (obstacle) return withRevisions(obstacle);
  const held = heldByRenderer(context, operation, desired);
  if (held) return isAgain(held) ? held : withRevisions(held);
  const vetted = operation.operation.initiatedBy?.automated
    ? vetPrune(context, operation, desired, comparison)
    : undefined;
  if (isAgain(vetted)) return vetted;
  if (vetted && "kind" in vetted) return withRevisions(vetted);
  const unread = readRunningHooks(context, operation);
  if (unread) return isAgain(unread) ? unread : withRevisions(unread);
  const namespace = destinationNamespace(context, sync, syncResult.managedNamespaceMetadata, comparison);
  if (isAgain(namespace)) return namespace;
  if ("kind" in namespace) return withRevisions(namespace);
  const attempt: Attempt = {
    ...plan(context, operation, desired, comparison, namespace.wanted),
    cleared: vetted ? new Set(vetted.doomed.map(({ uid }) => uid)) : reviewedUids(operation, comparison),
    namespace: namespace.live,
  };
  const operationState = vetted?.isApproved
    ? { ...operation, operation: withApprovedSet(operation.operation, vetted.doomed) }
    : operation;
  const opened = saveAndProceed(context, amend(draft, { status: { operationState }, memory: { attempt } }));
  // The attempt's results overrule the Application's from now on, so they must not come from an old copy of it.
  const isCurrent = context.answers.isAppConfirmed || opened.effects.some(({ kind }) => kind === "save");
  return isCurrent ? opened : ask(context, { kind: "confirmApp" });
}

/** For a sync that is bound to a plan, the objects that the plan showed as going. */
function reviewedUids({ operation }: OperationState, { resources }: Comparison): Set<string> | undefined {
  const marks = reviewedPrune(operation);
  if (!marks) return undefined;
  return new Set(
    resources.flatMap(({ address, present, prunable }) =>
      prunable && present && marks.has(markOf(address)) ? [present.live.uid] : [],
    ),
  );
}

function comparisonObstacle(
  { errors, warnings, resources }: Comparison,
  sync: SyncOperation,
  mayHaveBegun: boolean,
): Progress | undefined {
  if (errors.length > 0) {
    const isOutage = resources.every(({ answer }) => answer?.kind !== "failed" || answer.isTransient);
    return mayHaveBegun && isOutage
      ? waitFor("cache", `waiting for the cluster: ${errors.join("; ")}`, wakeIn(RETRY_MS))
      : endInError(`ComparisonError: ${errors.join("; ")}`);
  }
  const shared = warnings.find(({ type }) => type === "SharedResourceWarning");
  if (!shared || syncOption("FailOnSharedResource", sync.syncOptions) !== "true") return undefined;
  return { kind: "finish", phase: "Failed", message: `Shared resource found: ${shared.message}` };
}

/** An automated sync that a rollout or another controller has asked for is held too, and so is one that is resumed. */
function heldByRenderer(
  context: Admitted,
  { operation }: OperationState,
  desired: Desired,
): Again | Progress | undefined {
  if (!operation.initiatedBy?.automated) return undefined;
  const review = reviewRender(context, desired);
  if (isAgain(review)) return review;
  return review.blocker && waitFor("approval", review.blocker.message, { wakes: review.change?.wakes });
}

/**
 * Every attempt of an automated sync meets the checks of automation again. Another controller may have
 * begun it, a retry may bring a new revision, and the cluster may have changed since.
 */
function vetPrune(
  context: Admitted,
  operation: OperationState,
  { rendered }: Desired,
  comparison: Comparison,
): Again | Progress | { readonly doomed: readonly DoomedObject[]; readonly isApproved: boolean } {
  const sync = operation.operation.sync ?? {};
  const verdicts = comparison.resources.map(({ status, prunable }) => ({
    status,
    requiresPruning: prunable,
  }));
  const refusal = sync.prune && emptyAppRefusal(context.app, rendered.pinned, verdicts, sync.prune);
  if (refusal) return { kind: "finish", phase: "Failed", message: refusal };
  const doomed = [...forecastPrune(context, comparison, sync).doomed.values()];
  // A view that lacks some of the objects would let a large prune through in parts.
  const { state, message } = comparison.live.view;
  if (doomed.length > 0 && state !== "fresh") return waitForCache(message);
  const brake = applyBrake(context, comparison, doomed, operation);
  if (isAgain(brake)) return brake;
  return brake.kind === "hold"
    ? waitFor("approval", brake.message, brake.change)
    : { doomed, isApproved: brake.isApproved };
}

/**
 * The cache may not have heard of a hook that another shard created. That hook would count as deleted, or
 * get the result of its last run.
 */
function readRunningHooks(context: Admitted, { syncResult }: OperationState): Again | Progress | undefined {
  const { hooks } = context.answers;
  if (hooks) return hooks.failure?.isInterruption ? afterFailure(hooks.failure) : undefined;
  const addresses = (syncResult?.resources ?? []).flatMap(
    ({ group = "", version = "", kind = "", namespace = "", name = "", hookType, hookPhase }) =>
      hookType && hookPhase === "Running" ? [{ group, version, kind, namespace, name }] : [],
  );
  return addresses.length > 0 ? ask(context, { kind: "readHooks", addresses }) : undefined;
}

function destinationNamespace(
  context: Admitted,
  sync: SyncOperation,
  metadata: SyncPolicy["managedNamespaceMetadata"],
  { resources }: Comparison,
): Again | Progress | { readonly wanted?: TaskSource["namespace"]; readonly live?: KubeObject } {
  const name = context.app.spec.destination.namespace;
  if (!name || syncOption("CreateNamespace", sync.syncOptions) !== "true") return {};
  if (!metadata && resources.some(({ address, present }) => present && address.namespace === name)) return {};
  if (!context.answers.namespace) return ask(context, { kind: "readNamespace", name });
  const { object, failure } = context.answers.namespace;
  // Credentials that may not read a namespace may not create one either. If it is missing, the applies say so.
  if (failure) return failure.code === "Forbidden" && !metadata ? {} : afterFailure(failure);
  return object && !metadata ? {} : { wanted: { name, metadata }, live: object };
}

function plan(
  { nowMs }: Admitted,
  operation: OperationState,
  desired: Desired,
  { resources, live }: Comparison,
  namespace: TaskSource["namespace"],
): Omit<Attempt, "cleared" | "namespace"> {
  const sync = operation.operation.sync ?? {};
  const results = savedResults(operation);
  const recorded = new Set([...results.values()].map(resourceKey));
  // Only a fresh view can show that an object needs no write.
  const skipsSynced =
    syncOption("ApplyOutOfSyncOnly", sync.syncOptions) === "true" && live.view.state === "fresh";
  const takesPart = ({ key, placed, prunable, status }: Compared): boolean =>
    prunable ||
    (placed?.manifest.role === "resource" && !(skipsSynced && status === "Synced" && !recorded.has(key)));
  const built = buildTasks({
    resources: resources.filter(takesPart).map(({ address, placed, present }) => ({
      address,
      target: placed && desired.target(placed),
      live: placed ? undefined : present?.live.object,
    })),
    hooks: desired.hooks.map((placed) => ({ address: placed.address, target: desired.target(placed) })),
    sync,
    revision: desired.rendered.pinned.revisions[0] ?? "",
    startedAt: operation.startedAt,
    retryCount: operation.retryCount ?? 0,
    namespace,
    // A heal that waited for health would keep out the sync that brings the fix.
    ignoresWaves: isDeployedHeal(operation.operation),
  });
  const tasks = withoutLargeTargets(built, desired);
  // When the last shard wrote is unknown, so a resumed sync sits out one more delay.
  const lastRun = tasks.findLast((task) => results.has(taskKey(task)));
  const lastChange = lastRun && { task: lastRun, atMs: nowMs };
  return { id: attemptId(operation), desired, tasks, results, lastChange, immutable: new Map(), timeouts: 0 };
}

/** An attempt can wait for hours. Its tasks parse a large manifest when they need it, and do not keep it. */
function withoutLargeTargets(tasks: readonly SyncTask[], desired: Desired): SyncTask[] {
  const large = new Map(
    desired.resources.flatMap((placed) => (placed.manifest.body.isPacked ? [[placed.key, placed]] : [])),
  );
  return tasks.map(({ ...task }) => {
    const placed = task.kind === "apply" ? large.get(resourceKey(task.address)) : undefined;
    return placed ? Object.defineProperty(task, "target", { get: () => desired.target(placed) }) : task;
  });
}
