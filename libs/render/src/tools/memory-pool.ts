import {
  ByteBudget,
  type Cancel,
  type Clock,
  childScope,
  FlotillaError,
  type Scope,
} from "@flotilla/runtime";
import { firstShareBytes } from "./shares.ts";

/** The part of a memory budget that rendering may use. */
export type RenderMemory = {
  /** For all tools together. */
  readonly toolBytes: number;
  /** For the directories that this process reads and parses itself. */
  readonly directoryBytes: number;
  /** How far this process is over its own part just now. Tools get that much less. */
  overdraftBytes(): number;
};

/** Ends a first attempt that has kept others waiting. */
export class Evicted extends FlotillaError<"evicted"> {
  constructor() {
    super("evicted", "the tool's memory was needed by other renders");
  }
}

/** How long runs wait, with none starting, before the oldest first attempt has to make room. */
const STALL_MS = 5_000;
const CHECK_INTERVAL_MS = 250;

/** The queue of an attempt that cannot be evicted: a first one that may start helpers, or any repeated one. */
export type Queue = "helpers" | "repeats";

/**
 * Lends tools their shares, in order of arrival. A first attempt on a single share is evicted if it does not end.
 * Every other attempt first passes a gate that leaves a single share free. So runaway sources and slow hosts
 * queue behind each other, and not in front of ordinary sources.
 */
export class MemoryPool {
  readonly #all: ByteBudget;
  readonly #gate: ByteBudget;
  /** Each admits no more than fits the gate, so that the backlog of one never stands in front of the other. */
  readonly #queues: Readonly<Record<Queue, ByteBudget>>;
  /** Oldest first. */
  readonly #firstAttempts = new Set<Scope>();
  #lastStartMs = 0;
  #cancelCheck: Cancel | undefined;

  constructor(
    memory: RenderMemory,
    private readonly clock: Clock,
  ) {
    const shareBytes = firstShareBytes(memory.toolBytes);
    const allBytes = (): number => memory.toolBytes - memory.overdraftBytes();
    const gateBytes = (): number => allBytes() - shareBytes;
    this.#all = new ByteBudget(allBytes);
    this.#gate = new ByteBudget(gateBytes);
    this.#queues = {
      helpers: new ByteBudget(gateBytes),
      // Runaway charts also leave the two shares of a run with helpers.
      repeats: new ByteBudget(() => gateBytes() - 2 * shareBytes),
    };
  }

  /** Runs a first attempt on a single share. Its signal may abort with `Evicted`. */
  runEvictable<Value>(
    bytes: number,
    signal: AbortSignal,
    work: (signal: AbortSignal) => Promise<Value>,
  ): Promise<Value> {
    return this.run(bytes, signal, async () => {
      const scope = childScope(signal);
      this.#firstAttempts.add(scope);
      try {
        return await work(scope.signal);
      } finally {
        // It stays the oldest until its share is free, so that no other is evicted for the same waiter.
        setImmediate(() => this.#firstAttempts.delete(scope));
        scope.release();
      }
    });
  }

  /** Waits for the turn of an attempt that cannot be evicted. `work` then asks for its share with `run`. */
  inTurn<Value>(
    queue: Queue,
    bytes: number,
    signal: AbortSignal,
    work: () => Promise<Value>,
  ): Promise<Value> {
    const pass = (budget: ByteBudget, next: () => Promise<Value>): Promise<Value> => {
      const result = budget.run(bytes, signal, next);
      this.#watchWaiters();
      return result;
    };
    return pass(this.#queues[queue], () => pass(this.#gate, work));
  }

  async run<Value>(bytes: number, signal: AbortSignal, work: () => Promise<Value>): Promise<Value> {
    const granted = this.#all.acquire(bytes, signal);
    this.#watchWaiters();
    const release = await granted;
    this.#lastStartMs = this.clock.nowMs();
    try {
      return await work();
    } finally {
      // The caller parses the output before the event loop turns, and the share covers that too.
      setImmediate(release);
    }
  }

  #watchWaiters(): void {
    if (this.#cancelCheck) return;
    const budgets = [this.#all, this.#gate, ...Object.values(this.#queues)];
    if (budgets.every(({ waiting }) => waiting === 0)) return;
    this.#cancelCheck = this.clock.setTimer(CHECK_INTERVAL_MS, () => {
      this.#cancelCheck = undefined;
      const waiting = this.#all.waiting;
      // The overdraft may have shrunk.
      for (const budget of budgets) budget.reconsider();
      const isStuck = waiting > 0 && this.#all.waiting === waiting;
      const [oldest] = this.#firstAttempts;
      if (isStuck && this.clock.nowMs() - this.#lastStartMs >= STALL_MS) oldest?.abort(new Evicted());
      this.#watchWaiters();
    });
  }
}
