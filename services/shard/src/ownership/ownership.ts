import {
  appPlanProcedure,
  explainProcedure,
  heartbeatIntervalMs,
  leaseFlags,
  Member,
  natsStore,
  randomId,
  serverOfAssignment,
  shadowProcedure,
} from "@flotilla/ownership";
import {
  appPlanSubject,
  type Cluster,
  explainSubject,
  PARTS_REVISION,
  type ShardReport,
  shadowSubject,
} from "@flotilla/proto";
import {
  every,
  type FlagValues,
  FlotillaError,
  flag,
  hasCode,
  type SettledJob,
  serveProcedure,
  textResponse,
} from "@flotilla/runtime";
import type { Controllers, ShardContext } from "./assignment.ts";
import { HeldAssignment } from "./held-assignment.ts";
import { HubWrites } from "./hub-writes.ts";
import { registerQueueMetrics } from "./metrics.ts";
import { ClusterReach, HubReach, type ReachHost } from "./reach.ts";
import { queueFlags, WorkQueue } from "./work-queue.ts";

export const ownershipFlags = {
  ...leaseFlags,
  ...queueFlags,
  drainTimeoutMs: flag.duration(
    "How long after SIGTERM to go on serving while other shards warm their caches.",
    "30s",
  ),
  enableDrills: flag.boolean("Serves POST and DELETE /drills/wedge, which block and free the workers."),
};

type OwnershipContext = ShardContext & Controllers;

/** This process as a member of the fleet: its lease, its clusters and its queue. */
export class ShardOwnership {
  readonly #flags: FlagValues<typeof ownershipFlags>;
  readonly #context: OwnershipContext;
  readonly #member: Member;
  readonly #queue: WorkQueue;
  /** By assignment id. */
  readonly #held = new Map<string, HeldAssignment>();
  readonly #hubReach: HubReach;
  readonly #hubWrites: HubWrites;
  readonly #clusterReach: ClusterReach;
  readonly #heartbeats: Promise<void>;

