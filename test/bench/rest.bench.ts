import { setTimeout as sleep } from "node:timers/promises";
import { Kinds, Reflector } from "@flotilla/kube";
import { childScope, flag } from "@flotilla/runtime";
import { type FaultProxy, waitFor } from "@flotilla/sandbox";
import { ownedBy } from "../support/owners.ts";
import type { World } from "../support/world.ts";
import { FleetRun } from "./fleet/fleet-run.ts";
import { appName } from "./fleet/workload.ts";
import {
  ARGO_CD,
  type BenchContext,
  defineBenchmark,
  onFreshStack,
  type Product,
  SETTLE_MS,
  Steps,
  startProduct,
} from "./support/index.ts";

const POD = {
  apiVersion: "v1",
  kind: "Pod",
  metadata: { name: "ghost" },
  spec: { containers: [{ name: "main", image: "none" }] },
};
/** The deletions are this far apart, so that they meet the audit at different points of its round. */
const GHOST_SPACING_MS = 5_000;

/** Counts the writes to Applications while `work` runs. */
async function countPatches({ objects, namespace }: World, work: () => Promise<void>): Promise<number> {
  const scope = childScope();
  const apps = new Reflector(objects.client, Kinds.application, {
    signal: scope.signal,
    namespace,
    metadataOnly: true,
  });
  let patches = 0;
  try {
    await apps.whenSynced();
    apps.onChange(() => patches++);
    await work();
    return patches;
  } finally {
    scope.abort();
  }
}

/** Deletes a Pod in one app's tree and drops the event. Returns the seconds until the Pod has left the tree. */
async function ghostSeconds(world: World, run: FleetRun, proxy: FaultProxy, index: number): Promise<number> {
  const { objects, namespace } = run.clusterOf(index);
  const isShown = async (): Promise<boolean> =>
    (await world.tree(appName(index)))?.nodes?.some(({ kind }) => kind === "Pod") === true;
  await objects.create(ownedBy(POD, await objects.get("Deployment", namespace, appName(index))), namespace);
  await waitFor("the Pod to be shown", isShown);
  await sleep(index * GHOST_SPACING_MS);
  const dropped = proxy.dropEvents(({ object }) => object.metadata.name === POD.metadata.name);
  const startMs = performance.now();
  await objects.delete("Pod", namespace, POD.metadata.name);
  await waitFor("the event to be dropped", () => dropped.hits > 0);
  await waitFor("the Pod to leave the tree", async () => !(await isShown()), { timeoutMs: 300_000 });
  return (performance.now() - startMs) / 1000;
}

async function measure(
  product: Product,
  { apps, clusters, minutes }: Record<"apps" | "clusters" | "minutes", number>,
  context: BenchContext,
): Promise<void> {
  await onFreshStack({ clusters: 0 }, async ({ world, plane }) => {
    const proxies: FaultProxy[] = [];
    for (let index = 0; index < clusters; index++) {
      const proxy = await world.faultProxy();
      await world.addCluster(`cluster-${index}`, { via: proxy.access });
      proxies.push(proxy);
    }
    const run = new FleetRun(world, "directory", apps, context.progress);
    await run.prepare();
    const steps = new Steps(product, world, [plane], context);
    await startProduct(product, world);
    await run.allDone();
    await sleep(SETTLE_MS);

    const requests = (): number => proxies.reduce((sum, proxy) => sum + proxy.requests.length, 0);
    const requestsBefore = requests();
    const patches = await countPatches(world, () => steps.measure("at rest", () => sleep(minutes * 60_000)));
    context.record(product, "patches of an app in an hour", (patches / apps) * (60 / minutes), "");
    context.record(
      product,
      "requests to a cluster in a minute",
      (requests() - requestsBefore) / clusters / minutes,
      "",
    );
    await run.verify();
    // Argo CD keeps such a Pod until it next lists the whole cluster.
    if (product === ARGO_CD) return;
    const ghosts = await Promise.all(proxies.map((proxy, index) => ghostSeconds(world, run, proxy, index)));
    context.record(product, "a dropped delete leaves the tree, at worst", Math.max(...ghosts), "s");
  });
}

export default defineBenchmark({
  summary: "The fleet workload once it is synced, while nothing changes.",
  flags: {
    apps: flag.integer("How many Applications.", 200, { min: 1 }),
    clusters: flag.integer("How many clusters they are spread over.", 10, { min: 1 }),
    minutes: flag.integer("How long the fleet is left alone.", 5, { min: 1 }),
  },
  async run(flags, context) {
    for (const product of context.products) await measure(product, flags, context);
  },
});
