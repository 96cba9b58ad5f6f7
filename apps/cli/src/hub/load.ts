import { Hub } from "@flotilla/hub";
import { Kinds, type KubeClient } from "@flotilla/kube";
import { createLogger } from "@flotilla/runtime";

/** The hub's settings, clusters, repositories and projects, as the services see them. */
export async function loadHub(kube: KubeClient, namespace: string, signal: AbortSignal): Promise<Hub> {
  // The view retries for ever, where a command should say at once what it may not read.
  const probe = { namespace, limit: 1, metadataOnly: true, signal };
  await Promise.all(
    [Kinds.secret, Kinds.configMap, Kinds.appProject].map((kind) => kube.listPage(kind, probe)),
  );
  const hub = new Hub(kube, {
    namespace,
    ignoreArgoControllers: true,
    signal,
    log: createLogger("flotilla", "silent"),
  });
  await hub.whenSynced();
  if (hub.settingsProblem) throw new Error(hub.settingsProblem);
  return hub;
}
