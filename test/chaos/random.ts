import { createHash } from "node:crypto";

/** Numbers that depend only on the seed and on how many came before. */
export class Random {
  readonly #seed: string;
  #drawn = 0;

  constructor(seed: string) {
    this.#seed = seed;
  }

  /** A whole number from `low` to `high`, both included. */
  between(low: number, high: number): number {
    const bits = createHash("sha256")
      .update(`${this.#seed}/${this.#drawn++}`)
      .digest()
      .readUInt32BE();
    return low + (bits % (high - low + 1));
  }

  pick<T>(choices: readonly T[]): T {
    return choices[this.between(0, choices.length - 1)] as T;
  }
}
