import { apiEventsQuerySchema, objectEventsSchema } from "@flotilla/proto";
import { onApps } from "../access/permissions.ts";
import { ApiFailure } from "../errors.ts";
import { readTree } from "../views/stored.ts";
import { findApp } from "./find-app.ts";
import { type Route, route } from "./route.ts";

export const eventsRoute: Route = route({
  id: "getEvents",
  method: "GET",
  path: "/apps/:namespace/:name/events",
  summary: "The recent Kubernetes Events of one object in an app's tree",
  input: apiEventsQuerySchema,
  output: objectEventsSchema,
  needs: ({ namespace, name }) => onApps("get", namespace, name),
  async handle(call) {
    const { sources, input, signal } = call;
    const app = await findApp(call);
    // The right to read an app gives no right to the rest of its cluster.
    const { nodes = [] } = await readTree(sources, app, signal);
    const node = nodes.find(({ uid }) => uid === input.uid);
    const server = sources.clusterOf(app)?.server;
    if (!node || !server) throw new ApiFailure("not-found", `${app.metadata.name} has no such object`);
    return sources.events(server, { namespace: node.namespace ?? "", uid: input.uid }, signal);
  },
});
