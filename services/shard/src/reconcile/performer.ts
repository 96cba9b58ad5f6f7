import type { VersionedRef } from "@flotilla/cache";
import type { PatchStep } from "@flotilla/engine";
import { Kinds, KubeError } from "@flotilla/kube";
import { type Application, apiVersionOf, dependsOnText, projectOf, resourceKey } from "@flotilla/proto";
import { type Body, FlotillaError, type Job, type Outcome as JobOutcome, RepoError } from "@flotilla/runtime";
import { type LiveSet, toLiveSet } from "../core/compare/live.ts";
import type { Wake } from "../core/draft.ts";
import type { Action, Effect, Failure, Outcome, Question } from "../core/effects.ts";
import { isRequested, noticeRequests } from "../core/memory.ts";
import { recall } from "../core/notes.ts";
import type { Answers, AppSnapshot } from "../core/snapshot.ts";
import { carriedFrom } from "../core/sources/carry-over.ts";
import { pluginProblem } from "../core/sources/plugins.ts";
import { type RenderOrder, UNRENDERED } from "../core/sources/render-state.ts";
import { absorb } from "../core/sync/outcomes.ts";
import { kindKey } from "../core/sync/problems.ts";
import { writesAtOnce } from "../memory/estimate.ts";
import type { Load } from "../sources/manifest-store.ts";
import type { AppRecord } from "./app-record.ts";
import { toFailure } from "./failure.ts";
import type { LiveRequest } from "./live-reader.ts";
import type { Ports } from "./ports.ts";
import { writeBatches } from "./write-batches.ts";
import { Writer } from "./writer.ts";

/** Most renders end within this, and then one reconcile does the work of two. */
const BRIEF_WAIT_MS = 250;
/** A reconcile gives up its worker this long after its first write, which also lets a termination through. */
const TURN_MS = 3_000;
/** Each pause compares and saves the whole app. So an app of very many objects goes on longer, unless it is edited. */
const LONG_TURN = { msPerObject: 5, limitMs: 30_000 };
/** Where this many steps in one reconcile had to be planned again, the cache gets a moment to catch up. */
const REPLANNING = { limit: 5, pauseMs: 1_000 };

const NO_PAUSES: AppSnapshot["pauses"] = [];

/** A request to the hub has failed, or has shown that the Application has changed. */
export class HubFailure extends FlotillaError<"hub"> {
  constructor(cause: unknown) {
    super("hub", "the hub did not take the Application's update", { cause });
  }
}

/** What one reconcile may do. */
export interface Terms extends Partial<Pick<AppSnapshot, "hasLeft" | "shortage">> {
  /** It begins without the bodies that were dropped, and ends with the code `dropped` if it needs one. */
  readonly acceptsDropped?: boolean;
}

/** The parts of a snapshot that only the reconcile's own saves can change. */
type Fixed = Omit<
  AppSnapshot,
  "memory" | "recalled" | "apis" | "renders" | "answers" | "nowMs" | "wallMs" | "yieldForMs" | "pauses"
>;

/** The I/O of one reconcile: it takes the snapshots, and performs the effects that the core asks for. */
export class Performer {
  /** When the views in Redis need attention again. */
  readonly wakes: Wake[] = [];
  /** Set where the cluster could not be reached. The reconcile still reports, and is then retried with backoff. */
  clusterFault: JobOutcome | undefined;
  #fixed: Fixed;
  #answers: Answers = { diffs: new Map(), askedKinds: new Set(), isAppConfirmed: false };
  /** By resource key, all that any round has asked for, so that no round undoes the reading of another. */
  readonly #wanted = new Map<string, VersionedRef>();
  #lastLive: LiveSet | undefined;
  #firstWriteMs: number | undefined;
  #replans = 0;

