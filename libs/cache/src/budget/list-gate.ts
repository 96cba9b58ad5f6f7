import { type Clock, KeyedLimiter } from "@flotilla/runtime";

/** `needed`: an app is waiting. `retry`: the last try timed out, so this one may well do so too. */
export type ListPriority = "needed" | "background" | "retry";

/** A request is ranked as if it had arrived this much later. The delay is finite, so none is starved. */
const HANDICAP_MS: Readonly<Record<ListPriority, number>> = { needed: 0, background: 5000, retry: 30_000 };

/** Identifies one cluster at the gate. */
export class GateLane {
  /** `fraction` is how much of a cluster's permits this shard may hold, where other shards serve it too. */
  constructor(readonly fraction: () => number = () => 1) {}
}

export interface GateOptions {
  readonly permits: number;
  readonly clock: Clock;
  /** While this holds, one page is read at a time. */
  readonly isThrottled: () => boolean;
  readonly onWaited: (waitedMs: number) => void;
}

/**
 * The shard's list semaphore. Clusters take turns. One holds at most a quarter of the permits, and
 * the second half of them goes only to clusters that hold none, so hung clusters leave room for others.
 */
export class ListGate {
  readonly #limiter: KeyedLimiter<GateLane>;
  readonly #share: number;

  constructor(private readonly options: GateOptions) {
    const { permits, isThrottled } = options;
    const share = Math.ceil(permits / 4);
    this.#share = share;
    this.#limiter = new KeyedLimiter({
      perKey: share,
      total: () => (isThrottled() ? 1 : permits),
      // The last permit of a cluster's share is kept for what its apps are waiting on.
      admits: ({ ofKey, total, priority }) =>
        ofKey === 0 || (total < permits / 2 && (ofKey < share - 1 || priority === "needed")),
    });
  }

  get held(): number {
    return this.#limiter.totals.held;
  }

  /** The most permits that were ever held at once. */
  get peak(): number {
    return this.#limiter.totals.peak;
  }

  get waiting(): number {
    return this.#limiter.totals.waiting;
  }

  /** Runs `readPage` under a permit. It must have a deadline, and wait for nothing but its page. */
  run<T>(
    lane: GateLane,
    priority: ListPriority,
    signal: AbortSignal,
    readPage: () => Promise<T>,
  ): Promise<T> {
    const { clock, onWaited } = this.options;
    const askedMs = clock.nowMs();
    const read = (): Promise<T> => {
      onWaited(clock.nowMs() - askedMs);
      return readPage();
    };
    const limit = Math.max(1, Math.floor(this.#share * lane.fraction()));
    return this.#limiter.run(lane, signal, read, { priority, rank: askedMs + HANDICAP_MS[priority], limit });
  }
}
