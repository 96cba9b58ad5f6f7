import {
  type Assignment,
  type ClusterView,
  type FleetView,
  idsOfCuts,
  isPartId,
  type Move,
  type MoveView,
  type PartView,
  type Plan,
  type ShardState,
  type ShardView,
} from "@flotilla/proto";
import { drainRefusal } from "./decide/commands.ts";
import { isSetAside } from "./decide/quarantine.ts";
import { type Shard, type Standing, weightOf } from "./decide/shards.ts";
import { firstPlan, type Policy, type WantedCluster } from "./decide/types.ts";
import { shareOf } from "./decide/wanted.ts";
import { type DatedShard, dateShards } from "./expiry.ts";
import type { FleetSnapshot } from "./leader/coordinator.ts";
import { joinParts, servingIds } from "./parts-view.ts";
import { NO_SIZE, needOf, reportedSize } from "./placement/size.ts";

/** What was measured of a shard over time, which no single report holds. */
export type ShardTrend = Pick<ShardView, "throughputPerSecond" | "queueDepthHistory">;
export type Trends = { readonly stepMs: number; of(shardId: string): ShardTrend };

type Shards = ReadonlyMap<string, DatedShard>;

/** A cluster, or a part of one. */
type Served = Pick<ClusterView, "name" | "weight">;

/** Why a cluster that has no serving shard is not given to one. */
type Vacancy = { readonly cause: string; readonly remedy?: string };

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
  const owned = new Map<string | undefined, Served[]>();
  for (const cluster of clusters) {
    for (const { shard, weight } of cluster.parts ?? [cluster]) {
      const list = owned.get(shard) ?? [];
      list.push({ name: cluster.name, weight });
      owned.set(shard, list);
    }
  }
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

const SAYS_LESS: Partial<Record<Standing, number>> = { duplicate: -1, silent: -2, fencing: -3, gone: -4 };

/** For each shard id, the lease that says most about it now. */
function representatives(shards: Shards): DatedShard[] {
  const order = ({ standing }: Shard): number => SAYS_LESS[standing] ?? 0;
  const best = new Map<string, DatedShard>();
  for (const shard of shards.values()) {
    const rival = best.get(shard.id);
    const saysMore = !rival || (order(shard) - order(rival) || rival.ageMs - shard.ageMs) >= 0;
    if (shard.record.state !== "left" && saysMore) best.set(shard.id, shard);
  }
  return [...best.values()].sort((a, b) => a.id.localeCompare(b.id, "en", { numeric: true }));
}

/** The figures that hold only for as long as a shard keeps reporting them. */
type Figures = Pick<
  ShardView,
  "queueDepth" | "oldestReadyMs" | "memoryBytes" | "memoryBudgetBytes" | "needBytes" | "roomBytes"
>;

const EXPIRED_FIGURES = {
  expired: true,
  queueDepth: 0,
  oldestReadyMs: 0,
  throughputPerSecond: 0,
  memoryBytes: 0,
} satisfies Figures & Partial<ShardView>;

function currentFigures({ record: { report } }: Shard): Figures {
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

function describeShard(
  shard: DatedShard,
  clusters: readonly Served[],
  plan: Plan,
  shards: Shards,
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

function describeCluster(
  server: string,
  cluster: WantedCluster,
  [first = server, ...others]: readonly string[],
  plan: Plan,
  shards: Shards,
  vacancy: Vacancy,
): ClusterView {
  const { name, apps } = cluster;
  const wanted = idsOfCuts(server, plan.splits?.[server]);
  const describe = (id: string): Omit<PartView, "id"> => {
    const view = describeAssignment(id, shareOf(cluster, id).apps, plan, shards, vacancy);
    if (wanted.includes(id) || view.state !== "owned") return view;
    return { ...view, state: "moving", reason: wanted.length > 1 ? "split" : "join" };
  };
  if (first === server) return { name, server, ...describe(server) };
  const part = (id: string): PartView => ({ id, ...describe(id) });
  return { name, server, apps, ...joinParts([part(first), ...others.map(part)]) };
}

function describeAssignment(
  server: string,
  apps: number,
  plan: Plan,
  shards: Shards,
  vacancy: Vacancy,
): Omit<PartView, "id"> {
  const assignment = plan.assignments[server] ?? { epoch: 0 };
  const holder = shards.get(assignment.owner ?? "");
  const owner = holder?.mayServe ? holder : undefined;
  const current = holder?.isCurrent ? holder.record.report : undefined;
  const report = current?.clusters[server];
  const contactAgeMs = holder?.record.report.clusters[server]?.cacheAgeMs;
  const next = shards.get(assignment.next ?? "");
  const successor = next?.mayServe ? next : undefined;
  return {
    ...clusterState(server, assignment, holder, successor, vacancy),
    shard: owner?.id,
    lastShard: owner ? undefined : assignment.lastShard,
    movingTo: successor?.id,
    epoch: assignment.epoch,
    cache: report?.cache,
    reachable: current?.reach[server],
    // An age stays true after the rest of a report has expired, as long as it goes on growing.
    cacheAgeMs: holder && contactAgeMs !== undefined ? contactAgeMs + holder.ageMs : undefined,
    apps,
    objects: report?.objects ?? 0,
    bytes: report?.bytes,
    workBytes: report?.workBytes,
    queueDepth: report?.queueDepth ?? 0,
    weight: weightOf(apps, report),
  };
}

/** A reason names no age, because it is copied into the status of each of the cluster's apps. */
function clusterState(
  server: string,
  assignment: Assignment,
  holder: DatedShard | undefined,
  successor: DatedShard | undefined,
  { cause, remedy }: Vacancy,
): Pick<ClusterView, "state" | "reason" | "remedy"> {
  const why = assignment.detail ?? assignment.reason;
  if (isSetAside(assignment)) return { state: "quarantined", reason: assignment.quarantine?.detail };
  if (successor) return { state: "moving", reason: why };
  const silence = holder?.standing === "silent" ? `its shard ${holder.id} is silent` : undefined;
  if (!holder?.mayServe) {
    return { state: "unassigned", reason: [silence ?? why, cause].filter(Boolean).join("; "), remedy };
  }
  if (silence) return { state: "owned", reason: silence };
  if (assignment.quarantine) return { state: "owned", reason: "on trial after quarantine" };
  const { reach, clusters } = holder.record.report;
  const unreachable = reach[server] === false ? `${holder.id} cannot reach it` : undefined;
  const ailing = holder.standing === "ailing" ? `its shard ${holder.id} is ailing` : undefined;
  return { state: "owned", reason: clusters[server]?.message ?? unreachable ?? ailing };
}

function vacancyOf({ seen, leader }: FleetSnapshot, plan: Plan, shards: Shards): Vacancy {
  if (seen.readableSinceMs >= seen.nowMs) {
    return { cause: "the fleet's store in NATS cannot be read", remedy: "restore NATS, or the way to it" };
  }
  if (plan.recovering) return { cause: "waiting out the leases of a lost store" };
  const all = [...shards.values()];
  if (all.some(({ standing }) => standing === "working")) {
    return leader
      ? { cause: "it is about to be given to a working shard" }
      : { cause: "no coordinator leads yet, so it cannot be given to a working shard" };
  }
  const idle = all.find(({ standing, record }) => standing === "draining" && record.state === "live");
  const remedy = idle ? `undrain ${idle.id}, or start another shard` : "start a shard";
  return { cause: "no working shard can take it", remedy };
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
