import { setTimeout as sleep } from "node:timers/promises";
import type { ControlPlane } from "@flotilla/sandbox";
import type { World } from "../../support/world.ts";
import { trackApiLoad } from "./api-load.ts";
import type { BenchContext, Product } from "./benchmark.ts";
import { formatNumber } from "./figures.ts";
import { meterFor } from "./stack.ts";
import type { Meter } from "./usage.ts";

/** A rest is measured from this long after a deployment. By then the shards have recorded the Events that they held back. */
export const SETTLE_MS = 45_000;
const QUIET_CORES = 0.1;
/** A profiler keeps its process from ever being quiet. */
const QUIET_PATIENCE_SECONDS = process.env.FLOTILLA_NODE_FLAGS ? 3 : 60;

/** Records what each step of a workload costs one product and the control planes. Make it before the product starts. */
export class Steps {
  readonly #product: Product;
  readonly #planes: readonly ControlPlane[];
  readonly #context: BenchContext;
  readonly #meter: Meter;

  constructor(product: Product, world: World, planes: readonly ControlPlane[], context: BenchContext) {
    this.#product = product;
    this.#planes = planes;
    this.#context = context;
    this.#meter = meterFor(product, world);
  }

  /** Returns once the step's trailing work has ended too. */
  async measure(metric: string, work: () => Promise<void>): Promise<void> {
    const [product, context] = [this.#product, this.#context];
    const loadSince = await trackApiLoad(...this.#planes);
    const cost = await this.#meter.measure(work);
    context.recordCost(product, metric, cost);
    const load = await loadSince();
    context.record(product, `${metric}, API server and etcd`, load.cpuSeconds, "CPU-s");
    context.progress(`  requests: ${load.requests}`);
    context.record(
      product,
      `${metric}, with trailing work`,
      cost.cpuSeconds + (await this.settle()),
      "CPU-s",
    );
  }

  /** Lets one step's trailing work end, so that the next is not charged for it. Returns the CPU that it took. */
  async settle(): Promise<number> {
    let trailing = 0;
    for (let waited = 0; waited < QUIET_PATIENCE_SECONDS; waited++) {
      const { cpuSeconds } = await this.#meter.measure(() => sleep(1000));
      if (cpuSeconds < QUIET_CORES) break;
      trailing += cpuSeconds;
    }
    return trailing;
  }

  /** Waits that long, and tells whether the product did next to nothing meanwhile. */
  async staysQuiet(seconds: number): Promise<boolean> {
    const { cpuSeconds } = await this.#meter.measure(() => sleep(seconds * 1000));
    return cpuSeconds < QUIET_CORES * seconds;
  }

  recordPeak(): void {
    const { peakMiB, peakByProcess } = this.#meter;
    this.#context.record(this.#product, "peak memory", peakMiB, "MiB");
    this.#context.progress(
      `  peaks: ${[...peakByProcess].map(([name, peak]) => `${name} ${formatNumber(peak)}`).join(", ")}`,
    );
  }
}
