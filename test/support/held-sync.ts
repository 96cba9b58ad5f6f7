import { ArgoAnnotation, type KubeObject } from "@flotilla/proto";
import { type FaultProxy, type RunResult, SIMULATE_ANNOTATION, waitFor } from "@flotilla/sandbox";
import { configMap, job } from "./manifests.ts";
import { runFlotilla } from "./processes.ts";
import type { World } from "./world.ts";

/** An app whose sync waits on a hook until `releaseHook` ends it. */
export function heldManifests(name: string): KubeObject[] {
  const annotations = { [ArgoAnnotation.hook]: "PostSync" };
  return [configMap(name), job(`${name}-gate`, { annotations, simulate: "running" })];
}

export async function createHeldApps(world: World, names: readonly string[]): Promise<void> {
  await world.repo.commit(Object.fromEntries(names.map((name) => [`${name}/all.yaml`, heldManifests(name)])));
  await Promise.all(names.map((name) => world.apps.create(name, { syncPolicy: {} })));
}

/** The name of the hook's Pod, once it exists. */
export function hookPod(world: World, name: string): Promise<string> {
  const { objects, namespace } = world.cluster;
  return waitFor(`the hook of ${name}`, async () => {
    const [pod] = await objects.list("Pod", namespace, `app=${name}-gate`);
    return pod?.metadata.name;
  });
}

export async function releaseHook(world: World, name: string, outcome: "succeed" | "fail"): Promise<void> {
  const { objects, namespace } = world.cluster;
  const annotations = { [SIMULATE_ANNOTATION]: outcome === "fail" ? "fail" : null };
  await objects.patch("Pod", namespace, await hookPod(world, name), { metadata: { annotations } });
}

/** Each strikes a watch that is open, and returns a count of its hits. */
export const WATCH_FAULTS: Readonly<Record<string, (proxy: FaultProxy) => () => number>> = {
  "expired-and-reads-refused"(proxy) {
    proxy.refuse(503, { verb: "get" });
    const expired = proxy.expireWatches();
    return () => expired;
  },
  silent(proxy) {
    const silenced = proxy.silenceWatches();
    return () => silenced;
  },
  "last-event-dropped"(proxy) {
    const fault = proxy.dropEvents((event) => event.type === "MODIFIED" && !("operation" in event.object));
    return () => fault.hits;
  },
  reset(proxy) {
    const fault = proxy.refuse(503, { verb: "watch" });
    proxy.cut();
    return () => fault.hits;
  },
  "silent-and-read-hung"(proxy) {
    proxy.silenceWatches();
    const fault = proxy.hang({ verb: "get" }, { times: 1 });
    return () => fault.hits;
  },
};

export interface DisturbedSync extends RunResult {
  readonly hits: number;
  /** From the operation's end, as the hub shows it, to the command's. */
  readonly lagSeconds: number;
}

/** Runs `flotilla app sync` on a held app, disturbs it while the hook runs, and then lets the hook succeed. */
export async function disturbedSync(
  world: World,
  name: string,
  disturb: (proxy: FaultProxy) => (() => number) | Promise<() => number>,
): Promise<DisturbedSync> {
  const proxy = await world.faultProxy();
  const hub = ["--kubeconfig", await world.kubeconfigFor(proxy.access), "--namespace", world.namespace];
  const command = runFlotilla(["app", "sync", name, "--timeout", "110", ...hub]).then((result) => ({
    ...result,
    returnedMs: performance.now(),
  }));
  await hookPod(world, name);
  await waitFor("the command's watch", () =>
    proxy.seen({ verb: "watch" }).find(({ open, status }) => open && status),
  );
  const hits = await disturb(proxy);
  await releaseHook(world, name, "succeed");
  await world.apps.waitFor(name, { phase: "Succeeded" }, { timeoutMs: 100_000 });
  const endedMs = performance.now();
  const { returnedMs, ...result } = await command;
  return { ...result, hits: hits(), lagSeconds: Math.max(0, returnedMs - endedMs) / 1000 };
}
