import {
  ByteBudget,
  type Cancel,
  type Clock,
  childScope,
  FlotillaError,
  type Scope,
} from "@flotilla/runtime";
import { roomForLargeRuns } from "./shares.ts";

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

/**
 * Lends tools their shares, in order of arrival. Second attempts leave room for a first one, and first attempts
 * that do not end are evicted. So runaway sources queue behind each other, and not in front of sound ones.
 */
export class MemoryPool {
  readonly #all: ByteBudget;
  readonly #large: ByteBudget;
  /** Oldest first. */
  readonly #firstAttempts = new Set<Scope>();
  #lastStartMs = 0;
  #cancelCheck: Cancel | undefined;

  constructor(
    memory: RenderMemory,
    private readonly clock: Clock,
  ) {
    this.#all = new ByteBudget(() => memory.toolBytes - memory.overdraftBytes());
    this.#large = new ByteBudget(() => roomForLargeRuns(memory.toolBytes));
  }

  /** Runs a first attempt, whose signal may abort with `Evicted`. */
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

  /** Waits for a second attempt's turn. `work` then asks for its share with `run`. */
  inLargeTurn<Value>(bytes: number, signal: AbortSignal, work: () => Promise<Value>): Promise<Value> {
    return this.#large.run(bytes, signal, work);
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
    if (this.#cancelCheck || this.#all.waiting === 0) return;
    this.#cancelCheck = this.clock.setTimer(CHECK_INTERVAL_MS, () => {
      this.#cancelCheck = undefined;
      const waiting = this.#all.waiting;
      // The overdraft may have shrunk.
      this.#all.reconsider();
      const isStuck = waiting > 0 && this.#all.waiting === waiting;
      const [oldest] = this.#firstAttempts;
      if (isStuck && this.clock.nowMs() - this.#lastStartMs >= STALL_MS) oldest?.abort(new Evicted());
      this.#watchWaiters();
    });
  }
}
