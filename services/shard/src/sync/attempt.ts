import {
  type Batches,
  emptyAppRefusal,
  emptySyncResult,
  isDeletionApproved,
  type LiveHook,
  type ObjectAddress,
  type Observation,
  planSync,
  planTermination,
  type SyncFinish,
  type SyncTask,
  type SyncWait,
  syncOption,
} from "@flotilla/engine";
import { apiVersionOf } from "@flotilla/kube";
import { type OperationState, resourceKey, type SyncOperation } from "@flotilla/proto";
import { describeError } from "@flotilla/runtime";
import { type Comparison, compare } from "../reconcile/compare.ts";
import { type LiveSet, readLive } from "../reconcile/live.ts";
import type { AdmittedPass } from "../reconcile/pass.ts";
import { operationDesired } from "../sources/desired.ts";
import type { Desired } from "../sources/placed.ts";
import { applyBrake } from "./brake.ts";
import { Executor, isInterruption } from "./executor.ts";
import {
  attemptOf,
  openSession,
  orderedResults,
  type SyncSession,
  savedResults,
  watchedBy,
} from "./session.ts";
import { unservedMessage, Writer } from "./writer.ts";

/** How a pass leaves an attempt. */
export type Progress =
  | {
      readonly kind: "wait";
      readonly on: SyncWait["on"] | "source" | "turn";
      readonly message: string | undefined;
    }
  | Pick<SyncFinish, "kind" | "phase" | "message">;

/** A long sync gives up its worker this often, which also lets a termination through. */
const TURN_MS = 3_000;

function error(message: string): Progress {
  return { kind: "finish", phase: "Error", message };
}

function operationOf({ app }: AdmittedPass): OperationState {
  return app.status.operationState as OperationState;
}

function currentSession(pass: AdmittedPass): SyncSession | undefined {
  const { session } = pass.state;
  return session?.attempt === attemptOf(operationOf(pass)) ? session : undefined;
}

/** Takes the running attempt as far as it can go without waiting. `latest` is what the spec renders. */
export async function advanceAttempt(
  pass: AdmittedPass,
  latest: readonly ObjectAddress[],
): Promise<Progress> {
  const account = pass.serviceAccount();
  if (account.problem !== undefined) return error(account.problem);
  let session = currentSession(pass);
  if (!session || session.isOutdated) {
    // The last pass may have failed to save an outdated session's results.
    if (session) recordResults(pass, session);
    else pass.state.session = undefined;
    const obstacle = await beginAttempt(pass, latest);
    if (obstacle) return obstacle;
    session = pass.state.session as SyncSession;
  }
  const sync = operationOf(pass).operation.sync ?? {};
  pass.alsoWatched = watchedBy(session);
  // The revision must be on record before the first write, or another shard could resume with a later one.
  await pass.save();
  try {
    return await runSteps(
      pass,
      session,
      sync,
      new Executor(pass, session, sync, new Writer(pass, sync, account.user)),
      latest,
    );
  } finally {
    recordResults(pass, session);
  }
}

