import { setTimeout as sleep } from "node:timers/promises";
import type { KubeObject } from "@flotilla/proto";
import { flag } from "@flotilla/runtime";
import { type ControlPlane, waitFor } from "@flotilla/sandbox";
import { deployment } from "../support/manifests.ts";
import type { World } from "../support/world.ts";
import { awaitSeeded, pod, podStatus, seed, seededName } from "./cache/seed.ts";
import {
  type BenchContext,
  defineBenchmark,
  inParallel,
  type Meter,
  median,
  meterFor,
  onFreshStack,
  type Product,
  startProduct,
} from "./support/index.ts";

const APP = "busy";
const SAMPLE_MS = 700;
const MAX_OPEN_WRITES = 16;
const APPLICATION_WRITES = {
  apiVersion: "audit.k8s.io/v1",
  kind: "Policy",
  omitStages: ["RequestReceived"],
  rules: [{ level: "Metadata", verbs: ["patch", "update"], resources: [{ group: "argoproj.io" }] }],
};

interface Change {
  readonly name: string;
  readonly resourceVersion: number;
  readonly atMs: number;
}

/** One ReplicaSet in Git, with its pods. No controller runs, so nothing but the benchmark touches them. */
async function prepare(world: World, plane: ControlPlane, pods: number): Promise<void> {
  const { namespace } = world.cluster;
  const manifest: KubeObject = { ...deployment(APP, { replicas: pods }), kind: "ReplicaSet" };
  const owner = await plane.objects.create(manifest, namespace);
  const status = { observedGeneration: 1, replicas: pods, readyReplicas: pods, availableReplicas: pods };
  await plane.objects.patch("ReplicaSet", namespace, APP, { status }, { subresource: "status" });
  await seed(plane, namespace, pod(seededName(APP, 0), owner), pods);
  await awaitSeeded(plane, "Pod", namespace, seededName(APP, pods - 1));
  await world.repo.commit({ [`${APP}/replica-set.yaml`]: manifest });
  await world.apps.create(APP);
}

/** Restarts one pod after another, which each one's node in the tree shows. */
async function churn(
  world: World,
  pods: number,
  count: number,
  perSecond: number,
  changes: Change[],
): Promise<void> {
  const { objects, namespace } = world.cluster;
  const startMs = performance.now();
  const restart = async (index: number): Promise<void> => {
    const name = seededName(APP, index % pods);
    const status = podStatus(1 + Math.floor(index / pods));
    const { metadata } = await objects.patch(
      "Pod",
      namespace,
      name,
      { status },
      { subresource: "status", fieldManager: "kubelet" },
    );
    changes.push({ name, resourceVersion: Number(metadata.resourceVersion), atMs: performance.now() });
  };
  const endMs = startMs + (count * 1000) / perSecond;
  // On a machine that cannot keep up, fewer changes are made. The rate that was reached is reported.
  await inParallel(count, MAX_OPEN_WRITES, async (index) => {
    if (performance.now() > endMs) return;
    await sleep(Math.max(0, startMs + (index * 1000) / perSecond - performance.now()));
    await restart(index);
  });
}

/** The age of the oldest change that the tree in Redis does not show. */
async function lagSeconds(world: World, changes: readonly Change[]): Promise<number> {
  const askedAtMs = performance.now();
  const shown = new Map(
    (await world.tree(APP))?.nodes?.map((node) => [node.name, Number(node.resourceVersion)]),
  );
  const oldest = changes.find(({ name, resourceVersion }) => (shown.get(name) ?? 0) < resourceVersion);
  return oldest ? Math.max(0, askedAtMs - oldest.atMs) / 1000 : 0;
}

async function sampleDuring(work: Promise<void>, world: World, meter: Meter, changes: readonly Change[]) {
  const samples: { lag: number; memory: number }[] = [];
  const finished = work.then(() => true);
  while (!(await Promise.race([finished, sleep(SAMPLE_MS, false)]))) {
    samples.push({ lag: await lagSeconds(world, changes), memory: meter.sample() });
  }
  return samples;
}

async function measureProduct(
  product: Product,
  world: World,
  plane: ControlPlane,
  { pods, rate, durationMs }: Record<"pods" | "rate" | "durationMs", number>,
  context: BenchContext,
): Promise<void> {
  const meter = meterFor(product, world);
  await startProduct(product, world);
  await world.apps.waitFor(
    APP,
    { sync: "Synced", health: "Healthy", phase: "Succeeded" },
    { timeoutMs: 600_000 },
  );
  await waitFor("the whole tree", async () => (await world.tree(APP))?.nodes?.length === pods + 1, {
    timeoutMs: 600_000,
  });
  await world.apps.refresh(APP);

  const writesBefore = (await plane.auditEvents()).length;
  const changes: Change[] = [];
  let samples: Awaited<ReturnType<typeof sampleDuring>> = [];
  const cost = await meter.measure(async () => {
    samples = await sampleDuring(
      churn(world, pods, (rate * durationMs) / 1000, rate, changes),
      world,
      meter,
      changes,
    );
  });
  const memoryIn = (quarter: number): number =>
    median(
      samples
        .slice((samples.length * (quarter - 1)) / 4, (samples.length * quarter) / 4)
        .map(({ memory }) => memory),
    );
  context.record(product, "pod changes made", changes.length / cost.seconds, "/s");
  context.record(product, "tree behind, median", median(samples.map(({ lag }) => lag)), "s");
  context.record(product, "tree behind, worst", Math.max(...samples.map(({ lag }) => lag)), "s");
  context.record(product, "CPU", cost.cpuSeconds / cost.seconds, "cores");
  context.record(product, "memory, second quarter", memoryIn(2), "MiB");
  context.record(product, "memory, last quarter", memoryIn(4), "MiB");
  context.record(
    product,
    "writes to the Application",
    (await plane.auditEvents()).length - writesBefore,
    "writes",
  );
}

export default defineBenchmark({
  summary: "One app with thousands of pods that keep changing, while its own status does not.",
  standard: true,
  flags: {
    pods: flag.integer("How many pods the app has.", 5000, { min: 1 }),
    rate: flag.integer("Pod changes a second.", 100, { min: 1 }),
    durationMs: flag.duration("How long they keep changing.", "60s", { min: 5000 }),
  },
  async run(flags, context) {
    for (const product of context.products) {
      await onFreshStack({ audit: APPLICATION_WRITES }, async ({ world, plane }) => {
        context.progress(`${product}: seeding ${flags.pods} pods`);
        await prepare(world, plane, flags.pods);
        await measureProduct(product, world, plane, flags, context);
      });
    }
  },
});
