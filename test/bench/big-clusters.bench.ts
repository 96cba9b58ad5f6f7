import { ArgoAnnotation, kubeTime } from "@flotilla/proto";
import { flag } from "@flotilla/runtime";
import { type Service, sumSamples, waitFor } from "@flotilla/sandbox";
import type { World } from "../support/world.ts";
import { fillClusters } from "./cache/big-clusters.ts";
import { measureFootprint } from "./cache/footprint.ts";
import { appFiles, appName, appObjects } from "./fleet/workload.ts";
import { AppWatch } from "./support/app-watch.ts";
import {
  ARGO_CD,
  type BenchContext,
  defineBenchmark,
  FLOTILLA,
  formatNumber,
  meterFor,
  onFreshStack,
  type Product,
  startProduct,
} from "./support/index.ts";

const PATIENCE = { timeoutMs: 900_000, intervalMs: 250 };

async function createApps(world: World): Promise<string> {
  const names = world.clusters.map((_, index) => appName(index));
  const revision = await world.repo.commit(
    Object.assign({}, ...names.map((name) => appFiles("directory", name, 1))),
  );
  for (const [index, cluster] of world.clusters.entries())
    await world.apps.create(appName(index), { cluster });
  return revision;
}

/** Rejects unless each app's objects are there. */
async function assertDeployed({ clusters }: World): Promise<void> {
  for (const [index, { objects, namespace }] of clusters.entries())
    for (const { kind } of appObjects(appName(index), 1)) await objects.get(kind, namespace, appName(index));
}

/** The shard's cache holds `objects`, and no kind is still being listed. */
function cacheFilled(shard: Service, objects: number): Promise<unknown> {
  // A scrape is charged to the shard, so each look takes only one.
  const isFilled = async (): Promise<boolean> => {
    const samples = await shard.metrics();
    return (
      (sumSamples(samples, "argocd_cluster_api_resource_objects") ?? 0) >= objects &&
      sumSamples(samples, "flotilla_cache_kinds", { state: "fresh" }) ===
        sumSamples(samples, "flotilla_cache_kinds")
    );
  };
  return waitFor("every object to be cached", isFilled, PATIENCE);
}

/** As "Invalidate cache" in Argo CD's UI does. */
async function relistAll(world: World, shard: Service, objects: number): Promise<void> {
  const pagesRead = async (): Promise<number> =>
    (await shard.metric("flotilla_list_permit_wait_seconds_count")) ?? 0;
  const before = await pagesRead();
  const metadata = { annotations: { [ArgoAnnotation.refresh]: kubeTime(Date.now()) } };
  for (const { name } of world.clusters)
    await world.objects.patch("Secret", world.namespace, name, { metadata });
  await waitFor("the relist", async () => (await pagesRead()) >= before + objects / 500, PATIENCE);
  await cacheFilled(shard, objects);
}

async function measureProduct(
  product: Product,
  world: World,
  objects: number,
  context: BenchContext,
): Promise<void> {
  const revision = await createApps(world);
  const apps = world.teardown.own(new AppWatch(world, context.progress));
  const meter = meterFor(product, world);
  const firstSync = await meter.measure(async () => {
    await startProduct(product, world);
    await apps.allDone(world.clusters.length, revision);
  });
  context.recordCost(product, "first sync", firstSync);
  if (product === ARGO_CD) {
    await assertDeployed(world);
    // Argo CD syncs nothing before its cache is full, and its relist is not measured.
    context.recordCost(product, "every object cached", firstSync);
    context.record(product, "peak memory", meter.peakMiB, "MiB");
    return;
  }
  const shard = world.processes.find(({ name }) => name.startsWith("shard")) as Service;
  // The shard goes on listing, so nothing may come between the two measured parts.
  const rest = await meter.measure(() => cacheFilled(shard, objects));
  await assertDeployed(world);
  const total = {
    seconds: firstSync.seconds + rest.seconds,
    cpuSeconds: firstSync.cpuSeconds + rest.cpuSeconds,
    cpuByProcess: new Map(
      [...rest.cpuByProcess].map(([name, spent]) => [name, spent + (firstSync.cpuByProcess.get(name) ?? 0)]),
    ),
  };
  context.recordCost(product, "every object cached", total);
  context.recordCost(product, "full relist", await meter.measure(() => relistAll(world, shard, objects)));
  context.record(product, "peak memory", meter.peakMiB, "MiB");
  context.progress(
    `  peaks: ${[...meter.peakByProcess].map(([name, peak]) => `${name} ${formatNumber(peak)}`).join(", ")}`,
  );
}

export default defineBenchmark({
  summary:
    "Clusters with one app each and many unmanaged Pods and ConfigMaps. Flotilla's peak includes a full relist.",
  standard: true,
  flags: {
    clusters: flag.integer("How many clusters.", 5, { min: 1 }),
    objects: flag.integer("How many unmanaged objects each has.", 30_000, { min: 3 }),
    copies: flag.integer(
      "Bytes per object are also measured with every cluster cached this many times. 0 skips both.",
      10,
    ),
  },
  async run({ clusters, objects, copies }, context) {
    for (const product of context.products) {
      await onFreshStack({ clusters }, async ({ world, plane }) => {
        context.progress(`${product}: seeding ${clusters} clusters with ${objects} objects each`);
        await fillClusters(world, plane, objects);
        context.progress(`${product}: starting`);
        await measureProduct(product, world, clusters * objects, context);
        // It is the longest step and needs no product, so it comes last.
        if (product !== context.products.at(-1) || !context.products.includes(FLOTILLA) || copies === 0)
          return;
        await Promise.all(world.processes.map((service) => service.kill()));
        for await (const { copy, bytesPerObject } of measureFootprint(world, copies))
          context.record(
            FLOTILLA,
            `live heap per object, of ${copy * clusters * objects}`,
            bytesPerObject,
            "B",
          );
      });
    }
  },
});