async function beginAttempt(
  pass: AdmittedPass,
  latest: readonly ObjectAddress[],
): Promise<Progress | undefined> {
  const operation = operationOf(pass);
  const { sync, initiatedBy } = operation.operation;
  if (!sync) return error("the operation names no sync");
  // Failing an attempt that is under way would run its hooks again, so it outwaits what a new one would not.
  const isResumed = savedResults(operation).size > 0;
  const sourced = await operationDesired(pass, operation);
  if (sourced.kind === "pending")
    return { kind: "wait", on: "source", message: operation.message ?? "waiting for the manifests" };
  if (sourced.kind === "failed") {
    const { message, unanswered, transient } = sourced.failure;
    if (!unanswered && !(transient && isResumed))
      return error(`ComparisonError: Failed to load target state: ${message}`);
    pass.wakeIn(1_000);
    return { kind: "wait", on: "source", message: `waiting for the manifests: ${message}` };
  }
  const { desired } = sourced;
  const sourceProblem = pass.sourceProblem(desired.rendered.pinned.sources);
  if (sourceProblem) return error(`InvalidSpecError: ${sourceProblem}`);
  const syncResult = {
    ...emptySyncResult(pass.app, desired.rendered.pinned),
    resources: operation.syncResult?.resources,
  };
  pass.app.status.operationState = { ...operation, syncResult };
  pass.alsoWatched = desired.resources.map(({ address }) => address);
  const live = await readLive(pass, latest);
  if (live.view.state === "loading" || (live.view.state === "failed" && isResumed)) return waitForCache(live);
  const comparison = await compare(pass, desired, live);
  if (comparison.errors.length > 0) return error(`ComparisonError: ${comparison.errors.join("; ")}`);
  const shared = comparison.warnings.find(({ type }) => type === "SharedResourceWarning");
  if (shared && syncOption("FailOnSharedResource", sync.syncOptions) === "true") {
    return { kind: "finish", phase: "Failed", message: `Shared resource found: ${shared.message}` };
  }
  const obstacle = initiatedBy?.automated && !isResumed && guardPrune(pass, desired, comparison, sync);
  if (obstacle) return obstacle;
  pass.state.session = await openSession(pass, operation, desired, comparison);
  return undefined;
}

/** A retry that refreshes, or another controller's operation, brings a revision that automation has not vetted. */
function guardPrune(
  pass: AdmittedPass,
  { rendered }: Desired,
  comparison: Comparison,
  sync: SyncOperation,
): Progress | undefined {
  const verdicts = comparison.resources.map(({ status, prunable }) => ({
    status,
    requiresPruning: prunable,
  }));
  const refusal = sync.prune && emptyAppRefusal(pass.app, rendered.pinned, verdicts);
  if (refusal) return { kind: "finish", phase: "Failed", message: refusal };
  const held = applyBrake(pass, comparison, sync);
  return held && { kind: "wait", on: "approval", message: held.message };
}

function waitForCache({ view }: LiveSet): Progress {
  return { kind: "wait", on: "cache", message: `waiting for the cluster's live state: ${view.message}` };
}

async function runSteps(
  pass: AdmittedPass,
  session: SyncSession,
  sync: SyncOperation,
  executor: Executor,
  latest: readonly ObjectAddress[],
): Promise<Progress> {
  const { clock, flags } = pass.shard;
  const untilMs = clock.nowMs() + TURN_MS;
  const problem = await taskProblems(pass, session, sync);
  const pruned = new Set(
    session.tasks.flatMap((task) => (task.kind === "prune" ? [resourceKey(task.address)] : [])),
  );
  while (clock.nowMs() <= untilMs && !session.isOutdated) {
    const live = await readLive(pass, latest);
    if (live.view.state === "loading" || live.view.state === "failed") return waitForCache(live);
    const observe = (address: ObjectAddress): Observation =>
      !live.isFresh && pruned.has(resourceKey(address))
        ? { kind: "unknown", reason: live.view.message ?? "the cache is stale" }
        : live.observe(address);
    const settlesInMs =
      (session.lastChange?.atMs ?? Number.NEGATIVE_INFINITY) + flags.syncWaveDelayMs - clock.nowMs();
    const { results, step } = planSync({
      tasks: session.tasks,
      results: session.results,
      sync,
      observe,
      problem,
      prunesConfirmed: isDeletionApproved(pass.app, operationOf(pass).startedAt),
      settlingAfter: settlesInMs > 0 ? session.lastChange?.task : undefined,
    });
    session.results = results;
    if (step.kind === "wait" && settlesInMs > 0) pass.wakeIn(settlesInMs);
    if (step.kind === "wait") return step;
    const refusal = await perform(
      pass,
      session,
      executor,
      step.kind === "run" ? step.batches : step.cleanup,
      step.kind === "run" ? untilMs : undefined,
    );
    if (refusal || step.kind === "finish") return refusal ?? (step as SyncFinish);
  }
  pass.state.wake();
  return { kind: "wait", on: "turn", message: "applying" };
}

