import { onAbort } from "./signals.ts";

/** The permits that are held when a waiter is considered, and the priority that it waits with. */
export type LimiterLoad = { readonly ofKey: number; readonly total: number; readonly priority: string };

export type LimiterRules = {
  readonly perKey: number;
  /** The limit over all keys. It is read before each grant: call `reconsider` after it has risen. */
  readonly total?: () => number;
  /** A further condition for a grant. It must hold when no permit is held. */
  readonly admits?: (load: LimiterLoad) => boolean;
};

/** Waiters of one key and priority go in order of arrival. Between priorities, the lowest `rank` goes first. */
export type LimiterPlace = {
  readonly priority: string;
  readonly rank: number;
  /** A limit for its key that is lower than `perKey`. It must be at least 1. */
  readonly limit?: number;
};

type Waiter = { readonly rank: number; readonly limit: number; grant(): void };
type KeyState<Key> = { readonly key: Key; held: number; readonly queues: Map<string, Set<Waiter>> };

const IN_ORDER: LimiterPlace = { priority: "", rank: 0 };

/**
 * Limits concurrency for each key and over all keys. A free permit goes to the key that holds the
 * fewest, and keys that hold equally many take turns, so a key whose work hangs cannot block the rest.
 */
export class KeyedLimiter<Key = string> {
  readonly #rules: LimiterRules;
  /** Only keys that hold a permit or wait for one. */
  readonly #keys = new Map<Key, KeyState<Key>>();
  /** The keys that have waiters, in the order of their turns. */
  readonly #turns = new Set<KeyState<Key>>();
  #held = 0;
  #peak = 0;
  #waiting = 0;

  constructor(rules: LimiterRules) {
    this.#rules = rules;
  }

  /** `peak` is the most permits that were ever held at once. */
  get totals(): { readonly held: number; readonly peak: number; readonly waiting: number } {
    return { held: this.#held, peak: this.#peak, waiting: this.#waiting };
  }

  held(key: Key): number {
    return this.#keys.get(key)?.held ?? 0;
  }

  /** Runs `work` under a permit. Aborting `signal` ends the wait; `work` must watch the signal itself. */
  async run<Value>(
    key: Key,
    signal: AbortSignal,
    work: () => Promise<Value>,
    place: LimiterPlace = IN_ORDER,
  ): Promise<Value> {
    signal.throwIfAborted();
    const state = this.#keys.get(key) ?? { key, held: 0, queues: new Map() };
    this.#keys.set(key, state);
    await this.#acquire(state, signal, place);
    try {
      return await work();
    } finally {
      this.#held--;
      state.held--;
      this.#endTurn(state);
      this.#forgetIfIdle(state);
      this.reconsider();
    }
  }

  /** Grants every permit that the rules now allow. */
  reconsider(): void {
    while (this.#held < (this.#rules.total?.() ?? Infinity)) {
      const next = this.#next();
      if (!next) return;
      this.#peak = Math.max(this.#peak, ++this.#held);
      next.state.held++;
      next.waiter.grant();
      this.#endTurn(next.state);
    }
  }

  #acquire(
    state: KeyState<Key>,
    signal: AbortSignal,
    { priority, rank, limit = Infinity }: LimiterPlace,
  ): Promise<void> {
    return new Promise((resolve, reject) => {
      const queue = state.queues.get(priority) ?? new Set();
      const leave = (): void => {
        stopListening();
        this.#waiting--;
        queue.delete(waiter);
        if (queue.size === 0) state.queues.delete(priority);
        if (state.queues.size === 0) this.#turns.delete(state);
        this.#forgetIfIdle(state);
      };
      const grant = (): void => {
        leave();
        resolve();
      };
      const waiter = { rank, limit, grant };
      const stopListening = onAbort(signal, () => {
        leave();
        reject(signal.reason);
      });
      this.#waiting++;
      state.queues.set(priority, queue.add(waiter));
      this.#turns.add(state);
      this.reconsider();
    });
  }

  #next(): { readonly state: KeyState<Key>; readonly waiter: Waiter } | undefined {
    let next: { state: KeyState<Key>; waiter: Waiter } | undefined;
    for (const state of this.#turns) {
      if (state.held >= (next?.state.held ?? this.#rules.perKey)) continue;
      const waiter = this.#firstAdmitted(state);
      if (waiter) next = { state, waiter };
      if (next?.state.held === 0) break;
    }
    return next;
  }

  #firstAdmitted({ held, queues }: KeyState<Key>): Waiter | undefined {
    let first: Waiter | undefined;
    for (const [priority, [head]] of queues) {
      if (!head || held >= head.limit || (first && first.rank <= head.rank)) continue;
      if (this.#rules.admits?.({ ofKey: held, total: this.#held, priority }) ?? true) first = head;
    }
    return first;
  }

  #endTurn(state: KeyState<Key>): void {
    if (this.#turns.delete(state)) this.#turns.add(state);
  }

  #forgetIfIdle({ key, held, queues }: KeyState<Key>): void {
    if (held === 0 && queues.size === 0) this.#keys.delete(key);
  }
}

/** @deprecated Use `KeyedLimiter` with `perKey`. */
export class KeyedSemaphore extends KeyedLimiter {
  constructor(permits: number) {
    super({ perKey: permits });
  }
}
