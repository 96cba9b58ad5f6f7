import { setTimeout as sleep } from "node:timers/promises";
import { isKubeError, Kinds, Reflector } from "@flotilla/kube";
import { type KubeObject, kubeTime } from "@flotilla/proto";
import { childScope } from "@flotilla/runtime";
import type { Service } from "@flotilla/sandbox";
import type { World } from "../../support/world.ts";
import { LocalPods, type PodSpec } from "./pods.ts";

type Pod = KubeObject & { readonly metadata: { readonly name: string }; readonly spec: PodSpec };

/** The main container of a pod that was started. */
export type PodRun = { readonly pod: Pod; readonly service: Service };

/** The Helm flags that keep the simulated node away from a release's pods. */
export const FOR_KUBELET = ["coordinator", "shard", "repoServer", "nats", "redis"].flatMap((key) => [
  "--set",
  `${key}.podAnnotations.flotilla/simulate=ignore`,
]);

const TICK_MS = 500;
/** As with three failed probes in a row, one slow answer does not make a pod unready. */
const UNREADY_AFTER_MS = 10_000;

/**
 * Runs the pods of the hub namespace as processes, reports their probes, and stops them when they are deleted.
 * Kubernetes' own controllers therefore decide the order of a rolling update. It restarts no container.
 */
export class Kubelet {
  /** Ended ones included. */
  readonly runs: PodRun[] = [];
  /** What went wrong with pods that nobody had deleted. */
  readonly failures: unknown[] = [];
  readonly #local: LocalPods;
  readonly #pods: Reflector<Pod>;
  readonly #signal: AbortSignal;

  /** `beforeStart` is called just before a pod's main container starts. */
  constructor(
    private readonly world: World,
    private readonly beforeStart: (pod: Pod) => void,
  ) {
    const { signal, abort } = childScope(world.objects.signal);
    this.#signal = signal;
    this.#local = new LocalPods(world);
    this.#pods = new Reflector<Pod>(world.objects.client, Kinds.pod, { namespace: world.namespace, signal });
    const seen = new Set<string | undefined>();
    this.#pods.onChange(({ key, current }) => {
      if (!current || seen.has(current.metadata.uid)) return;
      seen.add(current.metadata.uid);
      this.#run(key, current).catch((error: unknown) => {
        if (!isKubeError(error, "NotFound")) this.failures.push(error);
      });
    });
    world.teardown.defer(() => abort());
  }

  running(component: string): PodRun[] {
    return this.runs.filter(
      ({ pod, service }) => service.running && pod.spec.containers[0].name === component,
    );
  }

  async #run(key: string, pod: Pod): Promise<void> {
    const { client } = this.world.objects;
    const { name, namespace, uid } = pod.metadata;
    const [main] = pod.spec.containers;
    const isWanted = (): boolean => {
      const metadata = this.#pods.get(key)?.metadata;
      return !this.#signal.aborted && metadata?.uid === uid && !metadata?.deletionTimestamp;
    };
    // A pod that has no node would vanish at once when it is deleted.
    await client.json({
      method: "POST",
      path: `/api/v1/namespaces/${namespace}/pods/${name}/binding`,
      body: { apiVersion: "v1", kind: "Binding", metadata: { name, uid }, target: { name: "sandbox-node" } },
    });

    const containers = new Map<string, Service>();
    const starting = this.#local
      .startPod(name, pod.spec, (container, service) => {
        if (!isWanted()) throw new Error(`${name} was deleted`);
        containers.set(container.name, service);
        if (container !== main) return;
        this.beforeStart(pod);
        this.runs.push({ pod, service });
      })
      .catch((error: unknown) => isWanted() && this.failures.push(error));

    let hasStartedUp = false;
    let passedAtMs = Number.NEGATIVE_INFINITY;
    let reported = "";
    // Pods that are deleted together must be stopped together, and not each at its own next tick.
    const deleted = new Promise<void>((resolve) => {
      this.#pods.onChange(() => isWanted() || resolve());
    });
    for (; isWanted(); await Promise.race([sleep(TICK_MS), deleted])) {
      if (containers.get(main.name)?.running) {
        hasStartedUp ||= await passes(await this.#local.probeUrl(name, main, main.startupProbe));
        if (hasStartedUp && (await passes(await this.#local.probeUrl(name, main, main.readinessProbe))))
          passedAtMs = performance.now();
      }
      const isReady = performance.now() - passedAtMs < UNREADY_AFTER_MS;
      const state = `${[...containers.keys()]} ${isReady}`;
      if (state === reported) continue;
      reported = state;
      const status = statusOf(pod.spec, [...containers.keys()].at(-1), isReady);
      await client.patch(Kinds.pod, pod.metadata, { status }, { subresource: "status" });
    }
    if (this.#signal.aborted) return;
    await Promise.all([...containers.values()].map((service) => service.stop()));
    await starting;
    await client.delete(Kinds.pod, pod.metadata, { uid, gracePeriodSeconds: 0 });
  }
}

/** A probe that is not by HTTP passes. */
async function passes(url: string | undefined): Promise<boolean> {
  if (!url) return true;
  const response = await fetch(url, { signal: AbortSignal.timeout(5_000) }).catch(() => undefined);
  await response?.body?.cancel();
  return response?.ok === true;
}

function statusOf(spec: PodSpec, latest: string | undefined, isReady: boolean): object {
  const now = kubeTime(Date.now());
  const initializing = spec.initContainers?.filter(({ name }) => name === latest) ?? [];
  return {
    phase: latest === undefined || initializing.length > 0 ? "Pending" : "Running",
    conditions: [{ type: "Ready", status: isReady ? "True" : "False", lastTransitionTime: now }],
    initContainerStatuses: initializing.map(({ name, image }) => ({
      name,
      image,
      imageID: "",
      ready: false,
      restartCount: 0,
      state: { running: { startedAt: now } },
    })),
  };
}
