import type { ClusterCache } from "@flotilla/cache";
import { readEvents } from "@flotilla/control";
import { clusterConnection, type KubeClient } from "@flotilla/kube";
import {
  type AppDiagnosis,
  type Application,
  type AppPlanReply,
  type AppPlanRequest,
  type Cluster,
  type ClusterFacts,
  type ClusterShadow,
  type EventsRequest,
  isPartId,
  type ObjectEvents,
  qualifiedName,
  skipsReconcile,
  spanOfId,
} from "@flotilla/proto";
import {
  abortable,
  every,
  FlotillaError,
  inBackground,
  type Job,
  type Outcome,
  onAbort,
  type Sample,
} from "@flotilla/runtime";
import type { Blocker } from "../core/blocker.ts";
import { recordedKinds, type TreeDetails } from "../core/compare/live.ts";
import { standstill, unshownBlockers } from "../core/explain.ts";
import { totalOf } from "../memory/app-budget.ts";
import { GARBAGE_FACTOR, type Need } from "../memory/estimate.ts";
import type { Assignment, AssignmentController, AssignmentStatus } from "../ownership/assignment.ts";
import { Part } from "../parts/part.ts";
import { AppRecord } from "../reconcile/app-record.ts";
import { PlanRequests } from "../reconcile/plan-requests.ts";
import type { Ports } from "../reconcile/ports.ts";
import { reconcile } from "../reconcile/reconcile.ts";
import { clusterFacts } from "../report/cluster-facts.ts";
import { CLUSTER_INFO_INTERVAL_MS, publishClusterInfo } from "../report/cluster-info.ts";
import type { ServedApp } from "../report/metrics.ts";
import type { ShadowedCluster } from "../report/shadow-metrics.ts";
import { verdictOf } from "../report/verdict.ts";
import { RedisViews } from "../report/views.ts";
import { realPorts } from "./ports.ts";
import { cacheRules, type Shared } from "./shared.ts";
import { unlessArgos } from "./write-access.ts";

const DONE: Outcome = { kind: "done" };
/** One commit changes many apps at once. An app that waits for any of them looks again once, after this. */
const NEIGHBOUR_DELAY_MS = 1_000;

/** Adding up the memory of the apps visits each one, so the heartbeats of a cluster with many share a sum. */
const RECOUNT = { msPerApp: 100, longestMs: 5_000 };
const ARRIVING: Blocker = {
  code: "turn",
  message:
    "its new namespace is in another part of the cluster, which waits until the former part has stopped writing",
};

/** Serves the Applications of one assignment: it keeps a record of each, and queues those that a change concerns. */
export class AppsController implements AssignmentController {
  readonly loaded: Promise<unknown>;
  private readonly assignment: Assignment;
  readonly #client: KubeClient;
  readonly #cache: ClusterCache<TreeDetails>;
  readonly #views: RedisViews;
  readonly #ports: Ports;
  readonly #plans: PlanRequests;
  /** Set where the assignment is only a part of its cluster. */
  readonly #part: Part | undefined;
  readonly #apps = new Map<string, AppRecord>();
  readonly #byInstance = new Map<string, AppRecord>();
  /** Apps that have gone and left hooks behind. Each gets one more job. */
  readonly #departed = new Map<string, AppRecord>();
  /** Apps with a prune that is waiting for another app. */
  readonly #awaiting = new Set<AppRecord>();
  readonly #schemaChanges = new Map<string, number>();
  #cluster: Cluster;
  #counted: { readonly need: Need; readonly untilMs: number } | undefined;
  #areAppsKnown = false;
  #hasPublishedInfo = false;
  #isInShadow: boolean;
  /** How many reconciles are running that may write. */
  #writers = 0;

