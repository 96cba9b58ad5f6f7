import type { ShardTrend, Trends } from "@flotilla/ownership";
import type { ShardView } from "@flotilla/proto";

const KEPT_SAMPLES = 120;
const THROUGHPUT_SAMPLES = 10;

type Samples = { readonly depths: number[]; readonly completed: number[] };

/** The last two minutes of each shard's reports. Every coordinator keeps its own. */
export class ShardTrends implements Trends {
  readonly stepMs = 1_000;
  #samples = new Map<string, Samples>();

  /** Call it every `stepMs`. Shards that are not given are forgotten. */
  sample(shards: readonly Pick<ShardView, "id" | "queueDepth" | "completed">[]): void {
    const next = new Map<string, Samples>();
    for (const { id, queueDepth, completed } of shards) {
      const before = this.#samples.get(id) ?? { depths: [], completed: [] };
      const restarted = completed < (before.completed.at(-1) ?? 0);
      next.set(id, {
        depths: [...before.depths, queueDepth].slice(-KEPT_SAMPLES),
        completed: [...(restarted ? [] : before.completed), completed].slice(-THROUGHPUT_SAMPLES - 1),
      });
    }
    this.#samples = next;
  }

  of(shardId: string): ShardTrend {
    const { depths = [], completed = [] } = this.#samples.get(shardId) ?? {};
    const seconds = (Math.max(completed.length - 1, 1) * this.stepMs) / 1000;
    const rate = ((completed.at(-1) ?? 0) - (completed[0] ?? 0)) / seconds;
    return { queueDepthHistory: depths, throughputPerSecond: Math.round(rate * 10) / 10 };
  }
}
