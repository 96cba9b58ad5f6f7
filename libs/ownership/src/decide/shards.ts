import type { ClusterReport, LeaseRecord, Plan } from "@flotilla/proto";
import { clusterWeight } from "../placement/place.ts";
import { reportedSize, type Size } from "../placement/size.ts";
import { fenceMs, silenceMs } from "../timing.ts";
import type { Observation, Policy } from "./types.ts";

/** A release that reports no room keeps several copies of each manifest, so little of its budget is counted on. */
const ASSUMED_ROOM_SHARE = 0.25;

/** Only a `working` shard is given clusters. */
export type Standing =
  | "working"
  /** Leaving, or drained on request. */
  | "draining"
  /** Heartbeating, but its workers have stalled or it has lost the hub. */
  | "ailing"
  /** Evicted, and not yet allowed back. */
  | "barred"
  /** Another running process has the same id. */
  | "duplicate"
  | "silent"
  /** Revoked, but it may still be writing. */
  | "fencing"
  /** The shard can no longer write. */
  | "gone";

/** One lease, judged. */
export type Shard = {
  readonly leaseId: string;
  readonly id: string;
  readonly record: LeaseRecord;
  readonly standing: Standing;
  readonly heardAtMs: number;
  /** When it becomes `gone`, once it is revoked. */
  readonly fencedAtMs: number;
};

export function assessShards(plan: Plan, observation: Observation, policy: Policy): Map<string, Shard> {
  const shards = new Map<string, Shard>();
  for (const [leaseId, { record, heardAtMs }] of observation.leases) {
    const fencedAtMs = heardAtMs + fenceMs({ ...policy, leaseTtlMs: record.ttlMs });
    const shard = { leaseId, id: record.shardId, record, heardAtMs, fencedAtMs };
    shards.set(leaseId, { ...shard, standing: standingOf(shard, plan, observation.nowMs, policy) });
  }
  markDuplicates(shards, plan);
  return shards;
}

function standingOf(shard: Omit<Shard, "standing">, plan: Plan, nowMs: number, policy: Policy): Standing {
  const { record } = shard;
  if (record.state === "left") return "gone";
  if (record.state === "revoked") return nowMs >= shard.fencedAtMs ? "gone" : "fencing";
  if (nowMs - shard.heardAtMs > silenceMs({ ...policy, leaseTtlMs: record.ttlMs })) return "silent";
  if (plan.evictions[record.incarnation]?.barred) return "barred";
  if (Math.max(record.report.stalledMs, record.report.hubAgeMs) > policy.stuckAfterMs / 2) return "ailing";
  if (record.report.hubWrites === false) return "ailing";
  return record.state === "leaving" || plan.drained.includes(shard.id) ? "draining" : "working";
}

/** Of working leases with one shard id, the one that has clusters keeps the name, else the first seen. */
function markDuplicates(shards: Map<string, Shard>, plan: Plan): void {
  const holders = new Map<string, Shard>();
  const owns = ({ leaseId }: Shard): boolean =>
    Object.values(plan.assignments).some(({ owner }) => owner === leaseId);
  for (const shard of shards.values()) {
    if (shard.standing !== "working") continue;
    const rival = holders.get(shard.id);
    const [holder, duplicate] = rival && (owns(rival) || !owns(shard)) ? [rival, shard] : [shard, rival];
    holders.set(shard.id, holder);
    if (duplicate) shards.set(duplicate.leaseId, { ...duplicate, standing: "duplicate" });
  }
}

/** Whether its lease can still be renewed. */
export function isLive({ standing }: Shard): boolean {
  return standing !== "fencing" && standing !== "gone";
}

export function isWarm(report: ClusterReport | undefined): boolean {
  return report?.cache === "fresh" || report?.cache === "stale";
}

export function weightOf(
  apps: number,
  report: ClusterReport | undefined,
  size: Size | undefined = reportedSize(report),
): number {
  return clusterWeight(apps, report?.objects ?? 0, size?.bulkBytes);
}

export function roomOf({ record: { report } }: Shard): number {
  return report.roomBytes ?? ASSUMED_ROOM_SHARE * (report.memoryBudgetBytes ?? Infinity);
}
