import { idsOfCuts, type Plan, spanOfId } from "@flotilla/proto";
import { countBelow } from "../placement/cuts.ts";
import type { WantedCluster } from "./types.ts";

/** The assignments that need an owner, by id: each cluster whole, or else its parts. */
export function wantedAssignments(
  clusters: ReadonlyMap<string, WantedCluster>,
  splits: Plan["splits"] = {},
): ReadonlyMap<string, WantedCluster> {
  if (Object.keys(splits).length === 0) return clusters;
  const wanted = new Map<string, WantedCluster>();
  for (const [server, cluster] of clusters)
    for (const id of idsOfCuts(server, splits[server])) wanted.set(id, shareOf(cluster, id));
  return wanted;
}

/** The cluster, with only the apps that an assignment covers. */
export function shareOf(cluster: WantedCluster, id: string): WantedCluster {
  const { server, from, to } = spanOfId(id);
  if (server === id) return cluster;
  const positions = cluster.positions?.() ?? [];
  return { name: cluster.name, apps: countBelow(positions, to) - countBelow(positions, from) };
}
