import {
  advanceRollout,
  asItStands,
  type BrakeLimits,
  type CompleteGeneration,
  candidatesOf,
  describeIdlePolicy,
  holdOf,
  isRolling,
  limitsFor,
  nextStatus,
  type Plan,
  type Problem,
  planSet,
  type Report,
  type Rollout,
  stepsOf,
  withRollout,
} from "@flotilla/appset";
import { changesBetween } from "@flotilla/engine";
import {
  type Application,
  type ApplicationSetStatus,
  ArgoAnnotation,
  qualifiedName,
  ROLLOUT_REQUEST_ANNOTATION,
  rolloutRecordOf,
} from "@flotilla/proto";
import { type Clock, describeError, type Outcome } from "@flotilla/runtime";
import type { DeletionRequest, Deletions } from "./deletions.ts";
import { PausedWrites } from "./paused-writes.ts";
import type { SetWorld } from "./ports.ts";
import { driveRollout, stopSyncs } from "./rollouts.ts";
import { isTooLarge } from "./store.ts";
import { ensureFinalizer } from "./teardown.ts";
import { applyPlan, clearAnnotation, describeAll, preserveObjects } from "./writes.ts";

export type ReconcilerOptions = {
  readonly world: SetWorld;
  readonly clock: Clock;
  readonly brake: BrakeLimits;
  readonly settleMs: number;
};

type SetReconcileOptions = ReconcilerOptions &
  Pick<DeletionRequest, "set" | "store" | "signal" | "generations"> & { readonly deletions: Deletions };

/** One reconcile of one set: generate, plan, write, delete, report. A stage that fails ends all but the report. */
export class SetReconcile {
  readonly #options: SetReconcileOptions;
  #stored: ApplicationSetStatus;
  #report: Omit<Report, "owned">;
  /** The reason under which a failure of the current stage is reported. */
  #stage: Problem["reason"] = "ApplicationValidationError";
  #againInMs = Number.POSITIVE_INFINITY;

  constructor(options: SetReconcileOptions) {
    this.#options = options;
    this.#stored = options.set.status ?? {};
    this.#report = { problem: undefined, hold: holdOf(options.set), rollout: "unknown" };
  }

