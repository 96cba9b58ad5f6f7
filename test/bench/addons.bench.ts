import { flag } from "@flotilla/runtime";
import { type ControlPlane, startControlPlane, Teardown } from "@flotilla/sandbox";
import { describeApp, isInState } from "../support/applications.ts";
import type { World } from "../support/world.ts";
import { AddonsRun } from "./addons/addons-run.ts";
import { prepareBareClient } from "./addons/bare-client.ts";
import { CHARTS } from "./addons/chart-catalog.ts";
import { addonsWorkload, type Workload } from "./addons/workload.ts";
import {
  ARGO_CD,
  type BenchContext,
  defineBenchmark,
  onFreshStack,
  type Product,
  Steps,
  startProduct,
  trackApiLoad,
} from "./support/index.ts";

const BARE_CLIENT = "Bare client";
const STALL_SECONDS = 4;

interface Prepared {
  readonly world: World;
  /** The hub's and the clusters'. */
  readonly planes: readonly ControlPlane[];
  readonly run: AddonsRun;
}

/** Runs `work` on a new hub and a new control plane for each cluster, with the Applications created. */
async function onFreshClusters(
  clusters: number,
  workload: Workload,
  context: BenchContext,
  work: (prepared: Prepared) => Promise<void>,
): Promise<void> {
  // The clusters outlive the product, which would otherwise end amid failing watches.
  const teardown = new Teardown();
  try {
    await onFreshStack({ clusters: 0 }, async ({ world, plane: hub }) => {
      const planes = [hub];
      for (let index = 1; index <= clusters; index++) {
        const plane = teardown.own(await startControlPlane());
        await world.addCluster(`cluster-${index}`, { plane: plane.access, clusterWide: true });
        planes.push(plane);
      }
      const run = new AddonsRun(world, workload, context.progress);
      await run.prepare();
      await work({ world, planes, run });
    });
  } finally {
    await teardown.close();
  }
}

/**
 * Argo CD can miss the event that would finish an app with CRDs, and then idles for minutes until its next poll.
 * Until `done`, this refreshes its unfinished apps whenever it is idle, so that it is not charged for that wait.
 */
async function refreshWhenStalled(
  done: Promise<void>,
  world: World,
  steps: Steps,
  context: BenchContext,
): Promise<void> {
  const finished = done.then(() => "done" as const);
  for (;;) {
    const isQuiet = await Promise.race([finished, steps.staysQuiet(STALL_SECONDS)]);
    if (isQuiet === "done") return;
    for (const app of isQuiet ? await world.apps.list() : []) {
      if (isInState(app, { sync: "Synced", phase: "Succeeded" })) continue;
      context.progress(`  refreshing the stalled app ${describeApp(app)}`);
      await world.apps.requestRefresh(app.metadata.name);
    }
  }
}

async function measureProduct(
  product: Product,
  { world, planes, run }: Prepared,
  context: BenchContext,
): Promise<void> {
  const steps = new Steps(product, world, planes, context);
  await steps.measure("cold start", async () => {
    await startProduct(product, world);
    await (product === ARGO_CD ? refreshWhenStalled(run.allDone(), world, steps, context) : run.allDone());
  });
  const retried = (await world.apps.list()).filter(({ status }) => status?.operationState?.retryCount);
  context.record(product, "cold start, apps whose last sync was retried", retried.length, "");
  await run.verify();
  await run.commitSharedValues();
  await steps.measure("commit to shared values", () => run.refreshAll());
  await run.verify();
  steps.recordPeak();
}

async function measureFloor({ world, planes, run }: Prepared, context: BenchContext): Promise<void> {
  const write = await prepareBareClient(world, run);
  const loadSince = await trackApiLoad(...planes);
  const startMs = performance.now();
  await write();
  context.record(BARE_CLIENT, "cold start", (performance.now() - startMs) / 1000, "s");
  const load = await loadSince();
  context.record(BARE_CLIENT, "cold start, API server and etcd", load.cpuSeconds, "CPU-s");
  context.progress(`  requests: ${load.requests}`);
}

export default defineBenchmark({
  summary:
    "A monitoring stack of 5 MB and Helm charts on each of several separate API servers, applied server-side.",
  standard: true,
  flags: {
    clusters: flag.integer("How many clusters, each an API server of its own.", 4, { min: 1 }),
    charts: flag.integer("How many charts each cluster gets.", CHARTS.length, { min: 1, max: CHARTS.length }),
    floor: flag.boolean("Also time a bare client that makes a cold start's writes.", true),
  },
  async run({ clusters, charts, floor }, context) {
    const workload = addonsWorkload(CHARTS.slice(0, charts));
    for (const product of context.products) {
      context.progress(`${product}: preparing ${charts + 1} apps on each of ${clusters} clusters`);
      await onFreshClusters(clusters, workload, context, (prepared) =>
        measureProduct(product, prepared, context),
      );
    }
    if (floor)
      await onFreshClusters(clusters, workload, context, (prepared) => measureFloor(prepared, context));
  },
});
