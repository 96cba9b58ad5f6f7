import { type Assignment, type ClusterReport, isPartId, type Plan } from "@flotilla/proto";
import { type Cancel, type Clock, FlotillaError } from "@flotilla/runtime";
import { type LeaseTiming, MAX_CLOCK_RATE_RATIO } from "../timing.ts";

/** The cache and the work of one assignment on this shard. It starts paused. */
export interface AssignmentWork {
  resume(): void;
  pause(): void;
  /** Aborts the work under way, writes included. */
  interrupt(reason: Error): void;
  /** Resolves once no work is under way. */
  settled(): Promise<void>;
  close(): void;
  report(): ClusterReport;
}

/** @deprecated Use `AssignmentWork`. */
export type Tenant = AssignmentWork;

/** Starts the work of an assignment that has come to this shard. */
export type AssignmentOpener =
  | { openAssignment(id: string): AssignmentWork }
  | {
      /** @deprecated Use `openAssignment`. */
      openTenant(id: string): AssignmentWork;
    };

export type HoldingsHost = AssignmentOpener & {
  readonly clock: Clock;
  readonly timing: LeaseTiming;
  /** Something that the coordinator waits for has happened. */
  changed(): void;
};

type Grant = { readonly epoch: number; released?: Promise<void> };
type Holding = {
  readonly work: AssignmentWork;
  grant?: Grant;
  working: boolean;
  /** Until when a reading of the plan upholds the grant. A whole cluster needs none. */
  confirmedUntilMs: number;
  cancelLapse?: Cancel;
};

/** How long work under way may take to end by itself when its cluster is handed over. */
const SETTLE_MS = 3_000;

/** The assignments on one shard, by id, and whether it may write for each. */
export class Holdings {
  readonly #host: HoldingsHost;
  readonly #holdings = new Map<string, Holding>();
  /** What was owned under a lost lease and is not yet settled: epochs by assignment id. Their caches are kept. */
  readonly #claims = new Map<string, number>();
  #validUntilMs = -Infinity;
  #cancelLapse: Cancel | undefined;
  #held = false;
  /** When every write that was aborted must have ended. No cluster is reported released before it. */
  #quietAtMs = -Infinity;

  constructor(host: HoldingsHost) {
    this.#host = host;
  }

  get leaseValid(): boolean {
    return this.#host.clock.nowMs() < this.#validUntilMs;
  }

  /** Reads the clock each time: a process that wakes from a pause has not run its timers yet. */
  mayWrite(id: string): boolean {
    const holding = this.#holdings.get(id);
    const isGranted = holding?.grant !== undefined && this.#host.clock.nowMs() < holding.confirmedUntilMs;
    return this.leaseValid && !this.#held && isGranted;
  }

  /** When the first of the granted parts stops being written, unless `confirmParts` is called before. */
  get partsConfirmedUntilMs(): number {
    let untilMs = Infinity;
    for (const { grant, confirmedUntilMs } of this.#holdings.values())
      if (grant) untilMs = Math.min(untilMs, confirmedUntilMs);
    return untilMs;
  }

  /**
   * Upholds, for one lease from `askedAtMs`, the parts that a plan which was read after that time gives this lease.
   * A coordinator without parts grants the whole cluster one lease after it has taken them away, whether or not
   * their owners have heard.
   */
  confirmParts(plan: Plan, leaseId: string, askedAtMs: number): void {
    for (const [id, holding] of this.#holdings) {
      const { owner, releaseFrom } = plan.assignments[id] ?? {};
      if (!isPartId(id) || !plan.splits || owner !== leaseId || releaseFrom !== undefined) continue;
      holding.confirmedUntilMs = askedAtMs + this.#host.timing.leaseTtlMs;
      holding.cancelLapse?.();
      holding.cancelLapse = this.#atLapse(holding.confirmedUntilMs, () =>
        this.#interrupt(holding.work, "the plan has not been read for as long as a lease lasts"),
      );
    }
    this.#steer();
  }

