import { isKubeError, Kinds, type KubeClient, Reflector } from "@flotilla/kube";
import { type KubeObject, kubeTime } from "@flotilla/proto";
import { childScope, sleep, systemClock } from "@flotilla/runtime";
import type { Objects } from "../kubernetes/objects.ts";
import { nextAction, type Pod, type PodAction } from "./pod-status.ts";

const NODE_NAME = "sandbox-node";
const RETRY_MS = 500;

/** A Node that is ready. The simulator runs the Pods of every Node. */
export function nodeManifest(name: string): KubeObject {
  const capacity = { cpu: "64", memory: "256Gi", pods: "100000" };
  return {
    apiVersion: "v1",
    kind: "Node",
    metadata: { name, labels: { "kubernetes.io/hostname": name, "kubernetes.io/os": "linux" } },
    status: { capacity, allocatable: capacity, conditions: [{ type: "Ready", status: "True" }] },
  };
}

function perform(client: KubeClient, { metadata }: Pod, action: PodAction): Promise<unknown> | undefined {
  const { namespace, name, uid } = metadata;
  switch (action.kind) {
    case "none":
      return undefined;
    case "remove":
      return client.delete(Kinds.pod, metadata, { uid, gracePeriodSeconds: 0 });
    case "report":
      return client.patch(
        Kinds.pod,
        metadata,
        { metadata: { uid }, status: action.status },
        { subresource: "status" },
      );
    case "bind":
      return client.json({
        method: "POST",
        path: `/api/v1/namespaces/${namespace}/pods/${name}/binding`,
        body: { apiVersion: "v1", kind: "Binding", metadata: { name, uid }, target: { name: action.node } },
      });
  }
}

/** Stands in for the scheduler and the kubelet: it writes what they would, and runs nothing. */
export async function startNodeSimulator(objects: Objects): Promise<{ close(): void }> {
  await objects.create(nodeManifest(NODE_NAME));
  const { signal, abort } = childScope(objects.signal);
  const pods = new Reflector<Pod>(objects.client, Kinds.pod, { signal });
  const busy = new Set<string>();

  /** Acts once on each version of the Pod. The event for its own write brings the next step. */
  async function settle(key: string): Promise<void> {
    if (busy.has(key)) return;
    busy.add(key);
    let done: Pod | undefined;
    for (let pod = pods.get(key); pod && pod !== done && !signal.aborted; pod = pods.get(key)) {
      try {
        await perform(objects.client, pod, nextAction(pod, NODE_NAME, kubeTime(Date.now())));
        done = pod;
      } catch (error) {
        if (isKubeError(error, "NotFound", "Conflict", "Invalid")) done = pod;
        else await sleep(systemClock, RETRY_MS, signal).catch(() => {});
      }
    }
    busy.delete(key);
  }

  pods.onChange(({ key }) => void settle(key));
  return { close: () => abort() };
}
