import type { Assignment, ClusterReport, Plan } from "@flotilla/proto";
import { type Cancel, type Clock, FlotillaError } from "@flotilla/runtime";
import { type LeaseTiming, MAX_CLOCK_RATE_RATIO } from "../timing.ts";

/** The cache and the work of one cluster on this shard. It starts paused. */
export interface Tenant {
  resume(): void;
  pause(): void;
  /** Aborts the work under way, writes included. */
  interrupt(reason: Error): void;
  /** Resolves once no work is under way. */
  settled(): Promise<void>;
  close(): void;
  report(): ClusterReport;
}

export type HoldingsHost = {
  readonly clock: Clock;
  readonly timing: LeaseTiming;
  openTenant(server: string): Tenant;
  /** Something that the coordinator waits for has happened. */
  changed(): void;
};

type Grant = { readonly epoch: number; released?: Promise<void> };
type Holding = { readonly tenant: Tenant; grant?: Grant; working: boolean };

/** How long work under way may take to end by itself when its cluster is handed over. */
const SETTLE_MS = 3_000;

/** The clusters on one shard, and whether it may write for each. */
export class Holdings {
  readonly #host: HoldingsHost;
  readonly #holdings = new Map<string, Holding>();
  /** What was owned under a lost lease and is not yet settled: epochs by server. Their caches are kept. */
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
  mayWrite(server: string): boolean {
    return this.leaseValid && !this.#held && this.#holdings.get(server)?.grant !== undefined;
  }

  owned(): string[] {
    return [...this.#holdings].flatMap(([server, { grant }]) => (grant ? [server] : []));
  }

  claims(): Record<string, number> {
    return Object.fromEntries(this.#claims);
  }

  reports(): Record<string, ClusterReport> {
    const reports: Record<string, ClusterReport> = {};
    for (const [server, { tenant, grant }] of this.#holdings) {
      reports[server] = { ...tenant.report(), epoch: grant?.epoch };
    }
    return reports;
  }

  /** Holds back every write, or lets them go again, without giving up any cluster. */
  hold(held: boolean): void {
    this.#held = held;
    this.#steer();
  }

  extend(validUntilMs: number): void {
    const { clock, timing } = this.#host;
    this.#validUntilMs = validUntilMs;
    this.#cancelLapse?.();
    // Timers can fire a moment early, which would leave the lanes running.
    this.#cancelLapse = clock.setTimer(validUntilMs - clock.nowMs() + 2, () => {
      this.#steer();
      this.#cancelLapse = clock.setTimer(validUntilMs + timing.writeWindowMs - clock.nowMs(), () => {
        for (const { tenant } of this.#holdings.values())
          this.#interrupt(tenant, "the shard's lease ran out");
      });
    });
    this.#steer();
  }

  /** Acts on a plan. Plans must come in order. */
  follow(plan: Plan, leaseId: string): void {
    for (const [server, assignment] of Object.entries(plan.assignments)) {
      if (assignment.owner === leaseId) this.#own(server, assignment);
      else if (assignment.next === leaseId) this.#open(server);
    }
    for (const server of this.#holdings.keys()) {
      const assignment = plan.assignments[server];
      const undecided = assignment ? !assignment.owner && !assignment.quarantine : plan.recovering;
      if (!undecided) this.#claims.delete(server);
      const named = assignment?.owner === leaseId || assignment?.next === leaseId;
      if (!named && !this.#claims.has(server)) this.#close(server);
    }
    this.#steer();
  }

  /** Turns the grants of a lost lease into claims. Returns until when nobody else can hold all of those. */
  loseLease(): number {
    const exclusiveUntilMs = this.#claims.size === 0 ? this.#validUntilMs : -Infinity;
    for (const [server, holding] of this.#holdings) {
      if (holding.grant && !holding.grant.released) this.#claims.set(server, holding.grant.epoch);
      holding.grant = undefined;
    }
    this.#endLease();
    for (const { tenant } of this.#holdings.values()) this.#interrupt(tenant, "the shard's lease was lost");
    return exclusiveUntilMs;
  }

  dropAll(): void {
    this.#endLease();
    this.#claims.clear();
    for (const server of this.#holdings.keys()) this.#close(server);
  }

  async releaseAll(): Promise<void> {
    await Promise.all([...this.#holdings.values()].map((holding) => this.#release(holding)));
  }

  #endLease(): void {
    this.#validUntilMs = -Infinity;
    this.#cancelLapse?.();
    this.#steer();
  }

  #open(server: string): Holding {
    const holding = this.#holdings.get(server) ?? { tenant: this.#host.openTenant(server), working: false };
    this.#holdings.set(server, holding);
    return holding;
  }

  #own(server: string, { epoch, releaseFrom }: Assignment): void {
    if (releaseFrom !== undefined) {
      void this.#release(this.#holdings.get(server));
      return;
    }
    const holding = this.#open(server);
    if (holding.grant?.epoch !== epoch) holding.grant = { epoch };
  }

  #close(server: string): void {
    const holding = this.#holdings.get(server);
    this.#holdings.delete(server);
    if (!holding) return;
    this.#interrupt(holding.tenant, "the cluster has left this shard");
    holding.tenant.close();
  }

  /** Stops intake, lets the work under way end or aborts it, and only then gives up the grant. */
  async #release(holding: Holding | undefined): Promise<void> {
    const grant = holding?.grant;
    if (!holding || !grant) return;
    grant.released ??= this.#settle(holding.tenant).then(() => {
      if (holding.grant === grant) holding.grant = undefined;
      this.#host.changed();
    });
    this.#steer();
    await grant.released;
  }

  async #settle(tenant: Tenant): Promise<void> {
    const { clock } = this.#host;
    await new Promise<void>((resolve) => {
      const cancel = clock.setTimer(SETTLE_MS, resolve);
      void tenant.settled().then(cancel).then(resolve);
    });
    this.#interrupt(tenant, "the cluster is being handed over");
    const unquietMs = this.#quietAtMs - clock.nowMs();
    if (unquietMs > 0) await new Promise<void>((resolve) => clock.setTimer(unquietMs, resolve));
  }

  #interrupt(tenant: Tenant, why: string): void {
    const { clock, timing } = this.#host;
    if (tenant.report().running === 0) return;
    this.#quietAtMs = clock.nowMs() + timing.writeWindowMs * MAX_CLOCK_RATE_RATIO;
    tenant.interrupt(new FlotillaError("fenced", why));
  }

  #steer(): void {
    for (const [server, holding] of this.#holdings) {
      const working = this.mayWrite(server) && !holding.grant?.released;
      if (working === holding.working) continue;
      holding.working = working;
      if (working) holding.tenant.resume();
      else holding.tenant.pause();
    }
  }
}
