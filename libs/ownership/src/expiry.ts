import type { Plan } from "@flotilla/proto";
import { assessShards, isLive, type Shard } from "./decide/shards.ts";
import type { Observation, Policy, SeenLease } from "./decide/types.ts";

/** A shard with the age of its last report, and what that report still proves. */
export type DatedShard = Shard & {
  readonly ageMs: number;
  /** False once its heartbeats have stopped or its lease is revoked. No figure of its report is shown then. */
  readonly isCurrent: boolean;
  /** False once its lease has run out. The plan may still name it, but it writes to no cluster. */
  readonly mayServe: boolean;
};

/** By lease id. */
export type DatedShards = ReadonlyMap<string, DatedShard>;

/**
 * The shards as every view shows them, by lease id. Decisions count silence from when this coordinator first
 * saw a record, because safety must not rest on wall clocks. A view counts it from when the record was
 * written, so that restarting a coordinator does not make a dead shard look alive.
 */
export function dateShards(plan: Plan, seen: Observation, policy: Policy): Map<string, DatedShard> {
  const leases = new Map([...seen.leases].map(([leaseId, lease]) => [leaseId, backdate(lease)]));
  const dated = new Map<string, DatedShard>();
  for (const [leaseId, shard] of assessShards(plan, { ...seen, leases }, policy)) {
    const ageMs = Math.round(seen.nowMs - shard.heardAtMs);
    dated.set(leaseId, {
      ...shard,
      ageMs,
      isCurrent: isLive(shard) && shard.standing !== "silent",
      mayServe: isLive(shard) && ageMs < shard.record.ttlMs,
    });
  }
  return dated;
}

function backdate(lease: SeenLease): SeenLease {
  return { ...lease, heardAtMs: renewedAtMs(lease) };
}

/** The best estimate of when the lease's holder last wrote, on the observer's clock. */
export function renewedAtMs({ heardAtMs, heardLateByMs = 0 }: SeenLease): number {
  return heardAtMs - heardLateByMs;
}
