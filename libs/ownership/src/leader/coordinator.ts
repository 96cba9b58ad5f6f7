import type { FleetCommand, LeaseRecord, Move, Plan } from "@flotilla/proto";
import { type Clock, FlotillaError, hasCode, Listeners, onAbort } from "@flotilla/runtime";
import { applyCommand } from "../decide/commands.ts";
import { decide } from "../decide/decide.ts";
import {
  firstPlan,
  type Memory,
  NO_MEMORY,
  type Observation,
  type Policy,
  type WantedCluster,
} from "../decide/types.ts";
import { type Log, ProblemLog } from "../problem-log.ts";
import { type FleetStore, keys, storeIdentity } from "../store/store.ts";
import { heartbeatIntervalMs, silenceMs } from "../timing.ts";
import { Wakeup } from "../wakeup.ts";
import { Election } from "./election.ts";
import { Mirror } from "./mirror.ts";
import { revokeLease } from "./revoke.ts";

export type CoordinatorOptions = {
  readonly name: string;
  readonly store: FleetStore;
  readonly clock: Clock;
  readonly log: Log;
  readonly policy: Policy;
  /** Letters, digits and dashes. */
  randomId(): string;
  /** By server. Undefined until the hub has been read, which is not the same as having none. */
  clusters(): ReadonlyMap<string, WantedCluster> | undefined;
  /** Adds one to the generation recorded on the hub and returns it: 1 if there was no record. */
  raiseGeneration(): Promise<number>;
};

export type FleetSnapshot = {
  readonly plan: Plan | undefined;
  readonly seen: Observation;
  readonly leader: string | undefined;
  readonly problem: string | undefined;
};

const REFRESH_MS = 10_000;

/** A coordinator's side of the protocol. Every one mirrors the store; the leader also decides and acts. */
export class Coordinator {
  readonly election: Election;
  /** Fires when the plan or the set of shards changes. */
  readonly changes = new Listeners();
  /** Fires on the leader, once a move is stored. */
  readonly moves = new Listeners<Move>();
  readonly #options: CoordinatorOptions;
  readonly #watchWakeup: Wakeup;
  readonly #leadWakeup: Wakeup;
  readonly #storeProblems: ProblemLog;
  readonly #leadProblems: ProblemLog;
  #mirror: Mirror | undefined;
  #memory: Memory = NO_MEMORY;
  #refreshAtMs = 0;
  #readAtMs = -Infinity;
  #readableSinceMs = Infinity;
  /** Kept so that a retry does not raise it again, and turn a first start into a recovery. */
  #raised: { readonly storeId: string; readonly generation: number } | undefined;
  /** The shards that the last plan seen had drained. They stay drained in the first plan of an emptied store. */
  #drained: Plan["drained"] = [];
  /** The leases whose next heartbeat a move is waiting for. */
  #awaited = new Set<string | undefined>();

  constructor(options: CoordinatorOptions) {
    this.#options = options;
    this.#watchWakeup = new Wakeup(options.clock);
    this.#leadWakeup = new Wakeup(options.clock);
    this.#storeProblems = new ProblemLog(options.log, "read the fleet's store");
    this.#leadProblems = new ProblemLog(options.log, "update the fleet's plan");
    this.election = new Election({
      ...options,
      incarnation: options.randomId(),
      ttlMs: options.policy.leaseTtlMs,
    });
    this.election.terms.add(() => {
      this.#memory = NO_MEMORY;
      this.poke();
    });
  }

  /** Decides again now, because the clusters have changed. */
  poke(): void {
    this.#leadWakeup.poke();
  }

  snapshot(): FleetSnapshot {
    const leader = this.#mirror?.leader;
    const seen = this.#observe(this.#options.clusters() ?? new Map());
    const leads =
      leader &&
      !leader.value.resigned &&
      seen.nowMs - leader.heardAtMs + leader.heardLateByMs < leader.value.ttlMs;
    const unread = this.#readable() ? undefined : "the fleet's store has not been read lately";
    return {
      plan: this.#mirror?.plan?.value,
      seen,
      leader: leads ? leader.value.name : undefined,
      problem: this.#storeProblems.current ?? unread ?? this.#leadProblems.current,
    };
  }

