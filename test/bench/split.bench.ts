import assert from "node:assert/strict";
import { type ClusterView, clusterViewFor } from "@flotilla/proto";
import { flag } from "@flotilla/runtime";
import { namespaceManifest, waitFor } from "@flotilla/sandbox";
import { configMap } from "../support/manifests.ts";
import { type Fleet, fleetView } from "../support/processes.ts";
import type { World } from "../support/world.ts";
import { awaitSeeded, seed, seededName } from "./cache/seed.ts";
import { ConfigMapRun, type Destination } from "./fleet/config-map-run.ts";
import { appName } from "./fleet/workload.ts";
import {
  type BenchContext,
  type Cost,
  defineBenchmark,
  FLOTILLA,
  type FreshStack,
  meterFor,
  onFreshStack,
  undisturbedView,
} from "./support/index.ts";

const PATIENCE = { timeoutMs: 600_000, intervalMs: 100 };
const EDITS_PER_SHARD = 10;

function settled({ coordinator }: Fleet, parts: number): Promise<ClusterView> {
  const probe = async (): Promise<ClusterView | undefined> =>
    (await fleetView(coordinator)).clusters.find(
      (one) => one.state === "owned" && one.cache === "fresh" && (one.parts?.length ?? 1) === parts,
    );
  return waitFor(`the cluster to be served in ${parts} parts`, probe, { ...PATIENCE, intervalMs: 1_000 });
}

async function prepareDestinations(
  { world, plane }: FreshStack,
  namespaces: number,
  objects: number,
): Promise<Destination[]> {
  const cluster = await world.addCluster("giant", { clusterWide: true });
  const destinations = Array.from({ length: namespaces }, (_, index) => ({
    ...cluster,
    namespace: `team-${index}`,
  }));
  const each = Math.ceil(objects / namespaces);
  for (const { namespace } of destinations) {
    await cluster.objects.create(namespaceManifest(namespace));
    if (each === 0) continue;
    const template = {
      ...configMap(""),
      metadata: { name: seededName("unmanaged", 0), labels: { seeded: "true" } },
    };
    await seed(plane, namespace, template, each);
    await awaitSeeded(plane, "ConfigMap", namespace, seededName("unmanaged", each - 1));
  }
  return destinations;
}

/** Edits an app's ConfigMap by hand, and returns the seconds until that is reverted. */
async function healSeconds(run: ConfigMapRun, index: number): Promise<number> {
  const { objects, namespace } = run.destinationOf(index);
  const name = run.objectOf(index);
  const startMs = performance.now();
  await objects.patch("ConfigMap", namespace, name, { data: { version: "by hand" } });
  const isReverted = async (): Promise<boolean> =>
    (await objects.get<{ data: { version: string } }>("ConfigMap", namespace, name)).data.version !==
    "by hand";
  await waitFor(`the edit of ${appName(index)} to be reverted`, isReverted, PATIENCE);
  return (performance.now() - startMs) / 1000;
}

async function measureKill(
  world: World,
  fleet: Fleet,
  run: ConfigMapRun,
  victim: string,
  { record }: BenchContext,
): Promise<void> {
  const cluster = await settled(fleet, fleet.shards.length);
  const apps = await world.apps.list();
  const sampleOf = (shardId: string): number[] =>
    apps
      .filter((app) => clusterViewFor(cluster, app).shard === shardId)
      .slice(0, EDITS_PER_SHARD)
      .map(({ metadata }) => Number(/\d+$/.exec(metadata.name)));
  const slowest = async (indexes: readonly number[]): Promise<number> => {
    assert(indexes.length > 0);
    return Math.max(...(await Promise.all(indexes.map((index) => healSeconds(run, index)))));
  };
  await fleet.shards.find(({ name }) => name === victim)?.kill();
  const [own, others] = await Promise.all([
    slowest(sampleOf(victim)),
    slowest(fleet.shards.flatMap(({ name }) => (name === victim ? [] : sampleOf(name)))),
  ]);
  record(FLOTILLA, "after a kill of the busiest, the slowest heal of its apps", own, "s");
  record(FLOTILLA, "the same, of the other shards' apps", others, "s");
}

export default defineBenchmark({
  summary:
    "One cluster that is split over several shards: their shares of the work and of the cache, and a kill.",
  flags: {
    apps: flag.integer("How many apps.", 600, { min: 1 }),
    namespaces: flag.integer("How many namespaces they deploy to.", 60, { min: 1 }),
    objects: flag.integer("How many unmanaged objects those hold.", 30_000),
    shards: flag.integer("How many shards.", 3, { min: 2 }),
  },
  run: ({ apps, namespaces, objects, shards }, context) =>
    onFreshStack({ clusters: 0 }, async (stack) => {
      const { world } = stack;
      const { progress, record, recordCost } = context;
      const run = new ConfigMapRun(
        world,
        await prepareDestinations(stack, namespaces, objects),
        apps,
        progress,
      );
      await run.prepare();
      const meter = meterFor(FLOTILLA, world);
      const starting = world.flotilla.startFleet({ shards });
      const cold = await meter.measure(() => starting.then(() => run.allDone()));
      const fleet = await starting;
      const { objects: cachedInParts } = await settled(fleet, shards);
      await run.commit();
      const commit = await meter.measure(() => run.refreshAll());
      await run.verify();
      await undisturbedView(fleet);
      const byCpu = ({ cpuByProcess }: Cost): [string, number][] =>
        [...cpuByProcess].filter(([name]) => name.startsWith("shard")).sort((a, b) => b[1] - a[1]);
      for (const [step, cost] of Object.entries({ "cold start": cold, "commit to every app": commit })) {
        const spent = byCpu(cost).map(([, seconds]) => seconds);
        recordCost(FLOTILLA, step, cost);
        const share = Math.max(...spent) / spent.reduce((sum, seconds) => sum + seconds);
        record(FLOTILLA, `${step}, the busiest shard's share of the shards' CPU`, 100 * share, "%");
      }
      await measureKill(world, fleet, run, byCpu(commit)[0]?.[0] ?? "", context);

      const survivor = fleet.shards.find(({ running }) => running)?.name ?? "";
      await world.objects.patch("Secret", world.namespace, "giant", { data: { shard: btoa(survivor) } });
      const { objects: cachedWhole } = await settled(fleet, 1);
      record(FLOTILLA, "objects cached by all the parts", cachedInParts, "");
      record(FLOTILLA, "objects cached once the cluster is joined", cachedWhole, "");
    }),
});
