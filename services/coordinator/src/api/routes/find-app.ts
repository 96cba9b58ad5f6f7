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
  if (!app) throw new ApiFailure("not-found", `no application "${name}" in namespace "${namespace}"`);
  return app;
}
