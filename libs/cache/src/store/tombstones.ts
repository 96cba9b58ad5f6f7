const GENERATION_SIZE = 20_000;

/**
 * The uids of lately deleted objects, so that a slower answer cannot bring one back. It has two
 * generations, and forgets the older when the newer is full or when told to.
 */
export class Tombstones {
  #newer = new Map<string, number>();
  #older = new Map<string, number>();

  add(uid: string, epoch: number): void {
    if (uid === "") return;
    if (this.#newer.size >= GENERATION_SIZE) this.age();
    this.#newer.set(uid, epoch);
  }

  /** The epoch at which the object was known to be gone. */
  epochOf(uid: string): number | undefined {
    return this.#newer.get(uid) ?? this.#older.get(uid);
  }

  remove(uid: string): void {
    this.#newer.delete(uid);
    this.#older.delete(uid);
  }

  age(): void {
    [this.#older, this.#newer] = [this.#newer, new Map()];
  }
}
