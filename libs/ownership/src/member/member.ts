import type { Eviction, LeaseRecord, Plan, ShardReport } from "@flotilla/proto";
import { type Cancel, type Clock, Listeners } from "@flotilla/runtime";
import { type Log, ProblemLog } from "../problem-log.ts";
import { type FleetStore, keys, type Stored, storeIdentity } from "../store/store.ts";
import { heartbeatIntervalMs, type LeaseTiming } from "../timing.ts";
import { Wakeup } from "../wakeup.ts";
import { type AssignmentOpener, Holdings } from "./holdings.ts";
import { Lease } from "./lease.ts";

export type MemberOptions = AssignmentOpener & {
  readonly shardId: string;
  readonly store: FleetStore;
  readonly clock: Clock;
  readonly log: Log;
  readonly timing: LeaseTiming;
  /** Letters, digits and dashes. */
  randomId(): string;
  report(): Omit<ShardReport, "clusters">;
};

type Session = {
  readonly lease: Lease;
  readonly unsubscribe: Cancel;
  /** Plans are acted on only once the lease is known to be in the store that it is named for. */
  confirmed: boolean;
  claimsUnbroken: boolean;
  plan?: Stored<Plan>;
  followedSequence: number;
};

/** Notices can be lost, so the plan is also read this often. */
const RESYNC_MS = 5_000;
/** A shard that has parts reads the plan again once they are upheld for less than this share of a lease. */
const PART_MARGIN = 0.8;
/** How long a leaving shard waits for a coordinator to notice. */
const LEAVE_NOTICE_MS = 2_000;

/** A shard's side of the protocol: it keeps a lease, follows the plan and says when it may write. */
export class Member {
  readonly incarnation: string;
  readonly holdings: Holdings;
  /** Fires after each plan that was acted on. */
  readonly plans = new Listeners();
  readonly #options: MemberOptions;
  readonly #beat: Wakeup;
  readonly #progress: Wakeup;
  readonly #problems: ProblemLog;
  #session: Session | undefined;
  #sessions = 0;
  #phase: "live" | "leaving" | "releasing" | "left" = "live";
  #resyncAtMs = 0;
  #claimsExclusiveUntilMs = -Infinity;

  constructor(options: MemberOptions) {
    this.#options = options;
    this.incarnation = options.randomId();
    this.#beat = new Wakeup(options.clock);
    this.#progress = new Wakeup(options.clock);
    this.#problems = new ProblemLog(options.log, "renew the lease");
    this.holdings = new Holdings({ ...options, changed: () => this.poke() });
  }

