import { flag, splitList } from "@flotilla/runtime";
import type { World } from "../support/world.ts";
import { LargeApps, SHAPES } from "./memory/large-apps.ts";
import {
  ARGO_CD,
  type BenchContext,
  defineBenchmark,
  meterFor,
  onFreshStack,
  type Product,
  startProduct,
} from "./support/index.ts";

type ShapeName = keyof typeof SHAPES;

const NAMES = Object.keys(SHAPES) as [ShapeName, ...ShapeName[]];

async function measure(
  product: Product,
  name: ShapeName,
  world: World,
  context: BenchContext,
): Promise<void> {
  const shape = SHAPES[name];
  const apps = new LargeApps(world, shape, context.progress);
  await apps.prepare();
  const meter = meterFor(product, world);
  await startProduct(product, world, { shard: { args: ["--memory-budget", `${shape.budgetMiB}Mi`] } });
  await apps.neighbourDone();
  const step = async (metric: string, work: () => Promise<void>): Promise<void> => {
    context.recordCost(product, `${name}: ${metric}`, await meter.measure(work));
    context.progress(
      `  peaks so far: ${[...meter.peakByProcess].map(([one, MiB]) => `${one} ${Math.round(MiB)}`)}`,
    );
  };
  const heals = await apps.whileEditing(async () => {
    await step("first sync", () => apps.deploy());
    await step("refresh", () => apps.refreshAll());
    await apps.commit();
    await step("commit to every app", () => apps.refreshAll());
  });
  await apps.verify();
  context.record(product, `${name}: hand edits`, heals.length, "");
  context.progress(`  heals: ${heals.map((seconds) => seconds.toFixed(2)).join(" ")}`);
  context.record(product, `${name}: the neighbours' slowest heal`, Math.max(...heals), "s");
  const controller = product === ARGO_CD ? /controller/ : /^shard/;
  for (const [process, MiB] of meter.peakByProcess)
    if (controller.test(process))
      context.record(product, `${name}: the shard's or controller's peak`, MiB, "MiB");
  context.record(product, `${name}: peak memory`, meter.peakMiB, "MiB");
}

export default defineBenchmark({
  summary:
    "Large apps of ConfigMaps on a shard with a small memory budget, beside small apps that are edited by hand.",
  flags: {
    shapes: flag.custom("The workloads.", NAMES.join(), (text) =>
      splitList(text).map(flag.choice("", NAMES, NAMES[0]).parse),
    ),
  },
  async run({ shapes }, context) {
    for (const name of shapes) {
      for (const product of context.products) {
        context.progress(`${product}: preparing ${name}`);
        await onFreshStack({}, ({ world }) => measure(product, name, world, context));
      }
    }
  },
});
