import { isKubeError, Kinds, type KubeClient, type ObjectName } from "@flotilla/kube";
import type { Application } from "@flotilla/proto";
import type { ApplicationPatch } from "./patches.ts";
import { refuse } from "./refused.ts";

const MAX_CONFLICTS = 20;

/** Undefined where the hub says that there is none. */
export function readApplication(
  kube: KubeClient,
  name: ObjectName,
  signal: AbortSignal,
): Promise<Application | undefined> {
  return kube.find<Application>(Kinds.application, name, { signal });
}

/**
 * Patches `app` as `decide` says, provided that it has not changed since it was read; else reads it and
 * asks again. So repeating a call whose answer was lost never applies one decision twice.
 * Returns the Application as it is afterwards. `decide` returns nothing to leave it alone.
 */
export async function changeApplication(
  kube: KubeClient,
  app: Application,
  decide: (current: Application) => ApplicationPatch | undefined,
  signal: AbortSignal,
): Promise<Application> {
  let current = app;
  for (let conflicts = 0; ; conflicts++) {
    const patch = decide(current);
    if (!patch) return current;
    const metadata = { ...patch.metadata, resourceVersion: current.metadata.resourceVersion };
    try {
      return await kube.patch<Application>(
        Kinds.application,
        app.metadata,
        { ...patch, metadata },
        { signal },
      );
    } catch (error) {
      if (!isKubeError(error, "Conflict", "NotFound") || conflicts >= MAX_CONFLICTS) throw error;
    }
    const latest = await readApplication(kube, app.metadata, signal);
    current =
      latest?.metadata.uid === app.metadata.uid ? latest : refuse(`${app.metadata.name} has been deleted`);
  }
}