  /** `appsKnown` resolves once the assignment's Applications have been handed to `put`. */
  constructor(
    private readonly shared: Shared,
    private readonly owned: Assignment,
    private readonly appsKnown: Promise<unknown>,
  ) {
    const { cluster, signal } = owned;
    const { hub, clock } = shared;
    const assignment = unlessArgos(owned, hub, () => this.#cluster);
    this.assignment = assignment;
    const reader = shared.newClient(clusterConnection(cluster, hub.client.connection));
    this.#cluster = cluster;
    this.#isInShadow = hub.writeBlock(cluster) !== undefined;
    this.#client = reader.with({ guard: () => assignment.guard() });
    // A diff may need a dry run, which changes nothing and so is allowed in shadow.
    const rules = shared.rules.forCluster(reader.with({ guard: () => owned.guard() }));
    this.#part = isPartId(owned.id)
      ? new Part(spanOfId(owned.id), {
          clock,
          hubNamespace: hub.namespace,
          watch: shared.watch,
          ownApps: () => this.#apps.size,
          claimsChanged: (namespace) => this.#cache.claimsChanged(namespace),
        })
      : undefined;
    this.#cache = shared.caches.open({
      share: this.#part?.share,
      client: reader,
      cluster,
      settings: hub.settings,
      rules: cacheRules(shared),
      signal,
      onAppChange: (instance) => this.#byInstance.get(instance)?.wake(),
      onApiChange: (groups) => {
        rules.apisChanged();
        this.#schemasChanged(groups);
        // A chart can ask which kinds the cluster serves.
        for (const record of this.#apps.values()) shared.revisions.outdate(record);
      },
    });
    this.#views = new RedisViews(shared, assignment);
    this.#ports = realPorts(shared, assignment, {
      registration: () => this.#cluster,
      schemaChanges: this.#schemaChanges,
      cache: this.#cache,
      rules,
      client: this.#client,
      views: this.#views,
      part: this.#part,
      neighbours: () => this.#applications(),
      observeDeleted: (app) => this.remove(qualifiedName(app), "deleted"),
    });
    this.#plans = new PlanRequests(this.#ports);
    this.loaded = Promise.all([this.#cache.loaded, appsKnown.then(() => (this.#areAppsKnown = true))]);
    this.loaded.then(
      () => this.#publishInfo(),
      () => undefined,
    );
    every(clock, CLUSTER_INFO_INTERVAL_MS, signal, () => this.#publishInfo());
    onAbort(signal, () => {
      for (const key of this.#apps.keys()) this.remove(key, "moved");
      reader.close();
    });
  }

  /** Whether an app of the cluster is this controller's to serve. */
  covers(app: Application): boolean {
    return this.#part?.holds(app) ?? true;
  }

  /** Takes in an Application that another part of the cluster serves. One that was this part's leaves its hooks to that. */
  putNeighbour(app: Application): void {
    const key = qualifiedName(app);
    const [record, departed] = [this.#apps.get(key), this.#departed.get(key)];
    this.#part?.putNeighbour(app);
    if (record) this.#drop(record);
    if (departed && this.#departed.delete(key)) this.#close(departed);
    this.#wakeAwaiting(record);
  }

  /** Takes in a new or changed Application that it covers. */
  put(app: Application): void {
    const known = this.#apps.get(qualifiedName(app));
    (known?.app.metadata.uid === app.metadata.uid ? known : this.#track(app)).put(app);
    this.#wakeAwaiting(known);
  }

  remove(key: string, why: "deleted" | "moved"): void {
    if (this.#part?.remove(key)) this.#wakeAwaiting(undefined);
    const record = this.#apps.get(key);
    if (!record) return;
    this.#drop(record);
    if (why === "deleted") this.#views.remove(record.instance);
    this.#wakeAwaiting(record);
  }

  async run(job: Job): Promise<Outcome> {
    const { clock, metrics } = this.shared;
    // The gate protects what the other apps want, so none is served before all are known.
    if (!this.#areAppsKnown) await job.waitFor("hub", abortable(this.appsKnown, job.signal));
    const record = this.#apps.get(job.key);
    if (!record) return this.#tidy(job);
    const isInShadow = this.#isInShadow;
    if (isInShadow ? skipsReconcile(record.app.metadata.annotations) : this.#standstill(record)) return DONE;
    const waitMs = this.#part?.arrivalWaitMs(job.key);
    if (waitMs) return { kind: "done", requeueAfterMs: waitMs };
    const startedMs = clock.nowMs();
    const run = (): Promise<Outcome> => this.#reconcile(record, job);
    try {
      await this.#plans.answer(record, job);
      return await (this.#part?.serve(job, (signal) => this.#ports.hub.find(record.app, signal), run) ??
        run());
    } finally {
      if (record.memory.awaitsNeighbours && this.#apps.get(record.key) === record) this.#awaiting.add(record);
      else this.#awaiting.delete(record);
      // A reconcile that outlived its app has asked the cache about it again.
      if (!this.#apps.has(record.key)) this.#dismiss(record);
      else if (this.#apps.get(record.key) !== record) record.close();
      else this.shared.revisions.follow(record);
      this.shared.events.noteWork();
      if (!isInShadow) metrics.observeReconcile(record.app, this.#cluster.server, clock.nowMs() - startedMs);
    }
  }

  status(): AssignmentStatus {
    const { state, message, ageMs, objects, bytes } = this.#cache.status();
    const apps = this.#needOfApps();
    return {
      cache: this.#areAppsKnown ? state : "loading",
      message,
      cacheAgeMs: ageMs,
      apps: this.#apps.size,
      objects,
      bytes: Math.round(GARBAGE_FACTOR * bytes + apps.restBytes),
      workBytes: Math.round(apps.workBytes),
    };
  }

  update(cluster: Cluster): void {
    this.#cluster = cluster;
    this.#client.setConnection(clusterConnection(cluster, this.shared.hub.client.connection));
    this.#cache.update({ cluster });
    this.controllersChanged();
  }

  /** Argo CD's controllers have started or stopped, or the cluster may have changed hands. */
  controllersChanged(): void {
    const wasInShadow = this.#isInShadow;
    this.#isInShadow = this.shared.hub.writeBlock(this.#cluster) !== undefined;
    if (wasInShadow && !this.#isInShadow) this.activate();
    else this.wakeAll();
  }

  shadow(key?: string): ClusterShadow {
    const records = key === undefined ? [...this.#apps.values()] : [this.#apps.get(key)];
    const apps = this.#isInShadow
      ? records.flatMap((one) => (one ? verdictOf(one, key !== undefined) : []))
      : [];
    return { controller: this.shared.hub.controllerOf(this.#cluster), isWriting: this.#writers > 0, apps };
  }

  shadowed(): ShadowedCluster | undefined {
    return this.#isInShadow && this.owned.mayWrite()
      ? { ...this.shadow(), name: this.#cluster.name }
      : undefined;
  }

  activate(): void {
    for (const record of this.#apps.values()) record.resume();
    this.#publishInfo();
  }

  explain(key: string): AppDiagnosis {
    const record = this.#apps.get(key);
    return {
      cache: { state: this.#cache.status().state, kinds: this.#cache.troubledKinds() },
      lookupAgeMs: record && this.#lookupAgeMs(record),
      blockers: record
        ? unshownBlockers(
            this.#standstill(record) ?? (this.#part?.arrivalWaitMs(key) ? ARRIVING : undefined),
            record.blockers,
            record.slots.latest.state,
          )
        : [],
    };
  }

  plan(request: AppPlanRequest): Promise<AppPlanReply> {
    const record = this.#apps.get(`${request.namespace}/${request.name}`);
    if (!record) throw new FlotillaError("unavailable", "its shard has not seen the app yet");
    const standstill = this.#standstill(record);
    if (standstill) throw new FlotillaError("unavailable", standstill.message);
    return this.#plans.ask(record, request);
  }

  events(request: EventsRequest): Promise<ObjectEvents> {
    return readEvents(this.#client, request, this.assignment.signal);
  }

  facts(): Promise<ClusterFacts> {
    return clusterFacts(this.shared, this.#cache);
  }

  /** Each conclusion is keyed on the settings that it depends on, so a reconcile repeats only those. */
  settingsChanged(): void {
    this.#cache.update({ settings: this.shared.hub.settings });
    this.wakeAll();
    this.#publishInfo();
  }

  /** New credentials or keys may be just what a failing source lacked. */
  repositoriesChanged(): void {
    for (const { slots } of this.#apps.values())
      if (slots.latest.state.failure) slots.latest.demand(this.shared.clock.nowMs());
    this.wakeAll();
  }

  viewsLost(): void {
    for (const { publisher } of this.#apps.values()) publisher.forget();
    this.wakeAll();
    this.#publishInfo();
  }

  wakeAll(): void {
    for (const record of this.#apps.values()) record.wake("periodic");
  }

  *served(): Iterable<ServedApp> {
    if (!this.assignment.mayWrite()) return;
    for (const { app, memory } of this.#apps.values())
      yield { app, server: this.#cluster.server, orphanCount: memory.orphanCount ?? 0 };
  }

  /** Of the app whose sources were looked up longest ago. Empty while the shard serves no app that it has rendered. */
  oldestLookup(): Sample[] {
    const ages = this.owned.mayWrite()
      ? Array.from(this.#apps.values(), (one) => this.#lookupAgeMs(one))
      : [];
    const oldestMs = ages.reduce<number>((oldest, ageMs) => Math.max(oldest, ageMs ?? -1), -1);
    return oldestMs < 0 ? [] : [[{ server: this.#cluster.server }, oldestMs / 1000]];
  }

  /** Undefined for an app that was never rendered or is left alone. */
  #lookupAgeMs(record: AppRecord): number | undefined {
    const ageMs = this.shared.clock.nowMs() - this.shared.revisions.currentAtMs(record);
    return Number.isFinite(ageMs) && !this.#standstill(record) ? Math.round(ageMs) : undefined;
  }

  #needOfApps(): Need {
    const nowMs = this.shared.clock.nowMs();
    if (this.#counted && nowMs < this.#counted.untilMs) return this.#counted.need;
    const need = totalOf(Array.from(this.#apps.values(), ({ reservation }) => reservation.wanted));
    this.#counted = {
      need,
      untilMs: nowMs + Math.min(this.#apps.size * RECOUNT.msPerApp, RECOUNT.longestMs),
    };
    return need;
  }

  *#applications(): Generator<Application> {
    for (const { app } of this.#apps.values()) yield app;
    yield* this.#part?.neighbours.values() ?? [];
  }

  #schemasChanged(groups: readonly string[]): void {
    for (const group of groups) this.#schemaChanges.set(group, (this.#schemaChanges.get(group) ?? 0) + 1);
    for (const record of this.#apps.values())
      if (record.app.status?.resources?.some(({ group = "" }) => groups.includes(group)))
        record.wake("periodic");
  }

  #wakeAwaiting(changed: AppRecord | undefined): void {
    for (const record of this.#awaiting)
      if (record !== changed) this.assignment.queue.addAfter(record.key, NEIGHBOUR_DELAY_MS, "periodic");
  }

  #track(app: Application): AppRecord {
    if (this.#apps.has(qualifiedName(app))) this.remove(qualifiedName(app), "moved");
    this.#part?.admit(app);
    this.#departed.delete(qualifiedName(app));
    const record = new AppRecord(app, this.#ports, Math.random());
    this.#apps.set(record.key, record);
    this.#byInstance.set(record.instance, record);
    this.#cache.prefetch(recordedKinds(app));
    return record;
  }

  #drop(record: AppRecord): void {
    this.#apps.delete(record.key);
    this.#byInstance.delete(record.instance);
    this.#dismiss(record);
  }

  #close(record: AppRecord): void {
    record.close();
    this.shared.revisions.forget(record);
    this.#awaiting.delete(record);
    this.assignment.queue.forget(record.key);
    this.#cache.forgetApp(record.instance);
    this.#views.forget(record.instance);
  }

  #dismiss(record: AppRecord): void {
    this.#close(record);
    this.shared.metrics.forget(record.key);
    const isInOtherPart = this.#part?.neighbours.has(record.key);
    if (!record.liveReader.holdsHooks || isInOtherPart || this.assignment.signal.aborted) return;
    this.#departed.set(record.key, record);
    record.wake();
  }

  async #tidy(job: Job): Promise<Outcome> {
    const record = this.#departed.get(job.key);
    if (!record) return DONE;
    const outcome = await this.#reconcile(record, job, true);
    if (outcome.kind === "done" && this.#departed.delete(job.key)) this.#close(record);
    return outcome;
  }

  async #reconcile(record: AppRecord, job: Job, hasLeft = false): Promise<Outcome> {
    const writers = this.#ports.hub.shadow() ? 0 : 1;
    this.#writers += writers;
    try {
      return await reconcile(record, this.#ports, job, hasLeft);
    } finally {
      this.#writers -= writers;
    }
  }

  #standstill({ app }: AppRecord): Blocker | undefined {
    return standstill(app, this.#cluster, this.shared.hub.writeBlock(this.#cluster));
  }

  #publishInfo(): void {
    const { shared, assignment } = this;
    const applicationsCount = this.#apps.size + (this.#part?.neighbours.size ?? 0);
    // The first part speaks for the cluster. The others write to keys of their own, which no UI reads.
    const cluster = this.#part?.span.from ? { ...this.#cluster, server: assignment.id } : this.#cluster;
    const subject = { cluster, cache: this.#cache, applicationsCount };
    inBackground("writing a cluster's info", assignment.signal, async () => {
      const outcome = await publishClusterInfo(shared, assignment, subject);
      // Apps at rest do not look at their views, so this is how a flush of Redis is noticed.
      const isFlushed = outcome === "created" && this.#hasPublishedInfo;
      if (outcome !== "skipped") this.#hasPublishedInfo = !isFlushed;
      if (isFlushed) this.viewsLost();
    });
  }
}
