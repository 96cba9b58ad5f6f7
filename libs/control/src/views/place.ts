import { type ApiBlocker, type Application, clusterViewFor, type FleetView } from "@flotilla/proto";
import type { Place } from "./surroundings.ts";

const places = new WeakMap<FleetView, ReadonlyMap<string, Place>>();

/** The place of the cluster with this server, or else with this name. In a split cluster it is that of `app`. */
export function placeIn(fleet: FleetView, serverOrName: string | undefined, app?: Application): Place {
  const { clusters, shards, problem } = fleet;
  const index =
    places.get(fleet) ??
    new Map(
      (["name", "server"] as const).flatMap((key) =>
        clusters.map((cluster) => {
          const owner = shards.find(({ id }) => id === cluster.shard);
          return [cluster[key], { cluster, owner, problem }] as const;
        }),
      ),
    );
  places.set(fleet, index);
  const place: Place = index.get(serverOrName ?? "") ?? { problem };
  if (!app || !place.cluster?.parts) return place;
  const cluster = clusterViewFor(place.cluster, app);
  return { cluster, owner: shards.find(({ id }) => id === cluster.shard), problem };
}

/** What keeps the fleet from serving an app's cluster. */
export function placeBlocker({ cluster, owner, problem }: Place): ApiBlocker | undefined {
  const because = (reason: string | undefined): string => (reason ? `: ${reason}` : "");
  const hint = cluster?.remedy ?? "run: flotilla fleet status";
  if (problem) return { code: "fleet", message: problem, hint };
  if (!cluster) {
    return {
      code: "no-cluster",
      message: "its destination is not a registered cluster",
      hint: "to see the registered ones, run: flotilla cluster list",
    };
  }
  if (cluster.state === "quarantined") {
    return {
      code: "quarantined",
      message: `cluster ${cluster.name} is quarantined${because(cluster.reason)}`,
      hint: `run: flotilla cluster retry ${cluster.name}`,
      attention: "cluster-unreachable",
    };
  }
  if (!owner)
    return {
      code: "no-owner",
      message: `no shard owns cluster ${cluster.name}${because(cluster.reason)}`,
      hint,
    };
  if (owner.state === "active" || owner.state === "draining") return undefined;
  return { code: "owner", message: `its shard ${owner.id} is ${owner.state}${because(owner.reason)}`, hint };
}
