import { readApplication } from "@flotilla/control";
import type { Application } from "@flotilla/proto";
import { ApiFailure } from "../errors.ts";
import type { Call } from "./route.ts";

/** The app that a path names, as the hub has it now. */
export async function findApp({ sources, params, signal }: Call<unknown>): Promise<Application> {
  const { namespace, name } = params;
  const app = sources.servesNamespace(namespace)
    ? await readApplication(sources.kube, params, signal)
    : undefined;
  // Which namespaces are served is a setting, and so is unknown at first.
  const problem = app ? undefined : sources.apps.problem();
  if (problem) throw new ApiFailure("unavailable", problem);
  if (!app) throw new ApiFailure("not-found", `no application "${name}" in namespace "${namespace}"`);
  return app;
}