  /** Why the shard has no lease now. */
  problem(): string | undefined {
    return this.holdings.leaseValid ? undefined : (this.#problems.current ?? "no lease yet");
  }

  /** Set from being evicted as stuck until being allowed back. */
  get barredFor(): Eviction | undefined {
    const eviction = this.#session?.plan?.value.evictions[this.incarnation];
    return eviction?.barred ? eviction : undefined;
  }

  /** The ids of the assignments whose owners cannot reach their cluster, and which this shard is asked to try. */
  probeRequests(): string[] {
    const assignments = Object.entries(this.#session?.plan?.value.assignments ?? {});
    return assignments.filter(([, { prober }]) => prober === this.#session?.lease.id).map(([id]) => id);
  }

  /** Whether some shard's writes to the hub fail, so that the others are to try theirs. */
  get askedToTryHubWrites(): boolean {
    return this.#session?.plan?.value.tryHubWrites === true;
  }

  /** Sends a heartbeat now. */
  poke(): void {
    this.#beat.poke();
    this.#progress.poke();
  }

  /** Heartbeats until `leave` has run its course. It never rejects: without a store it keeps trying. */
  async run(): Promise<void> {
    const { store, timing } = this.#options;
    const cancel = store.onGap(() => {
      this.#resyncAtMs = 0;
      this.poke();
    });
    for (let last = false; !last; ) {
      last = this.#phase === "left";
      await this.#heartbeat().then(
        () => this.#problems.clear(),
        (error: unknown) => this.#problems.raise(error),
      );
      if (!last) await this.#beat.wait(this.#problems.nextTryInMs(heartbeatIntervalMs(timing)));
    }
    cancel();
    this.#endSession();
    this.holdings.dropAll();
  }

  /** Hands the clusters over warm while that is possible, for `timeoutMs` at most, then lets go of the rest. */
  async leave(timeoutMs: number): Promise<void> {
    const { clock } = this.#options;
    const startedAtMs = clock.nowMs();
    this.#phase = "leaving";
    this.poke();
    while (clock.nowMs() - startedAtMs < timeoutMs && this.#handoverExpected(clock.nowMs() - startedAtMs)) {
      await this.#progress.wait(250);
    }
    this.#phase = "releasing";
    await this.holdings.releaseAll();
    this.#phase = "left";
    this.poke();
  }

  #handoverExpected(waitedMs: number): boolean {
    const session = this.#session;
    const owned = this.holdings.owned();
    if (!session?.plan || owned.length === 0 || !this.holdings.leaseValid) return false;
    const { leaving, assignments } = session.plan.value;
    if (!leaving.includes(session.lease.id)) return waitedMs < LEAVE_NOTICE_MS;
    return owned.some((id) => assignments[id]?.next);
  }

  async #heartbeat(): Promise<void> {
    if (!this.#session && this.#phase !== "live") return;
    const session = this.#session ?? (await this.#openSession());
    let renewal = await session.lease.renew(this.#record(session));
    if (renewal.kind === "retry") renewal = await session.lease.renew(this.#record(session));
    if (renewal.kind === "revoked") this.#onRevoked();
    else if (renewal.kind === "lost") this.#onLost();
    else if (renewal.kind === "renewed" && this.#phase !== "left") {
      // After a lapse, the plan is read before writing starts again.
      const lapsed = !this.holdings.leaseValid;
      if (!lapsed) this.holdings.extend(renewal.validUntilMs);
      if (lapsed || this.#options.clock.nowMs() >= this.#planDueAtMs()) await this.#resync(session);
      if (lapsed && this.#session === session) this.holdings.extend(renewal.validUntilMs);
    }
  }

  #planDueAtMs(): number {
    const marginMs = this.#options.timing.leaseTtlMs * PART_MARGIN;
    return Math.min(this.#resyncAtMs, this.holdings.partsConfirmedUntilMs - marginMs);
  }

  async #openSession(): Promise<Session> {
    const { store, clock, randomId } = this.#options;
    const storeId = await storeIdentity(store, randomId);
    const session: Session = {
      lease: new Lease(store, clock, storeId, `${this.incarnation}-${++this.#sessions}`),
      unsubscribe: store.plan.subscribe(keys.plan(storeId), (plan) => this.#receive(session, plan)),
      confirmed: false,
      claimsUnbroken: false,
      followedSequence: 0,
    };
    this.#session = session;
    return session;
  }

  async #resync(session: Session): Promise<void> {
    const { store, clock, randomId } = this.#options;
    const { storeId } = session.lease;
    const askedAtMs = clock.nowMs();
    const [current, plan] = await Promise.all([
      storeIdentity(store, randomId),
      store.plan.get(keys.plan(storeId)),
    ]);
    if (current !== storeId) return this.#onLost();
    this.#resyncAtMs = clock.nowMs() + RESYNC_MS;
    if (!session.confirmed && clock.nowMs() < this.#claimsExclusiveUntilMs) {
      // This store already existed while the old lease ran, so no older one can have granted the claims away.
      session.claimsUnbroken = true;
      this.poke();
    }
    session.confirmed = true;
    this.#receive(session, plan);
    if (plan && session === this.#session)
      this.holdings.confirmParts(plan.value, session.lease.id, askedAtMs);
  }

  #receive(session: Session, stored: Stored<Plan> | undefined): void {
    if (stored && stored.revision > (session.plan?.revision ?? 0)) session.plan = stored;
    const plan = session.plan?.value;
    if (!plan || !session.confirmed || session !== this.#session) return;
    if (plan.sequence <= session.followedSequence || this.#phase === "releasing" || this.#phase === "left")
      return;
    const before = this.#involvement();
    this.holdings.follow(plan, session.lease.id);
    session.followedSequence = plan.sequence;
    this.plans.emit();
    const releasing = Object.values(plan.assignments).some(
      ({ owner, releaseFrom }) => owner === session.lease.id && releaseFrom !== undefined,
    );
    if (releasing || before !== this.#involvement()) this.poke();
    else this.#progress.poke();
  }

  /** Changes when a plan concerns this shard, so that other plans do not set off every shard's heartbeat. */
  #involvement(): string {
    const held = Object.entries(this.holdings.reports()).map(([id, { epoch }]) => `${id}@${epoch}`);
    return held.join();
  }

  #record({ followedSequence, claimsUnbroken }: Session): LeaseRecord {
    return {
      shardId: this.#options.shardId,
      incarnation: this.incarnation,
      state: this.#phase === "releasing" ? "leaving" : this.#phase,
      ttlMs: this.#options.timing.leaseTtlMs,
      planSequence: followedSequence,
      claims: this.holdings.claims(),
      claimsUnbroken,
      report: { ...this.#options.report(), clusters: this.holdings.reports() },
    };
  }

  #onRevoked(): void {
    this.#options.log.warn({ clusters: this.holdings.owned() }, "the coordinator revoked the lease");
    this.#claimsExclusiveUntilMs = -Infinity;
    this.holdings.dropAll();
    this.#endSession();
  }

  #onLost(): void {
    this.#options.log.warn({ clusters: this.holdings.owned() }, "the lease is no longer in the store");
    this.#claimsExclusiveUntilMs = this.holdings.loseLease();
    this.#endSession();
  }

  #endSession(): void {
    this.#session?.unsubscribe();
    this.#session = undefined;
    this.poke();
  }
}
