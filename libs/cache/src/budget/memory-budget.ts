import { getHeapStatistics, setFlagsFromString } from "node:v8";
import { type Clock, collectGarbage, memoryLimitBytes } from "@flotilla/runtime";

/** At `high`, lists slow down and the shard should get no more clusters. At `critical`, the cache stops growing. */
export type MemoryLevel = "normal" | "high" | "critical";

export interface MemoryPressure {
  /** Of the budget, or of V8's heap limit where an operator has set a nearer one. */
  readonly ratio: number;
  readonly level: MemoryLevel;
}

export interface MemoryGauge {
  readonly budgetBytes: number;
  ratio(): number;
  collectGarbage(): void;
}

const HIGH_RATIO = 0.8;
const CRITICAL_RATIO = 0.9;
const SAMPLE_MS = 50;
/** Under this share of the budget, a second cannot bring trouble, and a sample costs a read of /proc. */
export const AMPLE = { ratio: 0.2, sampleMs: 1000 };
const MIN_COLLECT_INTERVAL_MS = 1000;
/** Forced collections take at most one part in this many of the time. */
const COLLECT_DUTY = 20;

/** This process, against `budgetBytes` or else its cgroup's limit. */
export function processGauge(budgetBytes: number | undefined): MemoryGauge {
  const budget = budgetBytes || memoryLimitBytes();
  // bin/flotilla lifts V8's heap limit in favour of the budget. Left set, that flag would also lift
  // the limits of worker threads, which run untrusted scripts. This thread's heap keeps what it has.
  setFlagsFromString("--max-old-space-size=0");
  return {
    budgetBytes: budget,
    ratio() {
      const heap = getHeapStatistics();
      return Math.max(process.memoryUsage.rss() / budget, heap.used_heap_size / heap.heap_size_limit);
    },
    collectGarbage,
  };
}

export class MemoryBudget {
  #pressure: MemoryPressure = { ratio: 0, level: "normal" };
  #nextSampleMs = Number.NEGATIVE_INFINITY;
  #nextCollectMs = Number.NEGATIVE_INFINITY;

  constructor(
    private readonly gauge: MemoryGauge,
    private readonly clock: Clock,
  ) {}

  get budgetBytes(): number {
    return this.gauge.budgetBytes;
  }

  pressure(): MemoryPressure {
    if (this.clock.nowMs() < this.#nextSampleMs) return this.#pressure;
    let ratio = this.gauge.ratio();
    // V8 knows nothing of the budget, and may be sitting on garbage.
    if (ratio >= HIGH_RATIO && this.#collect()) ratio = this.gauge.ratio();
    const level = ratio >= CRITICAL_RATIO ? "critical" : ratio >= HIGH_RATIO ? "high" : "normal";
    this.#nextSampleMs = this.clock.nowMs() + (ratio < AMPLE.ratio ? AMPLE.sampleMs : SAMPLE_MS);
    this.#pressure = { ratio, level };
    return this.#pressure;
  }

  /** For a decision that garbage must not sway: if memory is short, it is collected however recently it was. */
  confirmedPressure(): MemoryPressure {
    this.#nextSampleMs = this.#nextCollectMs = Number.NEGATIVE_INFINITY;
    return this.pressure();
  }

  #collect(): boolean {
    const startedMs = this.clock.nowMs();
    if (startedMs < this.#nextCollectMs) return false;
    this.gauge.collectGarbage();
    const tookMs = this.clock.nowMs() - startedMs;
    this.#nextCollectMs = startedMs + Math.max(MIN_COLLECT_INTERVAL_MS, tookMs * COLLECT_DUTY);
    return true;
  }
}