/** Returns how the attempt ends if the cluster will not let a hook be released or deleted. */
async function perform(
  pass: AdmittedPass,
  session: SyncSession,
  executor: Executor,
  batches: Batches,
  untilMs?: number,
): Promise<Progress | undefined> {
  if (batches.some((batch) => batch.some((action) => !("task" in action)))) {
    recordResults(pass, session);
    await pass.save();
  }
  try {
    await executor.run(batches, untilMs);
    return undefined;
  } catch (cause) {
    if (isInterruption(pass, cause)) throw cause;
    return error(`cannot clean up a hook: ${describeError(cause)}`);
  }
}

function recordResults(pass: AdmittedPass, session: Pick<SyncSession, "tasks" | "results">): void {
  const operation = operationOf(pass);
  if (!operation.syncResult) return;
  pass.app.status.operationState = {
    ...operation,
    syncResult: { ...operation.syncResult, resources: orderedResults(session) },
  };
}

async function taskProblems(
  pass: AdmittedPass,
  session: SyncSession,
  sync: SyncOperation,
): Promise<(task: SyncTask) => string | undefined> {
  const unserved =
    session.results.size === 0
      ? await unservedKinds(pass, session.desired, session.tasks)
      : new Set<string>();
  return (task) => {
    const { address } = task;
    const denial = pass.resourceProblem(address);
    if (denial || task.kind === "prune") return denial;
    const isTolerated = syncOption("SkipDryRunOnMissingResource", sync.syncOptions, task.target) === "true";
    if (unserved.has(kindKey(address)) && !isTolerated) return unservedMessage(address);
    const lacksNamespace =
      !address.namespace && pass.apis.catalog.find(address.group, address.kind)?.namespaced;
    return lacksNamespace
      ? `${address.kind} ${address.name} needs a namespace, and the destination gives none`
      : undefined;
  };
}

function kindKey(address: ObjectAddress): string {
  return `${apiVersionOf(address)}/${address.kind}`;
}

/** The kinds that the cluster lacks and the sync does not define. */
async function unservedKinds(
  { site, job }: AdmittedPass,
  desired: Desired,
  tasks: readonly SyncTask[],
): Promise<Set<string>> {
  const defined = desired.rendered.manifests.flatMap((manifest) => manifest.defines ?? []);
  const unserved = new Set<string>();
  for (const [key, address] of new Map(tasks.map(({ address }) => [kindKey(address), address]))) {
    if (defined.some(({ group, kind }) => group === address.group && kind === address.kind)) continue;
    if (!(await job.waitFor("cluster", site.cache.resolve(apiVersionOf(address), address.kind, job.signal))))
      unserved.add(key);
  }
  return unserved;
}

/** Stops the attempt's running hooks and frees the others. */
export async function terminateAttempt(
  pass: AdmittedPass,
  latest: readonly ObjectAddress[],
  message: string,
): Promise<Progress> {
  const operation = operationOf(pass);
  const session = currentSession(pass);
  const known = session?.results ?? savedResults(operation);
  pass.alsoWatched = [...known.values()].filter((result) => result.hookType);
  const live = await readLive(pass, latest);
  if (live.view.state === "loading" && pass.alsoWatched.length > 0) return waitForCache(live);
  const hooks = [...live.present.values()].flatMap(({ live: address, facts, tracked }): LiveHook[] => {
    const seen = facts.isHook && tracked && !facts.isCopy ? live.observe(address) : undefined;
    return seen?.kind === "present" ? [{ address, seen }] : [];
  });
  const { results, step } = planTermination(known, hooks, message);
  const ending = {
    tasks: session?.tasks ?? [],
    results,
    lastChange: undefined,
    timeouts: 0,
    isOutdated: false,
    namespace: undefined,
  };
  recordResults(pass, ending);
  const account = pass.serviceAccount();
  if (account.problem !== undefined) return step;
  try {
    await new Executor(pass, ending, {}, new Writer(pass, {}, account.user)).run(step.cleanup);
    return step;
  } catch (cause) {
    if (isInterruption(pass, cause)) throw cause;
    return { ...step, message: `${message}, but a hook could not be stopped: ${describeError(cause)}` };
  }
}
