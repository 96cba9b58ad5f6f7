import { type ApiCluster, shardsOf } from "@flotilla/proto";
import type { Column } from "../output/table.ts";

export const CLUSTER_COLUMNS: readonly Column<ApiCluster>[] = [
  { header: "CLUSTER", value: (cluster) => cluster.name },
  { header: "STATE", value: (cluster) => cluster.state },
  {
    header: "SHARD",
    value: (cluster) => {
      const shards = shardsOf(cluster).join() || undefined;
      return cluster.movingTo ? `${shards ?? cluster.lastShard ?? ""}->${cluster.movingTo}` : shards;
    },
  },
  { header: "CACHE", value: (cluster) => cluster.cache },
  { header: "APPS", value: (cluster) => cluster.apps },
  { header: "OBJECTS", value: ({ cache, objects }) => cache && objects },
  { header: "QUEUE", value: ({ cache, queueDepth }) => cache && queueDepth, wide: true },
  { header: "WEIGHT", value: (cluster) => Math.round(cluster.weight), wide: true },
  { header: "SERVER", value: (cluster) => cluster.server },
  { header: "REASON", value: (cluster) => cluster.reason, optional: true },
  { header: "REMEDY", value: (cluster) => cluster.remedy, optional: true },
];
