import { setTimeout as sleep } from "node:timers/promises";
import { flag, splitList } from "@flotilla/runtime";
import { configMap } from "../support/manifests.ts";
import type { World } from "../support/world.ts";
import { ConfigMapRun, WIDTH } from "./fleet/config-map-run.ts";
import { questions } from "./fleet/questions.ts";
import { appName, parseSize, type Size } from "./fleet/workload.ts";
import {
  type BenchContext,
  bareSync,
  defineBenchmark,
  FLOTILLA,
  inParallel,
  meterFor,
  onFreshStack,
  SETTLE_MS,
  trackApiLoad,
  undisturbedView,
  usageOf,
} from "./support/index.ts";

const ROUNDS_AT_REST = 3;

async function secondsOf(work: () => Promise<unknown>): Promise<number> {
  const startMs = performance.now();
  await work();
  return (performance.now() - startMs) / 1000;
}

/** The writes of both steps for the first `sample` apps, by a bare client. Returns the seconds of each step. */
async function floorOf(world: World, run: ConfigMapRun, sample: number): Promise<[number, number]> {
  const step = (
    write: (index: number) => Promise<unknown>,
    before?: (name: string) => Promise<unknown>,
  ): Promise<number> =>
    secondsOf(() =>
      inParallel(sample, WIDTH, async (index) => {
        await before?.(appName(index));
        await bareSync(world, appName(index), async () => void (await write(index)));
      }),
    );
  const { objects } = world;
  const name = (index: number): string => `bare-${run.objectOf(index)}`;
  return [
    await step((index) =>
      objects.create(configMap(name(index), { version: "1" }), run.destinationOf(index).namespace),
    ),
    await step(
      (index) =>
        objects.patch("ConfigMap", run.destinationOf(index).namespace, name(index), {
          data: { version: "2" },
        }),
      (app) => world.apps.requestRefresh(app),
    ),
  ];
}

function measure(
  { apps, clusters }: Size,
  { shards, floorApps, restMinutes }: Readonly<Record<"shards" | "floorApps" | "restMinutes", number>>,
  { progress, record, recordCost }: BenchContext,
): Promise<void> {
  const subject = `${apps} apps`;
  progress(`preparing ${apps} apps on ${clusters} clusters`);
  return onFreshStack({ clusters }, async ({ world, plane }) => {
    const run = new ConfigMapRun(world, world.clusters, apps, progress);
    await run.prepare();
    const meter = meterFor(FLOTILLA, world);
    const step = async (metric: string, work: () => Promise<unknown>): Promise<void> => {
      const loadSince = await trackApiLoad(plane);
      const cost = await meter.measure(work);
      const load = await loadSince();
      recordCost(subject, metric, cost);
      record(subject, `${metric}, for each app`, (cost.cpuSeconds * 1000) / apps, "CPU-ms");
      record(subject, `${metric}, API server and etcd`, load.cpuSeconds, "CPU-s");
      progress(`  requests: ${load.requests}`);
    };
    const starting = world.flotilla.startFleet({ shards });
    await step("cold start", () => starting.then(() => run.allDone()));
    const fleet = await starting;
    // These fail the run only at its end, since the other figures take long to reach.
    const unanswered: Error[] = [];
    const askAll = async (when: string): Promise<void> => {
      for (const [question, ask] of Object.entries(questions(world, fleet)))
        await secondsOf(ask).then(
          (seconds) => record(subject, `${question}, ${when}`, seconds, "s"),
          (cause: unknown) => unanswered.push(new Error(`${question} failed ${when}`, { cause })),
        );
    };
    await run.commit();
    await step("commit to every app", () =>
      Promise.all([
        run.refreshAll(),
        run.someDone(Math.ceil(apps / 2)).then(() => askAll("during the commit")),
      ]),
    );
    await run.verify();
    await sleep(SETTLE_MS);
    await step(`${restMinutes} minutes at rest`, () => sleep(restMinutes * 60_000));
    for (let round = 0; round < ROUNDS_AT_REST; round++) await askAll("at rest");
    for (const [name, peakMiB] of meter.peakByProcess)
      record(subject, `peak memory of ${name}`, peakMiB, "MiB");
    record(subject, "memory of the API server", usageOf(plane.apiServer.pid).residentMiB, "MiB");
    record(subject, "memory of Redis", usageOf(world.redis.pid).residentMiB, "MiB");
    // The view keeps only the latest moves, and the counter all of them.
    const evictions = await Promise.all(
      ["shard-lost", "shard-stuck", "hub-lost"].map((reason) =>
        fleet.coordinator.metric("flotilla_cluster_moves_total", { reason }),
      ),
    );
    record(
      subject,
      "clusters lost by eviction",
      evictions.reduce<number>((sum, one) => sum + (one ?? Number.NaN), 0),
      "",
    );
    await undisturbedView(fleet).catch((error: unknown) => progress(`the fleet was disturbed: ${error}`));

    await Promise.all(world.processes.map((one) => one.kill()));
    const sample = Math.min(apps, floorApps);
    const [cold, commit] = await floorOf(world, run, sample);
    const scaled = sample < apps ? `, scaled from ${sample} apps` : "";
    record(subject, `cold start, by a bare client${scaled}`, (cold * apps) / sample, "s");
    record(subject, `commit to every app, by a bare client${scaled}`, (commit * apps) / sample, "s");
    if (unanswered[0]) throw unanswered[0];
  });
}

export default defineBenchmark({
  summary:
    "Apps of one ConfigMap on several shards: a cold start, a commit to all and a rest, beside a bare client.",
  flags: {
    sizes: flag.custom("APPS:CLUSTERS.", "2000:20,50000:500", (text) => splitList(text).map(parseSize)),
    shards: flag.integer("How many shards.", 4, { min: 1 }),
    restMinutes: flag.integer("How long the fleet is left alone after the commit.", 3, { min: 1 }),
    floorApps: flag.integer("For how many of the apps the bare client writes.", 3_000, { min: 1 }),
  },
  async run({ sizes, ...flags }, context) {
    for (const size of sizes) await measure(size, flags, context);
  },
});