  async run(): Promise<Outcome> {
    const { set, store, signal, generations } = this.#options;
    let fault: Outcome | undefined;
    try {
      const generation = await generations.current(set, signal);
      if (generation.kind === "complete") await this.#converge(generation);
      else {
        this.#failGeneration(generation.message);
        await this.#steerWithoutRows();
      }
    } catch (error) {
      signal.throwIfAborted();
      this.#report = { ...this.#report, problem: { reason: this.#stage, message: describeError(error) } };
      fault = { kind: "fault", of: "hub", error };
    }
    await this.#publish();
    await clearAnnotation(store, set, ArgoAnnotation.applicationSetRefresh);
    // A request stays until a status that answers it has been stored.
    if (this.#report.rollout !== "unknown") await clearAnnotation(store, set, ROLLOUT_REQUEST_ANNOTATION);
    const requeueAfterMs = Math.min(this.#againInMs, generations.dueInMs);
    return (
      fault ?? { kind: "done", requeueAfterMs: Number.isFinite(requeueAfterMs) ? requeueAfterMs : undefined }
    );
  }

  #failGeneration(message: string): void {
    this.#report = { ...this.#report, problem: { reason: "ApplicationGenerationFromParamsError", message } };
    // Whatever was unwanted before the failure settles again after it.
    this.#options.deletions.forget(qualifiedName(this.#options.set));
  }

  async #converge(generation: CompleteGeneration): Promise<void> {
    const { set, signal, world, brake, deletions } = this.#options;
    const limits = limitsFor(set.metadata.annotations, brake);
    const rules = { set, settings: world.settings(), jqPaths: world.jqPaths, signal };
    const owned = world.owned(set);
    const plan = await planSet({ ...rules, generation, owned, validate: world.validator() });
    const { unwanted, hasHomelessRow } = plan;
    const paused = new PausedWrites(this.#options.store, world, plan);
    const { store } = paused;
    const isPaused = paused.holds.bind(paused);
    const request = {
      ...this.#options,
      store,
      isPaused,
      generation,
      unwanted,
      hasHomelessRow,
      owned,
      limits,
    };
    deletions.announce(request);
    const rollout = await this.#planRollout(plan, owned);

    this.#stage = "UpdateApplicationError";
    // A pause does not keep an operation from being ended.
    if (rollout) await stopSyncs(this.#options.store, set, rollout);
    await ensureFinalizer(store, set, rules.settings);
    const refused = await applyPlan(store, plan, rules);
    if (rollout) await driveRollout(store, set, rollout);
    if (refused) {
      this.#stage = refused.reason;
      throw new Error(refused.message);
    }
    if (plan.skipped.size > 0) {
      const message = describeAll(
        [...plan.skipped].map(([name, problem]) => `Application "${name}": ${problem}`),
      );
      this.#report = { ...this.#report, problem: { reason: "ApplicationValidationError", message } };
    }
    // The brake judges the deletions as a whole, so no app is deleted while one of them is paused.
    if (unwanted.filter(isPaused).length > 0) deletions.forget(qualifiedName(set));
    else if (!plan.hasIllegalName) await this.#delete(request);
    this.#report = { ...this.#report, paused: paused.describe() };
  }

  async #planRollout(plan: Plan, owned: ReadonlyMap<string, Application>): Promise<Rollout | undefined> {
    const { set, world, clock } = this.#options;
    if (!isRolling(set.spec, world.settings())) {
      const idlePolicy = describeIdlePolicy(set.metadata.annotations);
      this.#report = { ...this.#report, rollout: "none", idlePolicy };
      return undefined;
    }
    const stored = this.#stored.applicationStatus ?? [];
    const rollout = advanceRollout(stepsOf(set.spec), candidatesOf(plan, owned), stored, clock.wallMs(), set);
    this.#report = { ...this.#report, rollout };
    this.#againInMs = rollout.againInMs ?? this.#againInMs;
    const willWrite =
      [rollout.syncs, rollout.stops, rollout.rollbacks].some(({ length }) => length > 0) ||
      plan.apps.some(({ steps }) => steps.length > 0);
    if (willWrite) await this.#writeStatus(withRollout(this.#stored, rollout, clock.wallMs()));
    return rollout;
  }

  /** Pausing, aborting and rolling back need no generator, and may be wanted most while one fails. */
  async #steerWithoutRows(): Promise<void> {
    const { set, store, world, clock } = this.#options;
    const record = rolloutRecordOf(set);
    const isAsked = record?.aborted || set.metadata.annotations?.[ROLLOUT_REQUEST_ANNOTATION] !== undefined;
    if (!record || !isAsked || !isRolling(set.spec, world.settings())) return;
    const apps = [...world.owned(set).values()].map(asItStands);
    const rollout = advanceRollout(
      stepsOf(set.spec),
      apps,
      set.status?.applicationStatus ?? [],
      clock.wallMs(),
      {
        ...set,
        // The Applications still have the spec that was last generated.
        metadata: { ...set.metadata, generation: record.generation },
        obstacle: "the set cannot be generated",
      },
    );
    this.#report = { ...this.#report, rollout };
    this.#againInMs = rollout.againInMs ?? this.#againInMs;
    this.#stage = "UpdateApplicationError";
    await this.#writeStatus(withRollout(this.#stored, rollout, clock.wallMs()));
    await stopSyncs(store, set, rollout);
    await driveRollout(new PausedWrites(store, world, { apps }).store, set, rollout);
  }

  async #delete(request: DeletionRequest): Promise<void> {
    this.#stage = "DeleteApplicationError";
    await preserveObjects(request.store, request.set, request.unwanted);
    const outcome = await this.#options.deletions.settle(request);
    if (outcome.kind === "decided") this.#report = { ...this.#report, hold: outcome.hold };
    else if (outcome.kind === "undecided") this.#againInMs = Math.min(this.#againInMs, outcome.againInMs);
    else this.#failGeneration(outcome.message);
    // The confirming generation may hold rows that this pass has not seen.
    if (!request.generations.isLatest(request.generation)) this.#againInMs = 0;
  }

  async #publish(): Promise<void> {
    const { set, store, world, clock } = this.#options;
    const { hold, rollout } = this.#report;
    const owned = [...world.owned(set).values()];
    const status = (): ApplicationSetStatus =>
      nextStatus(this.#stored, { ...this.#report, owned }, clock.wallMs());
    await this.#writeStatus(status()).catch(async (error: unknown) => {
      if (typeof rollout === "string" || !isTooLarge(error)) throw error;
      const message = `the RollingSync cannot go on: a status with ${rollout.progress.length} Applications is too large for the hub to store. Split the set`;
      this.#report = {
        ...this.#report,
        rollout: "unknown",
        problem: { reason: "ApplicationValidationError", message },
      };
      // The stored progress stays. Leaving out the list of Applications makes room for the error.
      const { resources, ...rest } = status();
      await this.#writeStatus({
        ...rest,
        resources: resources?.filter(({ requiresPruning }) => requiresPruning),
      });
    });
    if (hold && hold.digest !== holdOf(set)?.digest)
      await store.recordEvent(set, "Warning", "DeletionsHeld", hold.message);
  }

  async #writeStatus(status: ApplicationSetStatus): Promise<void> {
    if (changesBetween(this.#stored, status).length === 0) return;
    await this.#options.store.writeStatus({ ...this.#options.set, status: this.#stored }, status);
    this.#stored = status;
  }
}
