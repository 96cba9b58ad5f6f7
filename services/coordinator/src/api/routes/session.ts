import { apiSessionSchema } from "@flotilla/proto";
import { onApps, toManageFleet, toViewFleet } from "../access/permissions.ts";
import { type Route, route } from "./route.ts";

export const sessionRoute: Route = route({
  id: "getSession",
  method: "GET",
  path: "/session",
  summary: "Who the caller is, and what it may do",
  output: apiSessionSchema,
  needs: "checked-inside",
  async handle({ caller, sources: { namespace } }) {
    const [viewFleet, manageFleet, viewApps, manageApps] = await Promise.all([
      caller.can(toViewFleet(namespace)),
      caller.can(toManageFleet(namespace)),
      caller.can(onApps("list", namespace)),
      caller.can(onApps("patch", namespace)),
    ]);
    return {
      authentication: caller.user === undefined ? ("none" as const) : ("token" as const),
      user: caller.user,
      namespace,
      can: { viewFleet, manageFleet, viewApps, manageApps },
    };
  },
});
