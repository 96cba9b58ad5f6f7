import { type FleetView, formatDuration } from "@flotilla/proto";

/** Tells which clusters have gone unserved for too long. A standby keeps one too, so that a new leader need not wait again. */
export class UnownedClusters {
  readonly #afterMs: number;
  #sinceMs = new Map<string, number>();
  #messages = new Map<string, string>();

  constructor(afterMs: number) {
    this.#afterMs = afterMs;
  }

  /** What to tell the cluster's apps, if it is overdue. */
  message(server: string): string | undefined {
    return this.#messages.get(server);
  }

  /** While the store is lost no shard has a lease, whatever the view last showed. Returns whether there is news. */
  observe({ clusters, problem }: FleetView, storeLost: boolean, nowMs: number): boolean {
    if (this.#afterMs === 0 || (problem && !storeLost)) return false;
    const [before, since, messages] = [this.#messages, new Map<string, number>(), new Map<string, string>()];
    for (const { server, name, shard, reason } of clusters) {
      if (!storeLost && shard !== undefined) continue;
      const sinceMs = this.#sinceMs.get(server) ?? nowMs;
      since.set(server, sinceMs);
      if (nowMs - sinceMs < this.#afterMs) continue;
      const why = storeLost ? "the fleet's store in NATS is unavailable" : reason;
      messages.set(
        server,
        `no shard has served cluster ${name} for over ${formatDuration(this.#afterMs)}: ${why}`,
      );
    }
    [this.#sinceMs, this.#messages] = [since, messages];
    return [...messages].some(([server, message]) => before.get(server) !== message);
  }
}