  constructor(flags: FlagValues<typeof ownershipFlags>, context: OwnershipContext) {
    const { hub, clock } = context;
    this.#flags = flags;
    this.#context = context;
    this.#queue = new WorkQueue(flags, clock);
    const reach: ReachHost = {
      ...context,
      hubClient: hub.client,
      cluster: (s) => hub.clusters.clusters.get(s),
    };
    const savedAgoMs = (): number => context.saves.ageMs(hub.client.connection);
    this.#hubReach = new HubReach(
      { ...reach, savedAgoMs, appWatchAgeMs: context.appWatchAgeMs },
      hub.namespace,
    );
    this.#hubWrites = new HubWrites({
      ...reach,
      namespace: hub.namespace,
      mayWrite: () => this.#member.holdings.leaseValid && this.#heldBecause() === undefined,
      asked: () => this.#member.askedToTryHubWrites,
      waitedMs: () => this.#queue.longestHubWaitMs,
      savedAgoMs,
    });
    this.#clusterReach = new ClusterReach(reach);
    this.#member = new Member({
      ...context,
      store: natsStore(context.bus),
      timing: flags,
      randomId,
      openAssignment: (id) => this.#openAssignment(id),
      report: () => this.#report(),
    });
    this.#followHub();
    hub.onChange((change) => change === "clusters" && this.#followHub());
    this.#expose();
    this.#member.plans.add(() => this.#steerProbes());
    every(clock, heartbeatIntervalMs(flags), context.signal, () => this.#steerProbes());
    this.#heartbeats = this.#member.run();
  }

  /** Hands the clusters over and tells the coordinator that this shard has gone. */
  async leave(): Promise<void> {
    await this.#member.leave(this.#flags.drainTimeoutMs);
    await this.#heartbeats;
  }

  /** A readiness check. */
  problem(): string | undefined {
    return this.#member.problem();
  }

  #openAssignment(id: string): HeldAssignment {
    const held = new HeldAssignment(id, {
      ...this.#context,
      queue: this.#queue,
      refusal: (of) => this.#refusal(of),
      loaded: () => this.#member.poke(),
      closed: (of) => this.#held.delete(of),
    });
    this.#held.set(id, held);
    held.setCluster(this.#clusterOf(id));
    return held;
  }

  #clusterOf(id: string): Cluster | undefined {
    return this.#context.hub.clusters.clusters.get(serverOfAssignment(id));
  }

  #refusal(id: string): string | undefined {
    const server = serverOfAssignment(id);
    const { holdings } = this.#member;
    const { shardId } = this.#context;
    // A cluster whose Secret has gone is closed to writes before the coordinator has noticed.
    if (!this.#clusterOf(id)) return `cluster ${server} is not registered`;
    if (holdings.mayWrite(id)) return undefined;
    return holdings.leaseValid ? `${shardId} does not own ${server}` : `${shardId} has no lease`;
  }

  #followHub(): void {
    for (const [id, held] of this.#held) held.setCluster(this.#clusterOf(id));
  }

  /** Why the shard writes for none of its clusters. */
  #heldBecause(): string | undefined {
    const { hub } = this.#context;
    const hasTaken = [...this.#held.keys()].some((id) => !hub.writeBlock(this.#clusterOf(id)));
    return hasTaken ? undefined : hub.writeBlock();
  }

  #report(): Omit<ShardReport, "clusters"> {
    return {
      stalledMs: this.#queue.stalledMs(),
      hubAgeMs: this.#hubReach.ageMs,
      hubWrites: this.#hubWrites.result,
      heldBecause: this.#heldBecause(),
      completed: this.#queue.completed,
      reach: this.#reach(),
      servesParts: true,
      partsRevision: PARTS_REVISION,
      ...this.#context.memory(),
    };
  }

  #probedIds(): string[] {
    return [...this.#held.keys(), ...this.#member.probeRequests()];
  }

  /** By assignment id. */
  #reach(): ShardReport["reach"] {
    const byServer = this.#clusterReach.results();
    return Object.fromEntries(
      this.#probedIds().flatMap((id) => {
        const result = byServer[serverOfAssignment(id)];
        return result === undefined ? [] : [[id, result]];
      }),
    );
  }

  /** Starts and stops the probes whose results the heartbeats report. */
  #steerProbes(): void {
    this.#clusterReach.watch(new Set(this.#probedIds().map(serverOfAssignment)));
    this.#queue.checkProgress(this.#member.barredFor !== undefined);
  }

  /** The liveness check. It passes when NATS or the hub is away, since a restart would not help. */
  #stuck(): string | undefined {
    const eviction = this.#member.barredFor;
    if (eviction) return `stuck: ${eviction.detail}`;
    const { stuckAfterMs } = this.#flags;
    const stalled = this.#queue.stalledMs() >= stuckAfterMs && this.#hubReach.ageMs < stuckAfterMs / 2;
    return stalled ? "stuck: the workers have work and finish none" : undefined;
  }

  #expose(): void {
    const { bus, probes, metrics, shardId } = this.#context;
    const { holdings, incarnation } = this.#member;
    probes.liveness.push(() => this.#stuck());
    const count = registerQueueMetrics(metrics, {
      owned: () => Object.values(holdings.reports()).filter(({ epoch }) => epoch !== undefined),
      leaseValid: () => holdings.leaseValid,
    });
    this.#queue.settled.add(count);
    this.#queue.settled.add((job) => this.#logFailure(job));
    serveProcedure(
      bus,
      explainSubject(incarnation),
      explainProcedure,
      ({ server, part, namespace, name }) => {
        const held = this.#held.get(part ?? server);
        if (!held) throw new FlotillaError("unavailable", `${shardId} does not hold ${server}`);
        return held.explain(`${namespace}/${name}`);
      },
    );
    serveProcedure(bus, appPlanSubject(incarnation), appPlanProcedure, (request) => {
      const held = this.#held.get(request.part ?? request.server);
      if (!held) throw new FlotillaError("unavailable", `${shardId} does not hold ${request.server}`);
      return held.plan(request);
    });
    serveProcedure(bus, shadowSubject(incarnation), shadowProcedure, ({ servers, app }) =>
      Object.fromEntries(
        servers.flatMap((id) => {
          const shadow = this.#held.get(id)?.shadow(app);
          return shadow ? [[id, shadow]] : [];
        }),
      ),
    );
    if (this.#flags.enableDrills) this.#offerDrills();
  }

  #offerDrills(): void {
    const { probes, log } = this.#context;
    for (const [method, wedged] of Object.entries({ POST: true, DELETE: false })) {
      probes.routes.set(`${method} /drills/wedge`, () => {
        const state = `the workers are ${wedged ? "wedged" : "free"}`;
        this.#queue.setWedged(wedged);
        log.warn(`drill: ${state}`);
        return textResponse(200, state);
      });
    }
  }

  #logFailure({ lane, key: app, settlement }: SettledJob): void {
    const server = serverOfAssignment(lane);
    const { log } = this.#context;
    if (settlement.kind === "timeout") log.error({ server, app }, "a reconcile timed out");
    else if ("error" in settlement && !hasCode(settlement.error, "fenced")) {
      log.warn({ server, app, err: settlement.error }, "a reconcile failed, and will be retried");
    }
  }
}
