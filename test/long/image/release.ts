import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { KubeObject } from "@flotilla/proto";
import { expect } from "vitest";
import { CHART, helm } from "../../support/chart.ts";
import type { World } from "../../support/world.ts";
import { LocalPods } from "../chart/pods.ts";
import type { PodContainer } from "./container.ts";
import { ContainerLauncher } from "./launcher.ts";

const WORKLOADS = [
  ["StatefulSet", "nats"],
  ["Deployment", "redis"],
  ["Deployment", "coordinator"],
  ["StatefulSet", "shard"],
  ["Deployment", "repo-server"],
] as const;

/** Installs the chart, runs every replica of every workload, and waits until all pass their probes. */
export async function runRelease(world: World, values: object): Promise<PodContainer[]> {
  const { objects, namespace, kubeconfig } = world;
  const file = join(world.folder, "values.json");
  // Other tests share the hub, so the shards must not manage it.
  await writeFile(file, JSON.stringify({ inCluster: { enabled: false }, ...values }));
  await helm(
    "install",
    "flotilla",
    CHART,
    "--values",
    file,
    "--kubeconfig",
    kubeconfig,
    "--namespace",
    namespace,
  );
  const launcher = new ContainerLauncher(world);
  const pods = new LocalPods(world, launcher);
  for (const [kind, component] of WORKLOADS) {
    const workload = await objects.get<KubeObject>(kind, namespace, `flotilla-${component}`);
    const { replicas } = workload.spec as { replicas: number };
    await Promise.all(Array.from({ length: replicas }, (_, index) => pods.start(workload, index)));
  }
  const containers = launcher.containers.toSorted((a, b) => a.name.localeCompare(b.name));
  await Promise.all(containers.map((one) => one.passProbes()));
  return containers;
}

/** Prints each container's peak memory, and expects that neither the kernel nor a kubelet has killed anything. */
export async function expectNoKills(containers: readonly PodContainer[]): Promise<void> {
  const peaks: string[] = [];
  for (const one of containers) {
    expect(one.running, one.name).toBe(true);
    const { peakMiB, oomKills } = await one.memory();
    expect({ oomKills, livenessKills: one.livenessKills }, one.name).toEqual({
      oomKills: 0,
      livenessKills: 0,
    });
    peaks.push(`${one.name} ${Math.round(peakMiB)}`);
  }
  console.log(`Peaks in MiB: ${peaks.join(", ")}`);
}
