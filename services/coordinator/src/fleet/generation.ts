import { isKubeError, Kinds, type KubeClient } from "@flotilla/kube";
import { FLEET_CONFIG_MAP, type KubeObject } from "@flotilla/proto";
import { FlotillaError } from "@flotilla/runtime";

type FleetConfigMap = KubeObject & { readonly data?: Record<string, string> };

const TIMEOUT_MS = 10_000;

/** Adds one to the generation on the hub and returns it. Only the call that creates the record returns 1. */
export async function raiseGeneration(
  hub: KubeClient,
  namespace: string,
  signal: AbortSignal,
): Promise<number> {
  const options = { signal, timeoutMs: TIMEOUT_MS };
  const name = { name: FLEET_CONFIG_MAP, namespace };
  try {
    const metadata = { ...name, labels: { "app.kubernetes.io/managed-by": "flotilla" } };
    const first = { apiVersion: "v1", kind: "ConfigMap", metadata, data: { generation: "1" } };
    const created = await hub.create(Kinds.configMap, first, options).catch((error: unknown) => {
      if (!isKubeError(error, "AlreadyExists")) throw error;
    });
    if (created) return 1;
    const current = await hub.get<FleetConfigMap>(Kinds.configMap, name, options);
    // A record that someone has mangled still shows that there was a fleet before.
    const generation = Math.max(1, Number.parseInt(current.data?.generation ?? "", 10) || 1) + 1;
    const { resourceVersion } = current.metadata;
    const patch = { metadata: { resourceVersion }, data: { generation: String(generation) } };
    await hub.patch(Kinds.configMap, name, patch, options);
    return generation;
  } catch (cause) {
    const message = `cannot record the fleet's generation in ConfigMap ${namespace}/${FLEET_CONFIG_MAP}`;
    throw new FlotillaError("unavailable", message, { cause });
  }
}
