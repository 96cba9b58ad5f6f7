import type { ObjectMeta } from "@flotilla/proto";
import { type Cancel, type Clock, onAbort } from "@flotilla/runtime";
import type { Feed } from "../feed/feed.ts";
import { getOrCreate } from "../maps.ts";
import type { Entry } from "../store/entry.ts";

/** An event that is only on its way arrives within this time. */
const GRACE_MS = 5000;
const MIN_RELIST_INTERVAL_MS = 60_000;

/**
 * Tells lost events from late ones. A check corrects the store at once, but it counts as a repair
 * only if the watch then stays quiet about the object. Such a watch may have lost more, so its kind is listed again.
 */
export class Repairs {
  readonly #suspects = new Map<Feed, { readonly keys: Set<string>; cancel: Cancel }>();
  readonly #relistedAtMs = new WeakMap<Feed, number>();

  constructor(
    private readonly clock: Clock,
    signal: AbortSignal,
    private readonly onRepaired: (feed: Feed, count: number) => void,
  ) {
    onAbort(signal, () => {
      for (const { cancel } of this.#suspects.values()) cancel();
    });
  }

  corrected(feed: Feed, entry: Entry): void {
    const start = (): { keys: Set<string>; cancel: Cancel } => ({
      keys: new Set(),
      cancel: this.clock.setTimer(GRACE_MS, () => this.#conclude(feed)),
    });
    getOrCreate(this.#suspects, feed, start).keys.add(`${entry.bucket.namespace}/${entry.name}`);
  }

  heard(feed: Feed, { namespace = "", name }: ObjectMeta): void {
    this.#suspects.get(feed)?.keys.delete(`${namespace}/${name}`);
  }

  #conclude(feed: Feed): void {
    const count = this.#suspects.get(feed)?.keys.size ?? 0;
    this.#suspects.delete(feed);
    if (count === 0) return;
    this.onRepaired(feed, count);
    const nowMs = this.clock.nowMs();
    if (nowMs - (this.#relistedAtMs.get(feed) ?? Number.NEGATIVE_INFINITY) < MIN_RELIST_INTERVAL_MS) return;
    this.#relistedAtMs.set(feed, nowMs);
    feed.relist();
  }
}
