import assert from "node:assert/strict";
import { flag, splitList } from "@flotilla/runtime";
import { waitFor } from "@flotilla/sandbox";
import { fleetView } from "../support/processes.ts";
import { FleetRun } from "./fleet/fleet-run.ts";
import { parseSize, type Size } from "./fleet/workload.ts";
import {
  type BenchContext,
  defineBenchmark,
  FLOTILLA,
  meterFor,
  onFreshStack,
  undisturbedView,
  usageOf,
} from "./support/index.ts";

const PATIENCE = { timeoutMs: 600_000, intervalMs: 1_000 };

function measureSize({ apps, clusters }: Size, { progress, record }: BenchContext): Promise<void> {
  const subject = `${apps} apps`;
  progress(`preparing ${apps} apps on ${clusters} clusters`);
  return onFreshStack({ clusters }, async ({ world }) => {
    const run = new FleetRun(world, "directory", apps, progress);
    await run.prepare();
    const meter = meterFor(FLOTILLA, world);
    const fleet = world.flotilla.startFleet();
    const cold = await meter.measure(() => fleet.then(() => run.allDone()));
    await run.commit(apps);
    const commit = await meter.measure(() => run.refreshAll());
    await run.verify();
    await undisturbedView(await fleet);
    // The last shard is never evicted, but one that is overwhelmed lets its lease run out.
    assert(!(await fleet).shard.logs().includes("stopped serving the cluster"), "the shard's lease ran out");
    for (const [step, cost] of Object.entries({ "cold start": cold, "commit to every app": commit })) {
      record(subject, step, cost.seconds, "s");
      record(subject, `${step}, for each app`, (cost.cpuSeconds * 1000) / apps, "CPU-ms");
    }
    record(subject, "peak memory", meter.peakMiB, "MiB");
    record(subject, "peak memory, for each app", (meter.peakMiB * 1024) / apps, "KiB");
    for (const [name, peakMiB] of meter.peakByProcess)
      record(subject, `peak memory of ${name}`, peakMiB, "MiB");
  });
}

function measureShards(
  shards: number,
  { apps, clusters }: Size,
  { progress, record }: BenchContext,
): Promise<void> {
  const subject = shards === 1 ? "1 shard" : `${shards} shards`;
  progress(`${apps} apps on ${clusters} clusters with ${subject}`);
  return onFreshStack({ clusters: 0 }, async ({ world }) => {
    const meter = meterFor(FLOTILLA, world);
    const fleet = await world.flotilla.startFleet({ shards });
    await waitFor("every shard to join", () => undisturbedView(fleet), PATIENCE);
    const idleMiB = fleet.shards.map(({ pid }) => usageOf(pid).residentMiB);
    const run = new FleetRun(world, "directory", apps, progress);
    const { cpuByProcess } = await meter.measure(async () => {
      for (let index = 1; index <= clusters; index++) await world.addCluster(`cluster-${index}`);
      await run.prepare();
      await run.allDone();
    });
    await run.verify();
    await undisturbedView(fleet);
    const view = await waitFor(
      "every cached object to be reported",
      async () => {
        const current = await fleetView(fleet.coordinator);
        return sum(current.clusters.map(({ objects }) => objects)) >= apps * 5 && current;
      },
      PATIENCE,
    );
    const objectsOf = (id: string): number =>
      sum(view.clusters.filter(({ shard }) => shard === id).map(({ objects }) => objects));
    const shares = {
      "cached objects": view.shards.map(({ id }) => objectsOf(id)),
      reconciles: view.shards.map(({ completed }) => completed),
      "shard CPU": fleet.shards.map(({ name }) => cpuByProcess.get(name) ?? 0),
    };
    for (const [what, values] of Object.entries(shares)) {
      record(subject, `largest share of ${what}`, (100 * Math.max(...values)) / sum(values), "%");
    }
    const growth = fleet.shards.map(
      ({ name }, index) => (meter.peakByProcess.get(name) ?? 0) - (idleMiB[index] ?? 0),
    );
    record(subject, "largest shard's peak above idle", Math.max(...growth), "MiB");
  });
}

function sum(values: readonly number[]): number {
  return values.reduce((total, value) => total + value, 0);
}

export default defineBenchmark({
  summary:
    "Flotilla alone on the fleet workload, with more and more apps, and then with more and more shards.",
  flags: {
    sizes: flag.custom("APPS:CLUSTERS, for one shard.", "200:10,2000:50,10000:200", (text) =>
      splitList(text).map(parseSize),
    ),
    shards: flag.custom("The shard counts to compare.", "1,2,4", (text) =>
      splitList(text).map(flag.integer("", 1, { min: 1 }).parse),
    ),
    shardSize: flag.custom("APPS:CLUSTERS, for comparing shard counts.", "2000:50", parseSize),
  },
  async run({ sizes, shards, shardSize }, context) {
    for (const size of sizes) await measureSize(size, context);
    for (const count of shards) await measureShards(count, shardSize, context);
  },
});
