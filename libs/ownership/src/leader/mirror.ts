import type { LeaderRecord, LeaseRecord, Plan } from "@flotilla/proto";
import { type Cancel, type Clock, hasCode } from "@flotilla/runtime";
import type { SeenLease } from "../decide/types.ts";
import type { Log } from "../problem-log.ts";
import { type FleetStore, keys, leaseIdOf, type Stored } from "../store/store.ts";

export type MirrorHost = {
  readonly store: FleetStore;
  readonly clock: Clock;
  readonly log: Log;
  leaseChanged(leaseId: string, record: LeaseRecord, before: LeaseRecord | undefined): void;
  planChanged(): void;
  leaderResigned(): void;
};

/** A coordinator's copy of one life of the store, with when it saw each record. It may be behind. */
export class Mirror {
  readonly storeId: string;
  readonly leases = new Map<string, SeenLease>();
  plan: Stored<Plan> | undefined;
  leader: (Stored<LeaderRecord> & { readonly heardAtMs: number; readonly heardLateByMs: number }) | undefined;
  readonly #host: MirrorHost;
  readonly #subscriptions: Cancel[];

  constructor(host: MirrorHost, storeId: string) {
    const { store } = host;
    this.#host = host;
    this.storeId = storeId;
    this.#subscriptions = [
      store.leader.subscribe(keys.leader(storeId), (stored) => this.seeLeader(stored)),
      store.plan.subscribe(keys.plan(storeId), (stored) => this.seePlan(stored)),
      store.leases.subscribe(keys.lease(storeId, "*"), (stored) => this.seeLease(stored)),
    ];
  }

  close(): void {
    for (const cancel of this.#subscriptions) cancel();
  }

  /** Reads everything again, to make up for lost notices. */
  async refresh(): Promise<void> {
    const { store } = this.#host;
    const [leader, plan, leaseKeys] = await Promise.all([
      store.leader.get(keys.leader(this.storeId)),
      store.plan.get(keys.plan(this.storeId)),
      store.leases.keys(keys.lease(this.storeId, "*")),
    ]);
    if (leader) this.seeLeader(leader);
    if (plan) this.seePlan(plan);
    const leaseIds = new Set([...leaseKeys.map(leaseIdOf), ...this.leases.keys()]);
    await Promise.all([...leaseIds].map((leaseId) => this.refreshLease(leaseId)));
  }

  async refreshLease(leaseId: string): Promise<void> {
    const known = this.leases.get(leaseId);
    try {
      const stored = await this.#host.store.leases.get(keys.lease(this.storeId, leaseId));
      if (stored) this.seeLease(stored);
      else if (this.leases.get(leaseId) === known) this.leases.delete(leaseId);
    } catch (err) {
      const owns = Object.values(this.plan?.value.assignments ?? {}).some(({ owner }) => owner === leaseId);
      if (!hasCode(err, "unsupported-version") && (!hasCode(err, "malformed") || owns)) throw err;
      this.#host.log.warn({ err, lease: leaseId }, "ignoring a lease that cannot be read");
    }
  }

  seeLeader(stored: Stored<LeaderRecord>): void {
    if (stored.revision <= (this.leader?.revision ?? 0)) return;
    this.leader = { ...stored, heardAtMs: this.#host.clock.nowMs(), heardLateByMs: this.#ageOf(stored) };
    if (stored.value.resigned) this.#host.leaderResigned();
  }

  seePlan(stored: Stored<Plan>): void {
    if (stored.revision <= (this.plan?.revision ?? 0)) return;
    this.plan = stored;
    this.#host.planChanged();
  }

  seeLease(stored: Stored<LeaseRecord>): void {
    const { key, revision, value: record } = stored;
    const leaseId = leaseIdOf(key);
    const before = this.leases.get(leaseId);
    if (before && revision <= before.revision) return;
    // Only if the revocation replaced the very renewal seen last is that known to be the last one.
    const followsLastSeen = before !== undefined && record.revokedFrom === before.revision;
    const heardAtMs = followsLastSeen ? before.heardAtMs : this.#host.clock.nowMs();
    const heardLateByMs = followsLastSeen
      ? before.heardLateByMs
      : this.#ageOf(stored) + (record.revokedAfterMs ?? 0);
    this.leases.set(leaseId, { record, revision, heardAtMs, heardLateByMs });
    this.#host.leaseChanged(leaseId, record, before?.record);
  }

  #ageOf({ storedAtMs }: Stored<unknown>): number {
    return storedAtMs === undefined ? 0 : Math.max(0, this.#host.clock.wallMs() - storedAtMs);
  }
}
