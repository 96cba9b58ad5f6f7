import {
  CLUSTER_STATES,
  type ClusterView,
  type FleetView,
  MOVE_REASONS,
  type Move,
  partNameOf,
  SHARD_STATES,
  type ShardView,
} from "@flotilla/proto";
import { Counter, Gauge, type Registry } from "@flotilla/runtime";

type Sample = readonly [labels: Record<string, string>, value: number | undefined];
type Reading = { readonly help: string; readonly labels: readonly string[]; read(view: FleetView): Sample[] };

function perShard(help: string, read: (shard: ShardView) => number | undefined): Reading {
  return {
    help,
    labels: ["shard"],
    read: ({ shards }) => shards.map((shard) => [{ shard: shard.id }, read(shard)]),
  };
}

/** A figure of a shard's report. It has no series once that has expired: 0 would pass for an idle shard. */
function reported(help: string, read: (shard: ShardView) => number | undefined): Reading {
  return perShard(help, (shard) => (shard.expired ? undefined : read(shard)));
}

function perCluster(help: string, read: (cluster: ClusterView) => number | undefined): Reading {
  return {
    help,
    labels: ["cluster", "server"],
    read: ({ clusters }) =>
      clusters.map((cluster) => [{ cluster: cluster.name, server: cluster.server }, read(cluster)]),
  };
}

const GAUGES: Readonly<Record<string, Reading>> = {
  flotilla_shard_queue_depth: reported("Applications ready and waiting for a worker.", (s) => s.queueDepth),
  flotilla_shard_oldest_ready_seconds: reported(
    "The wait of the oldest ready item.",
    (s) => s.oldestReadyMs / 1000,
  ),
  flotilla_shard_throughput_per_second: reported(
    "Reconciles a second, over 10s.",
    (s) => s.throughputPerSecond,
  ),
  flotilla_shard_heartbeat_age_seconds: perShard(
    "Time since the last heartbeat.",
    (s) => s.heartbeatAgeMs / 1000,
  ),
  flotilla_shard_memory_bytes: reported("Resident memory.", (s) => s.memoryBytes),
  flotilla_shard_memory_budget_bytes: reported("The memory budget.", (s) => s.memoryBudgetBytes),
  flotilla_shard_need_bytes: reported("The memory that its clusters want.", (s) => s.needBytes),
  flotilla_shard_room_bytes: reported(
    "The part of the budget that is left for clusters.",
    (s) => s.roomBytes,
  ),
  flotilla_shard_clusters: perShard("Clusters served.", (s) => s.clusters.length),
  flotilla_shard_weight: perShard("The weight of the clusters served.", (s) => s.weight),
  flotilla_shard_state: {
    help: "1 for the state that the shard is in, and 0 for the others.",
    labels: ["shard", "state"],
    read: ({ shards }) =>
      shards.flatMap((shard) =>
        SHARD_STATES.map((state): Sample => [{ shard: shard.id, state }, Number(shard.state === state)]),
      ),
  },
  flotilla_clusters: {
    help: "Clusters, by state.",
    labels: ["state"],
    read: ({ clusters }) =>
      CLUSTER_STATES.map((state) => [{ state }, clusters.filter((c) => c.state === state).length]),
  },
  flotilla_cluster_owner: {
    help: "Always 1. `shard` is empty for a cluster, or any part of it, that no shard serves.",
    labels: ["cluster", "server", "shard", "state", "cache"],
    read: ({ clusters }) =>
      clusters.map(({ name, server, shard = "", state, cache = "", parts }) => [
        { cluster: name, server, shard: parts?.some((part) => !part.shard) ? "" : shard, state, cache },
        1,
      ]),
  },
  flotilla_cluster_parts: perCluster(
    "How many parts it is served in. 1 unless it is split.",
    (c) => c.parts?.length ?? 1,
  ),
  flotilla_cluster_part_apps: {
    help: "The apps in each part of a split cluster. `shard` is empty for a part that no shard serves.",
    labels: ["cluster", "server", "part", "shard", "state", "cache"],
    read: ({ clusters }) =>
      clusters.flatMap(({ name, server, parts = [] }) =>
        parts.map(
          ({ id, shard = "", state, cache = "", apps }): Sample => [
            { cluster: name, server, part: partNameOf(id) ?? "", shard, state, cache },
            apps,
          ],
        ),
      ),
  },
  flotilla_cluster_contact_age_seconds: perCluster(
    "Time since the cluster's owner last heard from it.",
    (c) => c.cacheAgeMs && c.cacheAgeMs / 1000,
  ),
  flotilla_cluster_reachable: perCluster("1 if it answered its owner's latest probe, and 0 if not.", (c) =>
    c.reachable === undefined ? undefined : Number(c.reachable),
  ),
  flotilla_cluster_bytes: perCluster("The memory that the cluster wants at rest.", (c) => c.bytes),
};

export type FleetReadings = { view(): FleetView; leading(): boolean };

/** Exports the fleet view, in which a dead shard keeps its state and age. Returns the function that counts a move. */
export function registerFleetMetrics(registry: Registry, fleet: FleetReadings): (move: Move) => void {
  const registers = [registry];
  for (const [name, { help, labels, read }] of Object.entries(GAUGES)) {
    const collect = (): void => {
      gauge.reset();
      for (const [values, value] of read(fleet.view())) if (value !== undefined) gauge.set(values, value);
    };
    const gauge: Gauge = new Gauge({ name, help, labelNames: labels, registers, collect });
  }
  const leader: Gauge = new Gauge({
    name: "flotilla_coordinator_leader",
    help: "1 on the coordinator that leads.",
    registers,
    collect: () => leader.set(Number(fleet.leading())),
  });
  const moves = new Counter({
    name: "flotilla_cluster_moves_total",
    help: "Changes of owner decided by this coordinator, by reason.",
    labelNames: ["reason"],
    registers,
  });
  for (const reason of MOVE_REASONS) moves.inc({ reason }, 0);
  return ({ reason }) => moves.inc({ reason });
}