  constructor(
    private readonly record: AppRecord,
    private readonly ports: Ports,
    private readonly job: Job,
    private readonly terms: Terms,
  ) {
    const { app, instance, requests, jitter, differ } = record;
    const { hub, cluster, policy } = ports;
    const { settings, problem } = hub.settings();
    const compared = app.status?.sync?.comparedTo?.destination;
    const hasPeers = dependsOnText(app.metadata) ?? app.metadata.deletionTimestamp;
    this.#fixed = {
      app,
      instance,
      hasLeft: terms.hasLeft ?? false,
      shortage: terms.shortage,
      shadow: hub.shadow(),
      isBesideArgo: hub.isBesideArgo(),
      requests,
      hubNamespace: hub.namespace,
      settings,
      settingsProblem: problem,
      project: hub.project(app.spec.project),
      projectNamed: (name) => hub.project(name),
      policy,
      comparedServer: compared && hub.serverOf(compared),
      neighbours: { [Symbol.iterator]: () => hub.neighbours() },
      peers: hasPeers ? ports.peers.viewFor(record) : undefined,
      cluster: cluster.registration(),
      isExcluded: (address) => cluster.cache.isExcluded(address),
      // A copy, or a cluster whose CRDs keep changing could make a reconcile diff for ever.
      schemaChanges: new Map(cluster.schemaChanges),
      verdicts: differ.verdicts,
      jitter,
    };
  }

  snapshot(): AppSnapshot {
    const { clock, cluster } = this.ports;
    const { memory, slots } = this.record;
    const nowMs = clock.nowMs();
    return {
      memory,
      apis: cluster.cache.knownApis(),
      renders: {
        latest: slots.latest.state,
        pinned: slots.pinned.state,
        baseline: slots.baseline.state,
        deployed: slots.deployed?.state ?? UNRENDERED,
      },
      answers: this.#answers,
      nowMs,
      wallMs: clock.wallMs(),
      pauses: this.#pauses(),
      yieldForMs: this.#replans >= REPLANNING.limit ? REPLANNING.pauseMs : this.#isTurnOver() ? 0 : undefined,
      ...this.#fixed,
      ...recall(this.#fixed.app, memory),
    };
  }

  /** `snapshot` is the one that the effect was decided on. */
  async perform(effect: Effect, snapshot: AppSnapshot): Promise<void> {
    const { record, ports, job } = this;
    const { app } = this.#fixed;
    switch (effect.kind) {
      case "save":
        return this.#save(app, effect.changes);
      case "write":
        return this.#write(effect, snapshot);
      case "publish":
        return this.#comeBackIn(await record.publisher.publish(snapshot, effect, job));
      case "publishEmpty":
        return this.#comeBackIn(await record.publisher.publishEmpty());
      case "refreshPeer": {
        const { key, revision } = effect;
        return this.#fromHub(
          ports.peers.refreshOnce(key, revision, () => ports.hub.refresh(key, job.signal)),
        );
      }
      case "event":
        return ports.journal.event(app, effect.event);
      case "countSync":
        return ports.journal.countSync(app, effect.operation);
      default:
        this.#learn(await this.#answer(effect, snapshot));
    }
  }

  async #answer(question: Question, snapshot: AppSnapshot): Promise<Partial<Answers> | undefined> {
    const { record, ports, job } = this;
    const { cache, reader } = ports.cluster;
    const { signal } = job;
    switch (question.kind) {
      case "awaitApis":
        return { apisFailure: (await this.#fromCluster(cache.apis(signal))).failure?.message };
      case "resolveKinds": {
        const { addresses } = question;
        const all = Promise.all(addresses.map((one) => cache.resolve(apiVersionOf(one), one.kind, signal)));
        const { failure } = await this.#fromCluster(all);
        this.#noteInterruption(failure);
        return {
          askedKinds: new Set([...snapshot.answers.askedKinds, ...addresses.map(kindKey)]),
          kindsFailure: failure,
        };
      }
      case "verifyCache": {
        const { failure } = await this.#fromCluster(cache.verify(record.instance, signal));
        const hardRefresh = {
          seenMs: question.seenMs,
          checkedMs: ports.clock.nowMs(),
          failure: failure?.message,
        };
        record.memory = { ...record.memory, hardRefresh };
        return undefined;
      }
      case "readLive": {
        for (const ref of question.refs) this.#wanted.set(resourceKey(ref), ref);
        const request: LiveRequest = {
          orphansIn: question.orphansIn,
          acceptsDropped: this.terms.acceptsDropped,
          onView: (bodies, lacksSome) => this.#measureLive(bodies, lacksSome),
        };
        const reading = await record.liveReader.read(snapshot, this.#wanted, request, job);
        this.#lastLive = toLiveSet({ ...snapshot, wallMs: ports.clock.wallMs() }, reading, this.#lastLive);
        return { live: this.#lastLive };
      }
      case "readHooks": {
        const reads = question.addresses.map(async (address) => {
          const type = await cache.resolve(apiVersionOf(address), address.kind, signal);
          const hook = type && (await reader.find(type, address, { signal }));
          if (hook) cache.observe(hook, record.instance);
        });
        const { failure } = await this.#fromCluster(Promise.all(reads));
        this.#noteInterruption(failure);
        return { hooks: { failure }, live: undefined };
      }
      case "readNamespace": {
        const { value, failure } = await this.#fromCluster(
          reader.find(Kinds.namespace, { name: question.name }, { signal }),
        );
        this.#noteInterruption(failure);
        return { namespace: { object: value, failure } };
      }
      case "diff":
        return {
          diffs: new Map([
            ...snapshot.answers.diffs,
            ...(await record.differ.answer(snapshot, question.questions, job)),
          ]),
        };
      case "readArgoTargets":
        return { argoTargets: await ports.views.readTargets(record.instance) };
      case "confirmApp":
        await this.#confirm(snapshot.app);
        return { isAppConfirmed: true };
      case "followPeers":
        await this.#fromHub(ports.peers.follow(record, question.keys, signal));
        return undefined;
      case "readPeers":
        await this.#fromHub(ports.peers.read(question.keys, signal));
        return { readPeers: new Set([...(snapshot.answers.readPeers ?? []), ...question.keys]) };
      case "render":
        await this.#render(question.order, snapshot);
        return undefined;
      case "expireRender":
        return void record.slot(question.slot).demand(ports.clock.nowMs());
      case "dropRender":
        return void record.slot(question.slot).clear();
    }
  }

  #learn(answers: Partial<Answers> | undefined): void {
    if (answers) this.#answers = { ...this.#answers, ...answers };
  }

  /** An app that turns out to be larger than its turn asks for another, unless it has begun to write. */
  #measureLive(bodies: readonly Body[], lacksSome: boolean): void {
    const { reservation } = this.record;
    if (this.terms.hasLeft) return;
    reservation.assertAdmitted();
    reservation.setLive(bodies, lacksSome);
    if (reservation.isOutgrown && this.#firstWriteMs === undefined)
      throw new FlotillaError("outgrown", "the app needs more memory than its reconcile was given");
  }

  #isTurnOver(): boolean {
    const { app, reservation } = this.record;
    const tookMs = this.ports.clock.nowMs() - (this.#firstWriteMs ?? Number.POSITIVE_INFINITY);
    const longMs = Math.min(reservation.live.objects * LONG_TURN.msPerObject, LONG_TURN.limitMs);
    const isEdited = app.metadata.resourceVersion !== this.#fixed.app.metadata.resourceVersion;
    return tookMs > TURN_MS && (tookMs > longMs || isEdited);
  }

  #comeBackIn(afterMs: number): void {
    this.wakes.push({ afterMs, isRoutine: true });
  }

  #fromCluster<Value>(
    request: Promise<Value>,
  ): Promise<{ readonly value?: Value; readonly failure?: Failure }> {
    return this.job.waitFor("cluster", request).then(
      (value) => ({ value }),
      (error: unknown) => ({ failure: toFailure(error, this.job.signal) }),
    );
  }

  #noteInterruption(failure: Failure | undefined): void {
    if (failure?.isInterruption)
      this.clusterFault = {
        kind: "fault",
        of: "cluster",
        error: new FlotillaError(failure.code, failure.message),
      };
  }

  #fromHub<Value>(request: Promise<Value>): Promise<Value> {
    return this.job.waitFor("hub", request).catch((error: unknown) => {
      throw new HubFailure(error);
    });
  }

  async #confirm(app: Application): Promise<void> {
    const current = await this.#fromHub(this.ports.hub.find(app, this.job.signal));
    if (current?.metadata.resourceVersion !== app.metadata.resourceVersion)
      throw new HubFailure(new KubeError("Conflict", "the Application has changed"));
  }

  async #save(before: Application, changes: readonly PatchStep[]): Promise<void> {
    const { hub, clock } = this.ports;
    const app = await this.record.whileSaving(before, () =>
      this.#fromHub(hub.save(before, changes, this.job.signal)),
    );
    this.#fixed = {
      ...this.#fixed,
      app,
      requests: noticeRequests(this.#fixed.requests, before, app, clock.nowMs()),
    };
    // The cluster moves on during a save, and a write that starts from an older version meets a conflict.
    this.#learn({ isAppConfirmed: true, trouble: undefined, live: undefined });
  }

  async #render(order: RenderOrder, { app, instance, project, apis, requests }: AppSnapshot): Promise<void> {
    const { renderer, manifests } = this.ports;
    const { reservation } = this.record;
    reservation.assertAdmitted();
    const { inputs, target, denial } = order;
    const slot = this.record.slot(order.slot);
    slot.demand(order.lookupMs, order.hardMs);
    const renderedAt = carriedFrom(app, target, slot.rendered);
    const hasStarted = slot.ensure({
      inputs,
      target,
      hint: (error) => renderer.hint(target, projectOf(app.spec), error),
      async render({ lookupMs, noCache }, signal, previous) {
        if (denial !== undefined || project.kind !== "project" || !apis)
          throw new RepoError("invalid", denial ?? "the app was not admitted");
        const request = {
          app,
          instance,
          project: project.project,
          apis,
          target,
          renderedAt,
          isRequested: isRequested(requests),
          lookupMs,
        };
        const call: Load["call"] = async (maxManifestBytes, isRepeat) => {
          const limited = { ...request, maxManifestBytes, noCache: noCache && !isRepeat };
          const reply = await renderer.render(limited, signal);
          const problem = pluginProblem(order.plugins, target.sources, reply.sources);
          if (problem) throw new FlotillaError("plugin-demand", problem);
          return reply;
        };
        return manifests.load({ call, reservation, previous }, signal);
      },
    });
    if (hasStarted && !order.isRoutine) await this.job.waitFor("source", slot.wait(BRIEF_WAIT_MS));
    reservation.assertAdmitted();
  }

  #pauses(): AppSnapshot["pauses"] {
    return this.ports.hub.pauses?.() ?? NO_PAUSES;
  }

  async #write(
    { batches, user }: Extract<Action, { kind: "write" }>,
    { pauses }: AppSnapshot,
  ): Promise<void> {
    const { record, ports, job } = this;
    const { clock, log, applyConcurrency } = ports;
    const writer = new Writer(ports, { app: this.#fixed.app, instance: record.instance, user }, job.signal);
    const outcomes: Outcome[] = [];
    this.#firstWriteMs ??= clock.nowMs();
    const run = writeBatches(batches, {
      clock,
      concurrency: writesAtOnce(applyConcurrency, record.reservation.live.longestBytes),
      // A new pause may cover this app, which the next round decides.
      isOver: () => this.#isTurnOver() || this.#pauses() !== pauses,
      perform: (write) => writer.perform(write),
      record: (outcome) => outcomes.push(outcome),
    });
    try {
      await job.waitFor("cluster", run);
    } finally {
      const { memory, trouble } = absorb(record.memory, outcomes);
      record.memory = memory;
      this.#learn({ live: undefined, trouble });
      this.#noteInterruption(trouble);
      if (trouble && !trouble.isInterruption) log.warn({ app: record.key }, trouble.message);
      if (outcomes.some(({ result }) => result.kind === "outdated")) this.#replans++;
    }
  }
}