  owned(): string[] {
    return [...this.#holdings].flatMap(([id, { grant }]) => (grant ? [id] : []));
  }

  claims(): Record<string, number> {
    return Object.fromEntries(this.#claims);
  }

  reports(): Record<string, ClusterReport> {
    const reports: Record<string, ClusterReport> = {};
    for (const [id, { work, grant }] of this.#holdings) {
      reports[id] = { ...work.report(), epoch: grant?.epoch };
    }
    return reports;
  }

  /** Suspends or resumes all writes, without giving up any cluster. */
  hold(held: boolean): void {
    this.#held = held;
    this.#steer();
  }

  extend(validUntilMs: number): void {
    this.#validUntilMs = validUntilMs;
    this.#cancelLapse?.();
    this.#cancelLapse = this.#atLapse(validUntilMs, () => {
      for (const { work } of this.#holdings.values()) this.#interrupt(work, "the shard's lease ran out");
    });
    this.#steer();
  }

  /** Acts on a plan. Plans must come in order. */
  follow(plan: Plan, leaseId: string): void {
    for (const [id, assignment] of Object.entries(plan.assignments)) {
      if (assignment.owner === leaseId) this.#own(id, assignment);
      else if (assignment.next === leaseId) this.#open(id);
    }
    for (const id of this.#holdings.keys()) {
      const assignment = plan.assignments[id];
      const undecided = assignment ? !assignment.owner && !assignment.quarantine : plan.recovering;
      if (!undecided) this.#claims.delete(id);
      const named = assignment?.owner === leaseId || assignment?.next === leaseId;
      if (!named && !this.#claims.has(id)) this.#close(id);
    }
    this.#steer();
  }

  /** Turns the grants of a lost lease into claims. Returns until when nobody else can hold all of those. */
  loseLease(): number {
    const exclusiveUntilMs =
      this.#claims.size === 0 ? Math.min(this.#validUntilMs, this.partsConfirmedUntilMs) : -Infinity;
    for (const [id, holding] of this.#holdings) {
      if (holding.grant && !holding.grant.released) this.#claims.set(id, holding.grant.epoch);
      holding.grant = undefined;
    }
    this.#endLease();
    for (const { work } of this.#holdings.values()) this.#interrupt(work, "the shard's lease was lost");
    return exclusiveUntilMs;
  }

  dropAll(): void {
    this.#endLease();
    this.#claims.clear();
    for (const id of this.#holdings.keys()) this.#close(id);
  }

  async releaseAll(): Promise<void> {
    await Promise.all([...this.#holdings.values()].map((holding) => this.#release(holding)));
  }

  /** Pauses what may no longer be written at `untilMs`, and calls `abort` one write window later. */
  #atLapse(untilMs: number, abort: () => void): Cancel {
    const { clock, timing } = this.#host;
    // Timers can fire a moment early, which would leave the lanes running.
    let cancel = clock.setTimer(untilMs - clock.nowMs() + 2, () => {
      this.#steer();
      cancel = clock.setTimer(untilMs + timing.writeWindowMs - clock.nowMs(), abort);
    });
    return () => cancel();
  }

  #endLease(): void {
    this.#validUntilMs = -Infinity;
    this.#cancelLapse?.();
    this.#steer();
  }

  #open(id: string): Holding {
    const host = this.#host;
    const holding = this.#holdings.get(id) ?? {
      work: "openAssignment" in host ? host.openAssignment(id) : host.openTenant(id),
      working: false,
      confirmedUntilMs: isPartId(id) ? -Infinity : Infinity,
    };
    this.#holdings.set(id, holding);
    return holding;
  }

  #own(id: string, { epoch, releaseFrom }: Assignment): void {
    if (releaseFrom !== undefined) {
      void this.#release(this.#holdings.get(id));
      return;
    }
    const holding = this.#open(id);
    if (holding.grant?.epoch !== epoch) holding.grant = { epoch };
  }

  #close(id: string): void {
    const holding = this.#holdings.get(id);
    this.#holdings.delete(id);
    if (!holding) return;
    holding.cancelLapse?.();
    this.#interrupt(holding.work, "the cluster has left this shard");
    holding.work.close();
  }

  /** Stops intake, lets the work under way end or aborts it, and only then gives up the grant. */
  async #release(holding: Holding | undefined): Promise<void> {
    const grant = holding?.grant;
    if (!holding || !grant) return;
    grant.released ??= this.#settle(holding.work).then(() => {
      if (holding.grant === grant) holding.grant = undefined;
      this.#host.changed();
    });
    this.#steer();
    await grant.released;
  }

  async #settle(work: AssignmentWork): Promise<void> {
    const { clock } = this.#host;
    await new Promise<void>((resolve) => {
      const cancel = clock.setTimer(SETTLE_MS, resolve);
      void work.settled().then(cancel).then(resolve);
    });
    this.#interrupt(work, "the cluster is being handed over");
    const unquietMs = this.#quietAtMs - clock.nowMs();
    if (unquietMs > 0) await new Promise<void>((resolve) => clock.setTimer(unquietMs, resolve));
  }

  #interrupt(work: AssignmentWork, why: string): void {
    const { clock, timing } = this.#host;
    if (work.report().running === 0) return;
    this.#quietAtMs = clock.nowMs() + timing.writeWindowMs * MAX_CLOCK_RATE_RATIO;
    work.interrupt(new FlotillaError("fenced", why));
  }

  #steer(): void {
    for (const [id, holding] of this.#holdings) {
      const working = this.mayWrite(id) && !holding.grant?.released;
      if (working === holding.working) continue;
      holding.working = working;
      if (working) holding.work.resume();
      else holding.work.pause();
    }
  }
}
