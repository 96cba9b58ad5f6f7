import { Kinds, Reflector } from "@flotilla/kube";
import type { Application } from "@flotilla/proto";
import { every, systemClock } from "@flotilla/runtime";
import type { Service } from "@flotilla/sandbox";
import { median, usageOf } from "../bench/support/index.ts";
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
  /** Median resident memory in each quarter of the run. */
  readonly quartersMiB: readonly number[];
}

/** Samples resident memory until `signal` aborts. */
export function watchMemory(services: readonly Service[], signal: AbortSignal): () => MemoryTrend[] {
  const series = services.map((service) => ({ service, samples: [] as number[] }));
  every(systemClock, 2_000, signal, () => {
    for (const { service, samples } of series) samples.push(usageOf(service.pid).residentMiB);
  });
  return () =>
    series.map(({ service, samples }) => ({
      name: service.name,
      quartersMiB: [0, 1, 2, 3].map((quarter) =>
        median(samples.slice((samples.length * quarter) / 4, (samples.length * (quarter + 1)) / 4)),
      ),
    }));
}
