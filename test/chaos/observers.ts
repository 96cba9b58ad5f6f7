import { Kinds, Reflector } from "@flotilla/kube";
import type { Application } from "@flotilla/proto";
import { every, systemClock } from "@flotilla/runtime";
import type { Service } from "@flotilla/sandbox";
import { percentile, usageOf } from "../bench/support/index.ts";
import type { World } from "../support/world.ts";
import { hookKey, LEADERSHIP, type Takeover } from "./checker.ts";

/** Collects, by `hookKey`, the sync attempts that ended in failure. */
export function watchFailedAttempts({ objects, namespace }: World): ReadonlyMap<string, ReadonlySet<string>> {
  const failed = new Map<string, Set<string>>();
  const apps = new Reflector<Application>(objects.client, Kinds.application, {
    namespace,
    signal: objects.signal,
  });
  apps.onChange(({ current }) => {
    const state = current?.status?.operationState;
    if (!current || !state?.syncResult || state.operation.sync?.resources?.length) return;
    const key = hookKey(current.metadata.name, state.syncResult.revision);
    const failures = (state.retryCount ?? 0) + (state.phase === "Failed" || state.phase === "Error" ? 1 : 0);
    const attempts = failed.get(key) ?? new Set();
    for (let attempt = 0; attempt < failures; attempt++) attempts.add(`${state.startedAt}/${attempt}`);
    failed.set(key, attempts);
  });
  return failed;
}

/** By the shards' and the coordinators' own word, which is given before their first write. */
export function readTakeovers(services: readonly Service[]): Takeover[] {
  return services.flatMap((service) =>
    service
      .logs()
      .split("\n")
      .filter((line) => /"msg":"(serving the cluster|became the leader)"/.test(line))
      .map((line) => {
        const { time, cluster = LEADERSHIP, part } = JSON.parse(line) as { time: string } & Partial<Takeover>;
        return { atMs: Date.parse(time), shard: service.name, cluster, part };
      }),
  );
}

export interface MemoryTrend {
  readonly name: string;
  /** Median resident memory in each quarter of the run, with that of child processes. */
  readonly quartersMiB: readonly number[];
  /**
   * What stays in use throughout each quarter, which a leak would raise. It is the tenth percentile, since a running
   * `git` adds about 20 MiB. It leaves out V8's young generation, which cannot leak and shrinks by 15 MiB when idle.
   */
  readonly lastingMiB: readonly number[];
}

const SAMPLE_INTERVAL_MS = 5_000;

/** Samples memory for `lengthMs`. A process that is frozen for too long to answer gives no sample. */
export function watchMemory(services: readonly Service[], lengthMs: number): () => MemoryTrend[] {
  const startMs = performance.now();
  const samples: { service: Service; quarter: number; resident: number; lasting: number }[] = [];
  every(systemClock, SAMPLE_INTERVAL_MS, AbortSignal.timeout(lengthMs), () => {
    const quarter = Math.floor((4 * (performance.now() - startMs)) / lengthMs);
    for (const service of services)
      service.metric("nodejs_heap_space_size_total_bytes", { space: "new" }).then(
        (youngBytes = Number.NaN) => {
          const resident = usageOf(service.pid).residentMiB;
          samples.push({ service, quarter, resident, lasting: resident - youngBytes / 2 ** 20 });
        },
        () => undefined,
      );
  });
  const byQuarter = (service: Service, field: "resident" | "lasting", fraction: number): number[] =>
    [0, 1, 2, 3].map((quarter) =>
      percentile(
        samples.filter((one) => one.service === service && one.quarter === quarter).map((one) => one[field]),
        fraction,
      ),
    );
  return () =>
    services.map((service) => ({
      name: service.name,
      quartersMiB: byQuarter(service, "resident", 0.5),
      lastingMiB: byQuarter(service, "lasting", 0.1),
    }));
}
