import { type FleetView, groupBy, isPartId, type Move, type MoveView } from "@flotilla/proto";
import { describeCluster, vacancyOf } from "./cluster-view.ts";
import { firstPlan, type Policy } from "./decide/types.ts";
import { dateShards } from "./expiry.ts";
import type { FleetSnapshot } from "./leader/coordinator.ts";
import { servingIds } from "./parts-view.ts";
import {
  currentFigures,
  describeShard,
  EXPIRED_FIGURES,
  representatives,
  type ShardTrend,
} from "./shard-view.ts";

export type { ShardTrend } from "./shard-view.ts";
export type Trends = { readonly stepMs: number; of(shardId: string): ShardTrend };

/**
 * The fleet as people see it: one entry for each shard id, whatever leases it has been through. The API, the
 * dashboard, the CLI and the metrics all show this view, so a report that has expired here is shown nowhere.
 */
export function describeFleet(snapshot: FleetSnapshot, policy: Policy, trends: Trends): FleetView {
  const { seen, leader, problem } = snapshot;
  const plan = snapshot.plan ?? firstPlan(1);
  const shards = dateShards(plan, seen, policy);
  const vacancy = vacancyOf(snapshot, plan, shards);
  const idsOf = servingIds(plan);
  const clusters = [...seen.clusters]
    .map(([server, cluster]) => describeCluster(server, cluster, idsOf(server), plan, shards, vacancy))
    .sort((a, b) => (a.name < b.name ? -1 : 1));
  const served = clusters.flatMap((cluster) =>
    (cluster.parts ?? [cluster]).map(({ shard, weight }) => ({ name: cluster.name, shard, weight })),
  );
  const owned = groupBy(served, ({ shard }) => shard);
  const shown = representatives(shards);
  const drainedAndGone = plan.drained.filter((shardId) => !shown.some(({ id }) => id === shardId));
  return {
    at: new Date(seen.wallMs).toISOString(),
    leader,
    generation: snapshot.plan?.generation,
    problem,
    historyStepMs: trends.stepMs,
    shards: shown.map((shard) => ({
      ...describeShard(shard, owned.get(shard.id) ?? [], plan, shards),
      ...trends.of(shard.id),
      ...(shard.isCurrent ? currentFigures(shard) : EXPIRED_FIGURES),
    })),
    drainedAndGone: drainedAndGone.length > 0 ? drainedAndGone : undefined,
    clusters,
    moves: plan.moves.map(describeMove),
  };
}

function describeMove({ atMs, server, cluster, from, to, reason, detail }: Move): MoveView {
  return {
    at: new Date(atMs).toISOString(),
    cluster,
    part: isPartId(server) ? server : undefined,
    from,
    to,
    reason,
    detail,
  };
}
