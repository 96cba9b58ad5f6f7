import type { KubeObject } from "@flotilla/proto";
import type { Clock } from "@flotilla/runtime";

type Entry<Value> = {
  readonly inputs: readonly unknown[];
  readonly value: Value;
  readonly expiresMs: number;
};

/** The latest costly answer about each live object, kept while that object and the other inputs stay the same. */
export class ObjectMemo<Value> {
  readonly #entries = new Map<string, Entry<Value>>();
  readonly #clock: Clock;
  readonly #capacity: number;
  readonly #maxAgeMs: number;

  constructor(clock: Clock, capacity: number, maxAgeMs: number) {
    this.#clock = clock;
    this.#capacity = capacity;
    this.#maxAgeMs = maxAgeMs;
  }

  /** A rejection is not kept. */
  async get(
    { metadata }: KubeObject,
    others: readonly unknown[],
    compute: () => Promise<Value>,
  ): Promise<Value> {
    const { uid, resourceVersion } = metadata;
    if (!uid || !resourceVersion) return compute();
    const inputs = [resourceVersion, ...others];
    const known = this.#entries.get(uid);
    if (
      known &&
      known.expiresMs > this.#clock.nowMs() &&
      inputs.every((input, at) => input === known.inputs[at])
    ) {
      return known.value;
    }
    const value = await compute();
    this.#entries.delete(uid);
    this.#entries.set(uid, { inputs, value, expiresMs: this.#clock.nowMs() + this.#maxAgeMs });
    for (const oldest of this.#entries.keys()) {
      if (this.#entries.size <= this.#capacity) break;
      this.#entries.delete(oldest);
    }
    return value;
  }
}
