import { hash } from "node:crypto";
import HashRing from "hashring";

/**
 * At its default of 40, hashring's count changes with the number of nodes, which moves keys.
 * Few are enough, since it is the bound on load that keeps shards even.
 */
const VIRTUAL_NODES = 16;

/** Spreads keys, and protects nothing. The one-shot call is much quicker than hashring's own. */
function digest(key: string): Buffer {
  return hash("sha1", key, "buffer");
}

/** Each cluster's order of preference among shards, by consistent hashing. */
export class Ring {
  readonly #shardIds: readonly string[];
  #ring: HashRing | undefined;

  constructor(shardIds: readonly string[]) {
    this.#shardIds = shardIds;
  }

  /** The most preferred shard that `accepts`. */
  first(server: string, accepts: (shardId: string) => boolean): string | undefined {
    this.#ring ??= new HashRing(
      Object.fromEntries(this.#shardIds.map((id) => [id, { vnodes: VIRTUAL_NODES }])),
      digest,
    );
    // Listing every shard is slow on a large ring, and one of the first few nearly always has room.
    for (let count = 2; ; count *= 4) {
      const found = this.#ring.range(server, Math.min(count, this.#shardIds.length)).find(accepts);
      if (found !== undefined || count >= this.#shardIds.length) return found;
    }
  }
}
