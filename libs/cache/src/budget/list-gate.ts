import { type Clock, onAbort } from "@flotilla/runtime";

/** `needed`: an app is waiting. `retry`: the last try timed out, so this one may well do so too. */
export type ListPriority = "needed" | "background" | "retry";

/** How much later than it came a request counts as having come. None waits for ever behind later ones. */
const HANDICAP_MS: Readonly<Record<ListPriority, number>> = { needed: 0, background: 5000, retry: 30_000 };

interface Waiter {
  readonly dueMs: number;
  readonly grant: () => void;
}

/** One cluster's place at the gate. */
export class GateLane {
  held = 0;
  lastTurn = 0;
  readonly queues: Readonly<Record<ListPriority, Set<Waiter>>> = {
    needed: new Set(),
    background: new Set(),
    retry: new Set(),
  };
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
  #held = 0;
  #peak = 0;
  #waiting = 0;
  #turn = 0;
  /** The lanes that have waiters. */
  readonly #lanes = new Set<GateLane>();

  constructor(private readonly options: GateOptions) {}

  get held(): number {
    return this.#held;
  }

  /** The most permits that were ever held at once. */
  get peak(): number {
    return this.#peak;
  }

  get waiting(): number {
    return this.#waiting;
  }

  /** Runs `readPage` under a permit. It must have a deadline, and wait for nothing but its page. */
  async run<T>(
    lane: GateLane,
    priority: ListPriority,
    signal: AbortSignal,
    readPage: () => Promise<T>,
  ): Promise<T> {
    await this.#acquire(lane, priority, signal);
    try {
      return await readPage();
    } finally {
      this.#held--;
      lane.held--;
      this.#dispatch();
    }
  }

  #acquire(lane: GateLane, priority: ListPriority, signal: AbortSignal): Promise<void> {
    signal.throwIfAborted();
    const { clock, onWaited } = this.options;
    const startedMs = clock.nowMs();
    return new Promise((resolve, reject) => {
      const leave = (): void => {
        stopListening();
        this.#waiting--;
        lane.queues[priority].delete(waiter);
        if (Object.values(lane.queues).every((queue) => queue.size === 0)) this.#lanes.delete(lane);
      };
      const grant = (): void => {
        leave();
        onWaited(clock.nowMs() - startedMs);
        resolve();
      };
      const waiter = { dueMs: startedMs + HANDICAP_MS[priority], grant };
      const stopListening = onAbort(signal, () => {
        leave();
        reject(signal.reason);
      });
      this.#waiting++;
      lane.queues[priority].add(waiter);
      this.#lanes.add(lane);
      this.#dispatch();
    });
  }

  #dispatch(): void {
    const limit = this.options.isThrottled() ? 1 : this.options.permits;
    while (this.#held < limit) {
      let next: { readonly lane: GateLane; readonly waiter: Waiter } | undefined;
      for (const lane of this.#lanes) {
        if (next && (lane.held - next.lane.held || lane.lastTurn - next.lane.lastTurn) >= 0) continue;
        const waiter = this.#firstAdmissible(lane);
        if (waiter) next = { lane, waiter };
      }
      if (!next) return;
      this.#peak = Math.max(this.#peak, ++this.#held);
      next.lane.held++;
      next.lane.lastTurn = ++this.#turn;
      next.waiter.grant();
    }
  }

  #firstAdmissible({ held, queues }: GateLane): Waiter | undefined {
    const { permits } = this.options;
    const share = Math.ceil(permits / 4);
    if (held > 0 && (held >= share || this.#held >= permits / 2)) return undefined;
    // The last permit of a cluster's share is kept for what its apps are waiting on.
    const isLast = held > 0 && held === share - 1;
    let first: Waiter | undefined;
    for (const [head] of isLast ? [queues.needed] : Object.values(queues)) {
      if (head && (!first || head.dueMs < first.dueMs)) first = head;
    }
    return first;
  }
}
