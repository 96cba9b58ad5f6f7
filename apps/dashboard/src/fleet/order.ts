import { type ApiCluster, type ApiShard, shardsOf } from "@flotilla/proto";

/** Keeps the order within each of the two parts. */
export function troubledFirst<Item>(items: readonly Item[], isTroubled: (item: Item) => boolean): Item[] {
  return [...items.filter(isTroubled), ...items.filter((item) => !isTroubled(item))];
}

export function isUnwell({ state }: ApiShard): boolean {
  return state !== "active" && state !== "draining" && state !== "drained";
}

export function isUnserved({ state }: ApiCluster): boolean {
  return state === "quarantined" || state === "unassigned";
}

/** Whether the cluster's shard is running but cannot reach or read the cluster. */
export function isFailing({ reachable, cache }: ApiCluster): boolean {
  return reachable === false || cache === "stale" || cache === "failed";
}

export function orderShards(shards: readonly ApiShard[]): ApiShard[] {
  return troubledFirst(shards, isUnwell);
}

/** A shard's whole id finds its clusters alone, and not those of `shard-10` for `shard-1`. */
export function findClusters(clusters: readonly ApiCluster[], search: string): ApiCluster[] {
  const text = search.trim().toLowerCase();
  const owned = clusters.filter((cluster) => shardsOf(cluster).some((id) => id.toLowerCase() === text));
  const matches = (cluster: ApiCluster): boolean =>
    [cluster.name, cluster.server, ...shardsOf(cluster), cluster.state]
      .join(" ")
      .toLowerCase()
      .includes(text);
  const isTroubled = (cluster: ApiCluster): boolean => isUnserved(cluster) || isFailing(cluster);
  return troubledFirst(owned.length > 0 ? owned : clusters.filter(matches), isTroubled);
}
