import {
  apiAcceptedSchema,
  apiClusterDetailSchema,
  apiClusterPageSchema,
  apiClusterQuerySchema,
  fleetViewSchema,
} from "@flotilla/proto";
import { toManageFleet, toViewFleet } from "../access/permissions.ts";
import { ApiFailure } from "../errors.ts";
import { contains, equals, pageOf } from "../views/page.ts";
import { type Call, type Route, route } from "./route.ts";

function command(
  id: string,
  path: string,
  summary: string,
  perform: (call: Call<unknown>) => Promise<string>,
): Route {
  return route({
    id,
    method: "POST",
    path,
    summary,
    output: apiAcceptedSchema,
    needs: (_, namespace) => toManageFleet(namespace),
    handle: async (call) => ({ message: await perform(call) }),
  });
}

export const fleetRoutes: readonly Route[] = [
  route({
    id: "getFleet",
    method: "GET",
    path: "/fleet",
    summary: "Shards, their clusters and the latest moves",
    output: fleetViewSchema,
    needs: (_, namespace) => toViewFleet(namespace),
    handle: async ({ sources }) => sources.fleet.view(),
  }),
  route({
    id: "listClusters",
    method: "GET",
    path: "/clusters",
    summary: "Clusters with their owners",
    input: apiClusterQuerySchema,
    output: apiClusterPageSchema,
    needs: (_, namespace) => toViewFleet(namespace),
    async handle({ sources, input }) {
      const clusters = sources.fleet
        .view()
        .clusters.filter((cluster) =>
          (cluster.parts ?? [cluster]).some(({ shard }) => equals(input.shard, shard)),
        )
        .filter(({ state }) => equals(input.state, state))
        .filter(({ name, server }) => contains(input.search, name) || contains(input.search, server));
      return pageOf(clusters, ({ name, server }) => `${name} ${server}`, input);
    },
  }),
  route({
    id: "getCluster",
    method: "GET",
    path: "/clusters/:name",
    summary: "One cluster, by name or server, with its registration",
    output: apiClusterDetailSchema,
    needs: (_, namespace) => toViewFleet(namespace),
    async handle({ sources, params }) {
      const problem = sources.apps.problem();
      if (problem) throw new ApiFailure("unavailable", problem);
      const { clusters } = sources.fleet.view();
      const byServer = clusters.filter(({ server }) => server === params.name);
      const found = byServer.length > 0 ? byServer : clusters.filter(({ name }) => name === params.name);
      if (found.length > 1) {
        const servers = found.map(({ server }) => server).join(", ");
        throw new ApiFailure("conflict", `several clusters are named "${params.name}": ${servers}`);
      }
      const [view] = found;
      const registered = view && sources.hub.clusters.clusters.get(view.server);
      if (!view || !registered)
        throw new ApiFailure("not-found", `no cluster "${params.name}" is in the fleet`);
      const { secretName: secret, namespaces, project, labels } = registered;
      return { ...view, secret, namespaces: [...namespaces], project, labels };
    },
  }),
  command(
    "drainShard",
    "/fleet/shards/:id/drain",
    "Move a shard's clusters to the others",
    async ({ sources, params, signal }) => {
      await sources.fleet.drain(params.id, signal);
      const shard = sources.fleet.view().shards.find(({ id }) => id === params.id);
      return shard?.expired
        ? `${params.id} is ${shard.state}; it will be given no clusters if it returns`
        : `${params.id} is draining`;
    },
  ),
  command(
    "undrainShard",
    "/fleet/shards/:id/undrain",
    "Let a drained shard take clusters again",
    async ({ sources, params, signal }) => {
      await sources.fleet.undrain(params.id, signal);
      const shard = sources.fleet.view().shards.find(({ id }) => id === params.id);
      return shard && !shard.expired
        ? `${params.id} takes clusters again`
        : `${params.id} is ${shard?.state ?? "gone"}; it will take clusters again if it returns`;
    },
  ),
  command(
    "retryCluster",
    "/clusters/:name/retry",
    "Try a quarantined cluster again now",
    async ({ sources, params, signal }) => {
      await sources.fleet.retryCluster(params.name, signal);
      return `${params.name} will be tried again`;
    },
  ),
];
