import type { Clock } from "@flotilla/runtime";

/** Remembers answers briefly. Callers that ask together share one load, and a failure is not kept. */
export class Recent<Value> {
  /** In order of insertion, so the first is the oldest. */
  readonly #entries = new Map<string, { readonly untilMs: number; readonly value: Promise<Value> }>();
  readonly #clock: Clock;
  readonly #ttlMs: number;
  readonly #capacity: number;

  constructor(clock: Clock, ttlMs: number, capacity: number) {
    this.#clock = clock;
    this.#ttlMs = ttlMs;
    this.#capacity = capacity;
  }

  get(key: string, load: () => Promise<Value>): Promise<Value> {
    const nowMs = this.#clock.nowMs();
    for (const [oldest, { untilMs }] of this.#entries) {
      if (untilMs > nowMs && this.#entries.size < this.#capacity) break;
      this.#entries.delete(oldest);
    }
    const known = this.#entries.get(key);
    if (known) return known.value;
    const value = load();
    this.#entries.set(key, { untilMs: nowMs + this.#ttlMs, value });
    value.catch(() => this.#entries.delete(key));
    return value;
  }
}
