import { every, onAbort, type ServiceContext } from "@flotilla/runtime";
import type { ClusterCache, ClusterCacheOptions } from "./api.ts";
import { ListGate } from "./budget/list-gate.ts";
import { MemoryBudget, type MemoryGauge, processGauge } from "./budget/memory-budget.ts";
import type { CacheFlags } from "./flags.ts";
import { LiveCluster, type ShardResources } from "./live-cluster.ts";
import { registerMetrics } from "./metrics.ts";

export type CachesContext = Pick<ServiceContext, "clock" | "log" | "metrics" | "signal">;

const SHED_CHECK_MS = 2000;
/** Failing the apps that need one kind is better than the whole shard being killed. */
const SHED_USED_RATIO = 0.97;
/** Giving up a smaller kind would free next to nothing. */
const MIN_SHED_OBJECTS = 1000;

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
    this.#resources = { flags, log, gate, memory, metrics };
    every(clock, SHED_CHECK_MS, signal, () => this.#shedIfCritical());
  }

  /** Starts caching a cluster, in the background. */
  open<Details>(options: ClusterCacheOptions<Details>): ClusterCache<Details> {
    const cluster = new LiveCluster(options, this.#resources);
    this.#clusters.add(cluster);
    onAbort(options.signal, () => this.#clusters.delete(cluster));
    return cluster;
  }

  /** Lists stop at the budget by themselves. This is for growth by watch: the largest kind goes, unused ones first. */
  #shedIfCritical(): void {
    const { level, ratio } = this.memory.pressure();
    if (level !== "critical") return;
    const [first] = [...this.#clusters]
      .flatMap((cluster) => cluster.loadedFeeds())
      .filter((feed) => feed.size >= MIN_SHED_OBJECTS && (!feed.isWanted || ratio >= SHED_USED_RATIO))
      .sort((one, other) => Number(one.isWanted) - Number(other.isWanted) || other.size - one.size);
    first?.shed();
  }
}
