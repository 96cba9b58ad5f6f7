import { flag, splitList } from "@flotilla/runtime";
import type { World } from "../support/world.ts";
import { FleetRun } from "./fleet/fleet-run.ts";
import { appName, appObjects, VARIANTS, type Variant } from "./fleet/workload.ts";
import {
  type BenchContext,
  bareSync,
  defineBenchmark,
  type FreshStack,
  inParallel,
  median,
  onFreshStack,
  type Product,
  Steps,
  startProduct,
} from "./support/index.ts";

function parseVariants(text: string): Variant[] {
  return splitList(text).map(flag.choice("", VARIANTS, "directory").parse);
}

async function measureProduct(
  product: Product,
  { world, plane }: FreshStack,
  run: FleetRun,
  handEdits: number,
  context: BenchContext,
): Promise<void> {
  const steps = new Steps(product, world, [plane], context);
  const step = async (metric: string, work: () => Promise<void>): Promise<void> => {
    await steps.measure(metric, work);
    await run.verify();
  };
  await step("cold start", () => startProduct(product, world).then(() => run.allDone()));
  await run.commit(run.apps);
  await step("commit to every app", () => run.refreshAll());
  await run.commit(1);
  await step("commit to one app", () => run.refreshAll());

  const reverts: number[] = [];
  for (let index = 0; index < Math.min(handEdits, run.apps); index++) {
    reverts.push(await run.handEdit(run.apps - 1 - index));
    await steps.settle();
  }
  await run.allDone();
  await run.verify();
  context.progress(`  hand edits: ${reverts.map((seconds) => Math.round(seconds * 1000)).join(" ")} ms`);
  context.record(product, "hand edit reverted", median(reverts), "s");
  steps.recordPeak();
}

/** The writes of a cold start and nothing else: five creations and four patches of the Application, for each app. */
async function bareClientSeconds(world: World, run: FleetRun): Promise<number> {
  const startMs = performance.now();
  await inParallel(run.apps, 20, async (index) => {
    const { objects, namespace } = run.clusterOf(index);
    const name = appName(index);
    await bareSync(world, name, async () => {
      for (const object of appObjects(name, 1)) await objects.create(object, namespace);
    });
  });
  return (performance.now() - startMs) / 1000;
}

/** Puts the variant before each metric's name. */
function labelled(context: BenchContext, variant: Variant): BenchContext {
  return {
    ...context,
    record: (subject, metric, ...figure) => context.record(subject, `${variant}: ${metric}`, ...figure),
    recordCost: (subject, metric, cost) => context.recordCost(subject, `${variant}: ${metric}`, cost),
  };
}

export default defineBenchmark({
  summary: "Apps of five objects each in one repository, with auto-sync, prune and self-heal.",
  standard: true,
  flags: {
    apps: flag.integer("How many Applications.", 200, { min: 1 }),
    clusters: flag.integer("How many clusters they are spread over.", 10, { min: 1 }),
    variants: flag.custom("How the apps are written.", VARIANTS.join(), parseVariants),
    handEdits: flag.integer("How many apps are edited by hand.", 15, { min: 1 }),
    floor: flag.boolean("Also time a bare client that makes a cold start's writes.", true),
  },
  async run({ apps, clusters, variants, handEdits, floor }, context) {
    const prepared = (
      variant: Variant,
      work: (stack: FreshStack, run: FleetRun) => Promise<void>,
    ): Promise<void> =>
      onFreshStack({ clusters }, async (stack) => {
        const run = new FleetRun(stack.world, variant, apps, context.progress);
        await run.prepare();
        await work(stack, run);
      });
    for (const variant of variants) {
      for (const product of context.products) {
        context.progress(`${product}, ${variant}: preparing ${apps} apps on ${clusters} clusters`);
        await prepared(variant, (stack, run) =>
          measureProduct(product, stack, run, handEdits, labelled(context, variant)),
        );
      }
    }
    if (!floor) return;
    await prepared("directory", async ({ world }, run) => {
      context.record("Bare client", "directory: cold start", await bareClientSeconds(world, run), "s");
    });
  },
});
