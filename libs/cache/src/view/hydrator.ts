import { abortable, SingleFlight } from "@flotilla/runtime";
import type { Feed } from "../feed/feed.ts";
import type { Reader } from "../feed/reader.ts";
import { getOrCreate } from "../maps.ts";
import type { Bucket, Entry } from "../store/entry.ts";
import type { Store } from "../store/store.ts";

/** An entry that lacks the body of one API version. */
export interface Gap {
  readonly entry: Entry;
  readonly feed: Feed;
  readonly version: string;
}

/** A list is cheaper than single reads when it is for this many objects, and they are this share of it. */
const LIST_FROM_COUNT = 4;
const LIST_FROM_SHARE = 0.05;
/** Up to this size a bucket is searched for what other apps will want next. */
const SEARCH_LIMIT = 2000;

/** Fetches the bodies of objects that were listed as metadata and have turned out to be in a tree. */
export class Hydrator {
  /** Apps that share a namespace share the list. */
  readonly #lists = new SingleFlight<Bucket, unknown>();

  constructor(
    private readonly store: Store,
    private readonly reader: Reader,
    private readonly hasRoom: () => boolean,
    private readonly signal: AbortSignal,
  ) {}

  /** Rejects at the first failure. The other reads go on until `signal` aborts. */
  async fill(gaps: readonly Gap[], signal: AbortSignal, onRead: (gap: Gap) => void): Promise<void> {
    const get = (gap: Gap): Promise<void> => this.#get(gap, signal).then(() => onRead(gap));
    const byBucket = new Map<Bucket, Gap[]>();
    const reads: Promise<unknown>[] = [];
    for (const gap of gaps) {
      if (gap.version === gap.feed.type.version) getOrCreate(byBucket, gap.entry.bucket, () => []).push(gap);
      else reads.push(get(gap));
    }
    for (const [bucket, own] of byBucket) {
      const [first] = own;
      if (first && (this.#lists.running(bucket) || this.#isWorthAList(bucket, own.length))) {
        reads.push(abortable(this.#list(first.feed, bucket), signal));
      } else {
        for (const gap of own) reads.push(get(gap));
      }
    }
    await Promise.all(reads);
  }

  /** A list brings the bodies of other apps too, which would push out those that are needed where room is short. */
  #isWorthAList({ entries }: Bucket, gaps: number): boolean {
    if (!this.hasRoom()) return false;
    let lacking = gaps;
    if (entries.size <= SEARCH_LIMIT) {
      lacking = Math.max(
        gaps,
        [...entries.values()].filter((entry) => !entry.content && this.store.isInTree(entry)).length,
      );
    }
    return lacking >= LIST_FROM_COUNT && lacking >= entries.size * LIST_FROM_SHARE;
  }

  #list(feed: Feed, bucket: Bucket): Promise<unknown> {
    return this.#lists.run(bucket, () =>
      this.reader.scan(feed.within(bucket.namespace), {
        bodies: feed.checkedBodies === "always" ? "always" : "whileRoom",
        priority: () => "needed",
        signal: this.signal,
      }),
    );
  }

  #get({ entry, feed, version }: Gap, signal: AbortSignal): Promise<void> {
    return this.reader.reread(feed.within(entry.bucket.namespace, version), entry.name, { signal });
  }
}