  /** Only on the leader. Resolves once the command is stored. */
  async command(command: FleetCommand): Promise<void> {
    for (let attempt = 0; attempt < 3; attempt++) {
      const mirror = this.#mirror;
      const clusters = this.#options.clusters();
      if (!mirror?.plan || !clusters || !this.election.term) break;
      const plan = applyCommand(mirror.plan.value, command, this.#observe(clusters), this.#options.policy);
      if (await this.#save(mirror, plan)) return;
    }
    throw new FlotillaError("unavailable", "the coordinator cannot change the fleet's plan just now");
  }

  /** Runs until `signal` aborts, then resigns. It never rejects: without a store it keeps trying. */
  async run(signal: AbortSignal): Promise<void> {
    const cancel = this.#options.store.onGap(() => {
      this.#breakReadability();
      this.#watchWakeup.poke();
    });
    onAbort(signal, () => {
      this.#watchWakeup.poke();
      this.poke();
    });
    // Two loops, so that a slow hub or a long decision never delays the renewal of leadership.
    await Promise.all([this.#keepWatching(signal), this.#keepLeading(signal)]);
    cancel();
    this.#mirror?.close();
  }

  async #keepWatching(signal: AbortSignal): Promise<void> {
    const fail = (error: unknown): void => {
      this.#breakReadability();
      this.#storeProblems.raise(error);
    };
    while (!signal.aborted) {
      await this.#watch()
        .catch((error: unknown) => this.#emptyIfCorrupt(error))
        .catch(fail);
      await this.#watchWakeup.wait(
        this.#storeProblems.nextTryInMs(heartbeatIntervalMs(this.#options.policy)),
      );
    }
    if (this.#mirror) await this.election.resign(this.#mirror).catch(fail);
  }

  async #watch(): Promise<void> {
    const { store, clock, randomId } = this.#options;
    const storeId = await storeIdentity(store, randomId);
    const mirror = this.#mirror?.storeId === storeId ? this.#mirror : this.#openMirror(storeId);
    if (clock.nowMs() >= this.#refreshAtMs || !this.#readable()) {
      this.#refreshAtMs = clock.nowMs() + REFRESH_MS;
      await mirror.refresh();
    }
    if (!this.#readable()) this.#readableSinceMs = clock.nowMs();
    this.#readAtMs = clock.nowMs();
    await this.election.campaign(mirror, this.#readableSinceMs);
    this.#storeProblems.clear();
  }

  /** Nobody can renew or replace a record that is garbage. Losing the store is a fault that the fleet mends. */
  async #emptyIfCorrupt(err: unknown): Promise<never> {
    if (hasCode(err, "malformed")) {
      this.#options.log.warn(
        { err },
        "a record in the fleet's store is corrupt, so the store is being emptied",
      );
      await this.#options.store.empty();
    }
    throw err;
  }

  /** A pause of this very process breaks readability too: it may have missed the heartbeats. */
  #readable(): boolean {
    return this.#options.clock.nowMs() - this.#readAtMs < silenceMs(this.#options.policy);
  }

