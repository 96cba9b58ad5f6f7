import assert from "node:assert/strict";
import { fork } from "node:child_process";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { flag } from "@flotilla/runtime";
import { waitFor } from "@flotilla/sandbox";
import { fleetView } from "../support/processes.ts";
import type { World } from "../support/world.ts";
import { FleetRun } from "./fleet/fleet-run.ts";
import {
  ARGO_CD,
  type BenchContext,
  buildOf,
  defineBenchmark,
  type Measured,
  Meter,
  onFreshStack,
  type Product,
} from "./support/index.ts";

const MECHANISMS = [
  "parsing every event",
  "skimming every event",
  "a metadata-only watch",
  "a label selector",
] as const;
export type Mechanism = (typeof MECHANISMS)[number];

const PATIENCE = { timeoutMs: 300_000, intervalMs: 500 };
/** Long enough for a shard to have loaded the kinds that no app uses. */
const SETTLE_MS = 15_000;

async function startWatcher(world: World, mechanism: Mechanism): Promise<Measured> {
  const child = fork(new URL("bystander/watcher.ts", import.meta.url), [
    world.kubeconfig,
    world.namespace,
    mechanism,
  ]);
  world.teardown.defer(async () => void child.kill());
  await once(child, "message", { signal: AbortSignal.timeout(PATIENCE.timeoutMs) });
  return { name: mechanism, pid: child.pid ?? 0, running: true };
}

function measure(
  product: Exclude<Product, typeof ARGO_CD>,
  { apps, mechanisms }: { readonly apps: number; readonly mechanisms: boolean },
  { progress, record }: BenchContext,
): Promise<void> {
  return onFreshStack({ clusters: 0 }, async ({ world }) => {
    const { coordinator, shards } = await world.flotilla.startFleet({ shards: 3, build: buildOf(product) });
    await Promise.all(shards.map((shard) => shard.ready()));
    const drain = (): Promise<Response> =>
      coordinator.fetch("/api/v1/fleet/shards/shard-3/drain", {
        method: "POST",
        headers: { "content-type": "application/json" },
        body: "{}",
      });
    await waitFor("shard-3 to be drained", async () => (await drain()).ok, PATIENCE);
    await world.addCluster("empty", { fields: { shard: "shard-2" } });
    // The workload spreads its apps over the clusters that the world lists.
    world.clusters.pop();
    await world.addCluster("busy", { fields: { shard: "shard-1" } });
    const run = new FleetRun(world, "directory", apps, progress);
    await run.prepare();
    await run.allDone();
    const watchers = await Promise.all((mechanisms ? MECHANISMS : []).map((one) => startWatcher(world, one)));
    await sleep(SETTLE_MS);
    const meter = world.teardown.own(new Meter(() => [...shards, ...watchers]));
    const { cpuByProcess, seconds } = await meter.measure(async () => {
      for (let commits = 0; commits < 2; commits++) {
        await run.commit(apps);
        await run.refreshAll();
      }
    });
    const owned = (await fleetView(coordinator)).shards.map(({ clusters }) => clusters);
    assert.deepEqual(owned, [["busy"], ["empty"], []]);
    await run.verify();
    const [working = 0, idle = 0, drained = 0] = shards.map(({ name }) => cpuByProcess.get(name));
    record(product, "two commits", seconds, "s");
    record(product, "the working shard", working, "CPU-s");
    record(product, "the drained shard", (100 * drained) / working, "% of that");
    record(product, "a shard with one empty cluster", (100 * idle) / working, "% of that");
    for (const { name } of watchers) record(product, name, cpuByProcess.get(name) ?? 0, "CPU-s");
  });
}

export default defineBenchmark({
  summary: "What the other shards pay while one deploys two commits to all of its apps.",
  flags: {
    apps: flag.integer("How many apps the working shard has.", 400, { min: 1 }),
    mechanisms: flag.boolean("Also measures a bare process for each way of following the Applications."),
  },
  async run(flags, context) {
    for (const product of context.products) if (product !== ARGO_CD) await measure(product, flags, context);
  },
});
