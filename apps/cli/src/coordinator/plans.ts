import { type ApiDiff, type ApiPlan, apiAppPath } from "@flotilla/proto";
import type { AppName } from "../hub/names.ts";
import type { Coordinator } from "./client.ts";

function withQuery(path: string, parameters: readonly (readonly [string, string])[]): string {
  return parameters.length > 0 ? `${path}?${new URLSearchParams(parameters as [string, string][])}` : path;
}

function revisionParameters(revisions: readonly string[] = []): [string, string][] {
  return revisions.map((revision) => ["revision", revision]);
}

/** `revisions` has one for each source. Without it, the plan is for those that the app was last compared with. */
export function getSyncPlan(
  coordinator: Coordinator,
  app: AppName,
  revisions?: readonly string[],
): Promise<ApiPlan> {
  return coordinator.get(withQuery(apiAppPath(app, "plan"), revisionParameters(revisions)));
}

export function getDeletionPlan(coordinator: Coordinator, app: AppName): Promise<ApiPlan> {
  return coordinator.get(withQuery(apiAppPath(app, "plan"), [["action", "delete"]]));
}

export function getDiff(
  coordinator: Coordinator,
  app: AppName,
  revisions?: readonly string[],
): Promise<ApiDiff> {
  return coordinator.all(withQuery(apiAppPath(app, "diff"), revisionParameters(revisions)));
}
