import {
  type Application,
  type FleetView,
  formatDuration,
  isPartId,
  positionOf,
  spanHolds,
  spanOfId,
} from "@flotilla/proto";

/** Tells which clusters have gone unserved for too long. A standby keeps one too, so that a new leader need not wait again. */
export class UnownedClusters {
  readonly #afterMs: number;
  #sinceMs = new Map<string, number>();
  /** By assignment id. */
  #messages = new Map<string, string>();
  #overdueParts: readonly string[] = [];

  constructor(afterMs: number) {
    this.#afterMs = afterMs;
  }

  /** What to tell an app, if its cluster or its part of that is overdue. */
  message(server: string, app: Application): string | undefined {
    const part = this.#overdueParts.find((id) => {
      const span = spanOfId(id);
      return span.server === server && spanHolds(span, positionOf(app));
    });
    return this.#messages.get(part ?? server);
  }

  /** While the store is lost no shard has a lease, whatever the view last showed. Returns whether there is news. */
  observe({ clusters, problem }: FleetView, storeLost: boolean, nowMs: number): boolean {
    if (this.#afterMs === 0 || (problem && !storeLost)) return false;
    const [before, since, messages] = [this.#messages, new Map<string, number>(), new Map<string, string>()];
    const assignments = clusters.flatMap((cluster) =>
      (cluster.parts ?? [{ ...cluster, id: cluster.server }]).map((one) => ({ ...one, name: cluster.name })),
    );
    for (const { id, name, shard, reason } of assignments) {
      if (!storeLost && shard !== undefined) continue;
      const sinceMs = this.#sinceMs.get(id) ?? nowMs;
      since.set(id, sinceMs);
      if (nowMs - sinceMs < this.#afterMs) continue;
      const why = storeLost ? "the fleet's store in NATS is unavailable" : reason;
      messages.set(
        id,
        `no shard has served ${isPartId(id) ? "this app's part of " : ""}cluster ${name} for over ${formatDuration(this.#afterMs)}: ${why}`,
      );
    }
    [this.#sinceMs, this.#messages] = [since, messages];
    this.#overdueParts = [...messages.keys()].filter(isPartId);
    return [...messages].some(([server, message]) => before.get(server) !== message);
  }
}
