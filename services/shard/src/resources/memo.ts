import type { KubeObject } from "@flotilla/proto";
import type { Bodies, Body, Clock } from "@flotilla/runtime";
import { LRUCache } from "lru-cache";

type Entry<Value> = {
  readonly inputs: readonly unknown[];
  readonly value: Value;
  readonly expiresMs: number;
};

/** The latest costly answer about each live object, kept while that object and the other inputs stay the same. */
export class ObjectMemo<Value> {
  readonly #entries: LRUCache<string, Entry<Value>>;
  readonly #clock: Clock;
  readonly #maxAgeMs: number;

  constructor(clock: Clock, capacity: number, maxAgeMs: number) {
    this.#clock = clock;
    this.#entries = new LRUCache({ maxSize: capacity, sizeCalculation: () => 1 });
    this.#maxAgeMs = maxAgeMs;
  }

  /** A rejection is not kept. */
  async get(
    { metadata }: KubeObject,
    others: readonly unknown[],
    compute: () => Promise<Value>,
    isUsable: (value: Value) => boolean = () => true,
  ): Promise<Value> {
    const { uid, resourceVersion } = metadata;
    if (!uid || !resourceVersion) return compute();
    const inputs = [resourceVersion, ...others];
    const known = this.#entries.get(uid);
    if (
      known &&
      known.expiresMs > this.#clock.nowMs() &&
      isUsable(known.value) &&
      inputs.every((input, at) => input === known.inputs[at])
    ) {
      return known.value;
    }
    const value = await compute();
    this.#entries.set(uid, { inputs, value, expiresMs: this.#clock.nowMs() + this.#maxAgeMs });
    return value;
  }
}

/** The same for answers that are whole objects. They are kept as bodies, within the shard's limit on those. */
export class AnswerMemo {
  readonly #memo: ObjectMemo<Body | undefined>;

  constructor(
    clock: Clock,
    capacity: number,
    private readonly bodies: Pick<Bodies, "keep">,
  ) {
    this.#memo = new ObjectMemo(clock, capacity, Number.POSITIVE_INFINITY);
  }

  async get(
    live: KubeObject,
    others: readonly unknown[],
    ask: () => Promise<KubeObject | undefined>,
  ): Promise<KubeObject | undefined> {
    let answer: KubeObject | undefined;
    const compute = async (): Promise<Body | undefined> => {
      answer = await ask();
      return answer && this.bodies.keep(answer);
    };
    const body = await this.#memo.get(live, others, compute, (known) => known?.isAtHand ?? true);
    return answer ?? body?.parse<KubeObject>();
  }
}