  #breakReadability(): void {
    this.#readAtMs = -Infinity;
    this.#refreshAtMs = -Infinity;
  }

  #openMirror(storeId: string): Mirror {
    this.#mirror?.close();
    this.election.storeEmptied(this.#mirror);
    this.#breakReadability();
    const host = {
      ...this.#options,
      leaseChanged: this.#onLease.bind(this),
      planChanged: this.#onPlan.bind(this),
      leaderResigned: () => this.#watchWakeup.poke(),
    };
    this.#mirror = new Mirror(host, storeId);
    return this.#mirror;
  }

  #onLease(leaseId: string, record: LeaseRecord, before: LeaseRecord | undefined): void {
    const changed = record.state !== before?.state || record.claimsUnbroken !== before.claimsUnbroken;
    if (changed || this.#awaited.has(leaseId)) this.poke();
    if (changed) this.changes.emit();
  }

  #onPlan(): void {
    this.#drained = this.#mirror?.plan?.value.drained ?? this.#drained;
    const assignments = Object.values(this.#mirror?.plan?.value.assignments ?? {});
    const moving = assignments.filter(({ next, releaseFrom }) => next || releaseFrom !== undefined);
    this.#awaited = new Set(moving.flatMap(({ owner, next }) => [owner, next]));
    this.poke();
    this.changes.emit();
  }

  async #keepLeading(signal: AbortSignal): Promise<void> {
    const { clock, policy } = this.#options;
    while (!signal.aborted) {
      let wakeAtMs = Infinity;
      try {
        if (this.#mirror && this.election.term && this.#readable()) wakeAtMs = await this.#lead(this.#mirror);
        this.#leadProblems.clear();
      } catch (error) {
        this.#leadProblems.raise(error);
      }
      await this.#leadWakeup.wait(Math.min(heartbeatIntervalMs(policy), wakeAtMs - clock.nowMs() + 1));
    }
  }

  /** One decision, carried out. Returns when the next is due. */
  async #lead(mirror: Mirror): Promise<number> {
    const { store, policy } = this.#options;
    const clusters = this.#options.clusters();
    if (!clusters) return Infinity;
    if (!mirror.plan) return this.#found(mirror).then(() => Infinity);
    const seen = this.#observe(clusters);
    // Each revocation is tied to the renewal that was judged, so a shard that has spoken since is spared.
    const judged = new Map(seen.leases);
    const decision = decide(mirror.plan.value, this.#memory, seen, policy);
    if (!(await this.#save(mirror, decision.plan))) return Infinity;
    if (mirror === this.#mirror) this.#memory = decision.memory;
    for (const move of decision.moves) this.moves.emit(move);
    await Promise.all([
      ...decision.revoke.map((leaseId) =>
        revokeLease(store, mirror, leaseId, judged.get(leaseId), policy, seen.nowMs),
      ),
      ...decision.remove.map(async (leaseId) => {
        await store.leases.remove(keys.lease(mirror.storeId, leaseId));
        mirror.leases.delete(leaseId);
      }),
    ]);
    return decision.wakeAtMs;
  }

  /** Writes the first plan of an empty store. The hub's record tells a first start from a wipe. */
  async #found(mirror: Mirror): Promise<void> {
    const { storeId } = mirror;
    if (this.#raised?.storeId !== storeId) {
      this.#raised = { storeId, generation: await this.#options.raiseGeneration() };
    }
    const plan = { ...firstPlan(this.#raised.generation), drained: this.#drained };
    if (mirror.plan || !(await this.#save(mirror, plan)) || !plan.recovering) return;
    this.#options.log.warn(
      { generation: plan.generation },
      "the store in NATS was empty: only the shards' own claims are granted until one lease has passed",
    );
  }

  /** `plan` must have been made from the mirror's, with no wait in between. Returns false on a conflict. */
  async #save(mirror: Mirror, plan: Plan): Promise<boolean> {
    if (plan === mirror.plan?.value) return true;
    const table = this.#options.store.plan;
    const key = keys.plan(mirror.storeId);
    const revision = await table.put(key, plan, mirror.plan?.revision ?? 0);
    const stored = revision === undefined ? await table.get(key) : { key, revision, value: plan };
    if (stored) mirror.seePlan(stored);
    return revision !== undefined;
  }

  #observe(clusters: ReadonlyMap<string, WantedCluster>): Observation {
    const { clock } = this.#options;
    const nowMs = clock.nowMs();
    const readableSinceMs = this.#readable() ? this.#readableSinceMs : nowMs;
    return {
      nowMs,
      wallMs: clock.wallMs(),
      readableSinceMs,
      clusters,
      leases: this.#mirror?.leases ?? new Map(),
    };
  }
}
