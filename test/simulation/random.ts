import { createHash } from "node:crypto";

/** A seeded source of numbers: a 32-bit xorshift, started from a hash so that near seeds differ. */
export class Random {
  #state: number;

  constructor(seed: number) {
    this.#state = createHash("sha256").update(String(seed)).digest().readInt32LE() || 1;
  }

  between(low: number, high: number): number {
    this.#state ^= this.#state << 13;
    this.#state ^= this.#state >>> 17;
    this.#state ^= this.#state << 5;
    return low + ((this.#state >>> 0) / 2 ** 32) * (high - low);
  }

  /** Both ends included. */
  integer(low: number, high: number): number {
    return Math.floor(this.between(low, high + 1));
  }

  chance(probability: number): boolean {
    return this.between(0, 1) < probability;
  }

  pick<Item>(items: readonly Item[]): Item | undefined {
    return items[this.integer(0, items.length - 1)];
  }

  id(): string {
    return this.integer(0, 2 ** 32 - 1).toString(36);
  }
}
