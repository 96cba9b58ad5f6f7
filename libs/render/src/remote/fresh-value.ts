import type { Clock } from "@flotilla/runtime";

/**
 * A value loaded from elsewhere, one load at a time. A caller shares any load that started late enough
 * for it, so a burst of callers that all need a new value costs two loads at most.
 */
export class FreshValue<Value> {
  #latest: { readonly startedMs: number; readonly value: Value } | undefined;
  #running: { readonly startedMs: number; readonly result: Promise<Value> } | undefined;
  #floorMs = Number.NEGATIVE_INFINITY;

  constructor(private readonly clock: Clock) {}

  /** The last value loaded, however old. */
  get latest(): Value | undefined {
    return this.#latest?.value;
  }

  /** A failure reaches those who shared that load, and is not kept. */
  async get(notBeforeMs: number, load: () => Promise<Value>): Promise<Value> {
    const earliestMs = Math.max(notBeforeMs, this.#floorMs);
    for (;;) {
      if (this.#latest && this.#latest.startedMs >= earliestMs) return this.#latest.value;
      if (!this.#running) return this.#start(load);
      if (this.#running.startedMs >= earliestMs) return this.#running.result;
      await Promise.allSettled([this.#running.result]);
    }
  }

  /** No later caller is given a load that has already started. */
  invalidate(): void {
    this.#floorMs = this.clock.nowMs();
  }

  #start(load: () => Promise<Value>): Promise<Value> {
    const startedMs = this.clock.nowMs();
    const result = load()
      .then((value) => {
        this.#latest = { startedMs, value };
        return value;
      })
      .finally(() => {
        this.#running = undefined;
      });
    this.#running = { startedMs, result };
    return result;
  }
}
