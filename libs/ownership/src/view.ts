import type {
  Assignment,
  ClusterView,
  FleetView,
  Move,
  MoveView,
  Plan,
  ShardState,
  ShardView,
} from "@flotilla/proto";
import { isSetAside } from "./decide/quarantine.ts";
import { assessShards, isLive, type Shard, type Standing, weightOf } from "./decide/shards.ts";
import { firstPlan, type Policy, type WantedCluster } from "./decide/types.ts";
import type { FleetSnapshot } from "./leader/coordinator.ts";
import { NO_SIZE, needOf, reportedSize } from "./placement/size.ts";

/** What was measured of a shard over time, which no single report holds. */
export type ShardTrend = Pick<ShardView, "throughputPerSecond" | "queueDepthHistory">;
export type Trends = { readonly stepMs: number; of(shardId: string): ShardTrend };

/** The fleet as people see it: one entry for each shard id, whatever leases it has been through. */
export function describeFleet(snapshot: FleetSnapshot, policy: Policy, trends: Trends): FleetView {
  const { seen, leader, problem } = snapshot;
  const plan = snapshot.plan ?? firstPlan(1);
  const shards = assessShards(plan, seen, policy);
  const clusters = [...seen.clusters]
    .map(([server, cluster]) => describeCluster(server, cluster, plan, shards, seen.nowMs))
    .sort((a, b) => (a.name < b.name ? -1 : 1));
  const owned = new Map<string | undefined, ClusterView[]>();
  for (const cluster of clusters) {
    const list = owned.get(cluster.shard) ?? [];
    list.push(cluster);
    owned.set(cluster.shard, list);
  }
  return {
    at: new Date(seen.wallMs).toISOString(),
    leader,
    generation: snapshot.plan?.generation,
    problem,
    historyStepMs: trends.stepMs,
    shards: representatives(shards).map((shard) => ({
      ...describeShard(shard, owned.get(shard.id) ?? [], plan, shards),
      heartbeatAgeMs: Math.round(seen.nowMs - shard.heardAtMs),
      ...trends.of(shard.id),
    })),
    clusters,
    moves: plan.moves.map(describeMove),
  };
}

const SAYS_LESS: Partial<Record<Standing, number>> = { duplicate: -1, silent: -2, fencing: -3, gone: -4 };

/** For each shard id, the lease that says most about it now. */
function representatives(shards: ReadonlyMap<string, Shard>): Shard[] {
  const order = ({ standing }: Shard): number => SAYS_LESS[standing] ?? 0;
  const best = new Map<string, Shard>();
  for (const shard of shards.values()) {
    const rival = best.get(shard.id);
    if (shard.record.state !== "left" && (!rival || order(shard) >= order(rival))) best.set(shard.id, shard);
  }
  return [...best.values()].sort((a, b) => a.id.localeCompare(b.id, "en", { numeric: true }));
}

function describeShard(
  shard: Shard,
  clusters: readonly ClusterView[],
  plan: Plan,
  shards: ReadonlyMap<string, Shard>,
): Omit<ShardView, keyof ShardTrend | "heartbeatAgeMs"> {
  const { report } = shard.record;
  // A cluster that is only being warmed has keys queued, but they are not this shard's work yet.
  const served = Object.values(report.clusters).filter(({ epoch }) => epoch !== undefined);
  const sizes = Object.values(report.clusters).map((cluster) => reportedSize(cluster) ?? NO_SIZE);
  const doubled = [...shards.values()].some(
    ({ id, standing }) => id === shard.id && standing === "duplicate",
  );
  const [state, reason] = stateOf(shard, plan, clusters.length);
  return {
    id: shard.id,
    state: doubled && state === "active" ? "duplicate" : state,
    reason:
      reason ?? (doubled ? "two processes have this id, and only the first is given clusters" : undefined),
    queueDepth: served.reduce((sum, { queueDepth }) => sum + queueDepth, 0),
    oldestReadyMs: Math.round(served.reduce((most, { oldestReadyMs }) => Math.max(most, oldestReadyMs), 0)),
    completed: report.completed,
    weight: clusters.reduce((sum, { weight }) => sum + weight, 0),
    memoryBytes: report.memoryBytes,
    memoryBudgetBytes: report.memoryBudgetBytes,
    needBytes: report.roomBytes === undefined ? undefined : needOf(sizes),
    roomBytes: report.roomBytes,
    clusters: clusters.map(({ name }) => name),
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

function describeCluster(
  server: string,
  { name, apps }: WantedCluster,
  plan: Plan,
  shards: ReadonlyMap<string, Shard>,
  nowMs: number,
): ClusterView {
  const assignment = plan.assignments[server] ?? { epoch: 0 };
  const holder = shards.get(assignment.owner ?? "");
  const owner = holder && isLive(holder) ? holder : undefined;
  const report = owner?.record.report.clusters[server];
  const reportAgeMs = Math.round(nowMs - (owner?.heardAtMs ?? nowMs));
  const next = shards.get(assignment.next ?? "");
  return {
    name,
    server,
    ...clusterState(server, assignment, owner, plan),
    shard: owner?.id,
    movingTo: next?.id,
    epoch: assignment.epoch,
    cache: report?.cache,
    // A frozen shard's last report must not keep its clusters looking fresh.
    cacheAgeMs: report?.cacheAgeMs === undefined ? undefined : report.cacheAgeMs + reportAgeMs,
    apps,
    objects: report?.objects ?? 0,
    bytes: report?.bytes,
    workBytes: report?.workBytes,
    queueDepth: report?.queueDepth ?? 0,
    weight: weightOf(apps, report),
  };
}

function clusterState(
  server: string,
  assignment: Assignment,
  owner: Shard | undefined,
  plan: Plan,
): Pick<ClusterView, "state" | "reason"> {
  const why = assignment.detail ?? assignment.reason;
  if (isSetAside(assignment)) return { state: "quarantined", reason: assignment.quarantine?.detail };
  if (assignment.next) return { state: "moving", reason: why };
  if (!owner) {
    const waiting = plan.recovering
      ? "waiting out the leases of a lost store"
      : "no working shard can take it";
    return { state: "unassigned", reason: why ? `${why}; ${waiting}` : waiting };
  }
  if (assignment.quarantine) return { state: "owned", reason: "on trial after quarantine" };
  const { reach, clusters } = owner.record.report;
  const unreachable = reach[server] === false ? `${owner.id} cannot reach it` : undefined;
  return { state: "owned", reason: clusters[server]?.message ?? unreachable };
}

function describeMove({ atMs, cluster, from, to, reason, detail }: Move): MoveView {
  return { at: new Date(atMs).toISOString(), cluster, from, to, reason, detail };
}
