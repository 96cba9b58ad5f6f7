import { type AssignmentWork, serverOfAssignment } from "@flotilla/ownership";
import {
  type AppExplanation,
  type AppPlanReply,
  type AppPlanRequest,
  type Cluster,
  type ClusterReport,
  type ClusterShadow,
  partNameOf,
} from "@flotilla/proto";
import {
  childScope,
  describeError,
  FlotillaError,
  type LaneControl,
  type Logger,
  type Scope,
} from "@flotilla/runtime";
import type { AssignmentController, AssignmentStatus, StartController } from "./assignment.ts";
import { STALLED_JOBS, type WorkQueue } from "./work-queue.ts";

export type AssignmentHost = {
  readonly log: Logger;
  readonly signal: AbortSignal;
  readonly queue: WorkQueue;
  readonly startController: StartController;
  /** Why this shard may not write for the assignment now, if it may not. */
  refusal(id: string): string | undefined;
  loaded(): void;
  closed(id: string): void;
};

/** A status message travels in every heartbeat. */
const MAX_MESSAGE_LENGTH = 300;

/** One assignment on this shard: its lane of the queue, and its controller once the cluster's Secret is known. */
export class HeldAssignment implements AssignmentWork {
  readonly #id: string;
  readonly #host: AssignmentHost;
  readonly #lane: LaneControl;
  readonly #scope: Scope;
  #cluster: Cluster | undefined;
  #controller: AssignmentController | undefined;
  #startFailure: string | undefined;
  #active = false;

  constructor(id: string, host: AssignmentHost) {
    this.#id = id;
    this.#host = host;
    this.#scope = childScope(host.signal);
    this.#lane = host.queue.openLane(id, async (job) => this.#controller?.run(job) ?? { kind: "done" });
    this.#lane.pause();
  }

  /** The coordinator can name a cluster before this shard has seen its Secret. */
  setCluster(cluster: Cluster | undefined): void {
    if (!cluster || cluster === this.#cluster) return;
    this.#cluster = cluster;
    try {
      if (this.#controller) this.#controller.update(cluster);
      else this.#start(cluster);
    } catch (err) {
      this.#startFailure = describeError(err);
      this.#host.log.error({ err, cluster: cluster.name }, "cannot serve the cluster");
    }
  }

  resume(): void {
    this.#active = true;
    this.#host.log.info({ cluster: this.#name, part: partNameOf(this.#id) }, "serving the cluster");
    this.#lane.resume();
    this.#controller?.activate();
  }

  pause(): void {
    this.#active = false;
    this.#host.log.info({ cluster: this.#name, part: partNameOf(this.#id) }, "stopped serving the cluster");
    this.#lane.pause();
  }

  interrupt(reason: Error): void {
    this.#lane.interrupt(reason);
  }

  settled(): Promise<void> {
    return this.#lane.settled();
  }

  close(): void {
    this.#lane.close();
    this.#scope.abort(new FlotillaError("fenced", `cluster ${this.#name} has left this shard`));
    this.#host.closed(this.#id);
  }

  report(): ClusterReport {
    const { cache, message, cacheAgeMs, apps, objects, bytes, workBytes } = this.#status();
    const { depth, oldestReadyMs, completed, running, unexplained } = this.#lane.stats();
    return {
      cache,
      message: message?.slice(0, MAX_MESSAGE_LENGTH),
      cacheAgeMs: Number.isFinite(cacheAgeMs) ? Math.round(cacheAgeMs ?? 0) : undefined,
      apps,
      objects,
      bytes,
      workBytes,
      queueDepth: depth,
      oldestReadyMs: Math.round(oldestReadyMs),
      completed,
      running,
      stalling: (unexplained >= STALLED_JOBS && this.#host.queue.responsive) || undefined,
    };
  }

  explain(key: string): AppExplanation {
    const { state, ahead, dueInMs, failures, lastError } = this.#lane.position(key);
    const diagnosis = this.#controller?.explain(key) ?? {
      cache: { state: this.#status().cache, kinds: [] },
      blockers: [],
    };
    const refusal = this.#host.refusal(this.#id);
    const breaker = "the cluster keeps failing, so its apps are tried one at a time";
    const blockers = [
      ...(refusal ? [{ code: "fenced", message: refusal }] : []),
      ...(this.#lane.stats().breakerOpen ? [{ code: "breaker", message: breaker }] : []),
      ...diagnosis.blockers,
      ...(failures > 0 ? [{ code: "retrying", message: `attempt ${failures} failed: ${lastError}` }] : []),
    ];
    return { ...diagnosis, blockers, queue: { state, ahead, dueInMs } };
  }

  plan(request: AppPlanRequest): Promise<AppPlanReply> {
    const refusal = this.#host.refusal(this.#id);
    if (refusal || !this.#controller)
      throw new FlotillaError("unavailable", refusal ?? "its shard has not begun to serve the cluster");
    return this.#controller.plan(request);
  }

  shadow(key?: string): ClusterShadow | undefined {
    return this.#controller?.shadow(key);
  }

  get #name(): string {
    return this.#cluster?.name ?? serverOfAssignment(this.#id);
  }

  #status(): AssignmentStatus {
    if (this.#controller) return this.#controller.status();
    const message = this.#startFailure ?? "the shard has not seen the cluster's Secret yet";
    return { cache: this.#startFailure ? "failed" : "loading", message, apps: 0, objects: 0 };
  }

  #start(cluster: Cluster): void {
    const { signal } = this.#scope;
    // If the same assignment returns to this shard, the aborted signal keeps its old controller from writing.
    const refusal = (): string | undefined =>
      signal.aborted ? describeError(signal.reason) : this.#host.refusal(this.#id);
    this.#controller = this.#host.startController({
      id: this.#id,
      cluster,
      signal,
      queue: this.#lane,
      mayWrite: () => refusal() === undefined,
      guard: () => {
        const why = refusal();
        if (why !== undefined) throw new FlotillaError("fenced", why);
      },
    });
    const loaded = (): void => this.#host.loaded();
    this.#controller.loaded.then(loaded, loaded);
    if (this.#active) this.#controller.activate();
  }
}
