import { Bodies, onAbort, type ServiceContext } from "@flotilla/runtime";
import type { ClusterCache, ClusterCacheOptions } from "./api.ts";
import { ListGate } from "./budget/list-gate.ts";
import { MemoryBudget, type MemoryGauge, processGauge } from "./budget/memory-budget.ts";
import { dropBodiesWhenShort, shedWhenCritical } from "./budget/shedding.ts";
import type { CacheFlags } from "./flags.ts";
import { LiveCluster, type ShardResources } from "./live-cluster.ts";
import { registerMetrics } from "./metrics.ts";

export type CachesContext = Pick<ServiceContext, "clock" | "log" | "metrics" | "signal"> & {
  /** Where large bodies are kept. By default they have no limit of their own, and go only when memory is short. */
  readonly bodies?: Bodies;
};

/** What a shard's cluster caches share: the list semaphore, the memory budget and the metrics. */
export class Caches {
  readonly memory: MemoryBudget;
  readonly #clusters = new Set<LiveCluster<unknown>>();
  readonly #resources: ShardResources;

  constructor(
    flags: CacheFlags,
    context: CachesContext,
    gauge: MemoryGauge = processGauge(flags.memoryBudget),
  ) {
    const { clock, log, signal } = context;
    const bodies = context.bodies ?? new Bodies({ clock, limitBytes: () => Number.POSITIVE_INFINITY });
    const memory = new MemoryBudget(gauge, clock);
    const permits = flags.listSemaphore;
    const gate = new ListGate({
      permits,
      clock,
      isThrottled: () => memory.pressure().level !== "normal",
      onWaited: (waitedMs) => metrics.listWait.observe(waitedMs / 1000),
    });
    const metrics = registerMetrics(context.metrics, { gate, memory, permits, clusters: this.#clusters });
    this.memory = memory;
    this.#resources = { flags, log, gate, memory, bodies, metrics };
    dropBodiesWhenShort(memory, clock, signal, bodies, () => {
      for (const cluster of this.#clusters) cluster.forgetUnaskedBodies();
    });
    shedWhenCritical(memory, clock, signal, () =>
      [...this.#clusters].flatMap((cluster) => cluster.loadedFeeds()),
    );
  }

  /** Roughly the memory of the records of all clusters' objects, without their bodies. */
  get bytes(): number {
    return [...this.#clusters].reduce((sum, cluster) => sum + cluster.status().bytes, 0);
  }

  /** Starts caching a cluster, in the background. */
  open<Details>(options: ClusterCacheOptions<Details>): ClusterCache<Details> {
    const cluster = new LiveCluster(options, this.#resources);
    this.#clusters.add(cluster);
    onAbort(options.signal, () => this.#clusters.delete(cluster));
    return cluster;
  }
}
