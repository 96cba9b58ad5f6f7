import type { ClusterView, Plan, ShardState, ShardView } from "@flotilla/proto";
import { drainRefusal } from "./decide/commands.ts";
import type { Shard, Standing } from "./decide/shards.ts";
import type { DatedShard, DatedShards } from "./expiry.ts";
import { NO_SIZE, needOf, reportedSize } from "./placement/size.ts";

/** What was measured of a shard over time, which no single report holds. */
export type ShardTrend = Pick<ShardView, "throughputPerSecond" | "queueDepthHistory">;

/** A cluster, or a part of one. */
type Served = Pick<ClusterView, "name" | "weight">;

const RELEVANCE: Partial<Record<Standing, number>> = { duplicate: -1, silent: -2, fencing: -3, gone: -4 };

/** One lease for each shard id: the one in the best standing, and of those the most recently renewed. */
export function representatives(shards: DatedShards): DatedShard[] {
  const order = ({ standing }: Shard): number => RELEVANCE[standing] ?? 0;
  const best = new Map<string, DatedShard>();
  for (const shard of shards.values()) {
    const rival = best.get(shard.id);
    const isBetter = !rival || (order(shard) - order(rival) || rival.ageMs - shard.ageMs) >= 0;
    if (shard.record.state !== "left" && isBetter) best.set(shard.id, shard);
  }
  return [...best.values()].sort((a, b) => a.id.localeCompare(b.id, "en", { numeric: true }));
}

/** The figures that hold only for as long as a shard keeps reporting them. */
type Figures = Pick<
  ShardView,
  "queueDepth" | "oldestReadyMs" | "memoryBytes" | "memoryBudgetBytes" | "needBytes" | "roomBytes"
>;

export const EXPIRED_FIGURES = {
  expired: true,
  queueDepth: 0,
  oldestReadyMs: 0,
  throughputPerSecond: 0,
  memoryBytes: 0,
} satisfies Figures & Partial<ShardView>;

export function currentFigures({ record: { report } }: Shard): Figures {
  // A cluster that is only being warmed has keys queued, but they are not this shard's work yet.
  const served = Object.entries(report.clusters).filter(([, { epoch }]) => epoch !== undefined);
  // The apps of an unreachable cluster wait for that cluster, and say nothing about the shard's speed.
  const waitsMs = served.map(([server, { oldestReadyMs }]) =>
    report.reach[server] === false ? 0 : oldestReadyMs,
  );
  const sizes = Object.values(report.clusters).map((cluster) => reportedSize(cluster) ?? NO_SIZE);
  return {
    queueDepth: served.reduce((sum, [, { queueDepth }]) => sum + queueDepth, 0),
    oldestReadyMs: Math.round(Math.max(0, ...waitsMs)),
    memoryBytes: report.memoryBytes,
    memoryBudgetBytes: report.memoryBudgetBytes,
    needBytes: report.roomBytes === undefined ? undefined : needOf(sizes),
    roomBytes: report.roomBytes,
  };
}

export function describeShard(
  shard: DatedShard,
  clusters: readonly Served[],
  plan: Plan,
  shards: DatedShards,
): Omit<ShardView, keyof ShardTrend | keyof Figures> {
  const doubled = [...shards.values()].some(
    ({ id, standing }) => id === shard.id && standing === "duplicate",
  );
  const [state, reason] = stateOf(shard, plan, clusters.length);
  const drained = plan.drained.includes(shard.id);
  return {
    id: shard.id,
    state: doubled && state === "active" ? "duplicate" : state,
    reason:
      reason ?? (doubled ? "two processes have this id, and only the first is given clusters" : undefined),
    drained: drained || undefined,
    drainRefusal: drained ? undefined : drainRefusal(shard.id, shards.values()),
    heartbeatAgeMs: shard.ageMs,
    completed: shard.record.report.completed,
    weight: clusters.reduce((sum, { weight }) => sum + weight, 0),
    clusters: [...new Set(clusters.map(({ name }) => name))],
  };
}

function stateOf({ standing, record }: Shard, plan: Plan, clusters: number): [ShardState, string?] {
  const eviction = plan.evictions[record.incarnation];
  const { stalledMs, hubAgeMs, hubWrites, heldBecause } = record.report;
  switch (standing) {
    case "working":
    case "duplicate":
      return heldBecause ? ["held", heldBecause] : ["active"];
    case "draining":
      return [
        clusters > 0 ? "draining" : "drained",
        record.state === "leaving" ? "shutting down" : "on request",
      ];
    case "ailing":
      if (hubWrites === false) return ["ailing", "the hub does not answer its writes"];
      return stalledMs > hubAgeMs
        ? ["ailing", `it has finished no work for ${Math.round(stalledMs / 1000)}s`]
        : ["ailing", `it has not reached the hub for ${Math.round(hubAgeMs / 1000)}s`];
    case "silent":
      return ["silent", "its heartbeats have stopped"];
    case "barred":
    case "fencing":
    case "gone":
      return [eviction?.barred ? "stuck" : "lost", eviction?.detail ?? "its lease was revoked"];
  }
}
