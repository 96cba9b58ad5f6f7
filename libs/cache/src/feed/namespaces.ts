import { abortable, SingleFlight } from "@flotilla/runtime";
import type { ClusterShare } from "../api.ts";
import type { ListPriority } from "../budget/list-gate.ts";
import type { Feed } from "./feed.ts";
import type { Reader } from "./reader.ts";

/** For more namespaces than this, a kind is listed whole. */
const SINGLE_LISTS = 3;

/**
 * The namespaces whose objects a cache keeps: all, unless it serves only a share of the cluster. It then adopts
 * each further namespace in which one of its apps has an object. Until a kind has been listed there, the lack of
 * an object says nothing.
 */
export class Namespaces {
  readonly #adopted = new Set<string>();
  readonly #listed = new WeakMap<Feed, Set<string>>();
  readonly #lists = new SingleFlight<Feed, void>();
  #isFilling = false;

  constructor(
    readonly share: ClusterShare | undefined,
    private readonly reader: () => Reader,
    private readonly signal: AbortSignal,
  ) {}

  keeps(namespace: string): boolean {
    return !this.share || namespace === "" || this.#adopted.has(namespace) || this.share.keeps(namespace);
  }

  /** Keeps these namespaces from now on. Returns those that are not the share's own. */
  adopt(namespaces: Iterable<string>): string[] {
    const foreign = [...new Set(namespaces)].filter((one) => one !== "" && this.share?.keeps(one) === false);
    for (const namespace of foreign) this.#adopted.add(namespace);
    return foreign;
  }

  /** Those of the adopted `namespaces` in which the feed may lack objects. */
  unlisted(feed: Feed, namespaces: Iterable<string>): string[] {
    if (!feed.type.namespaced || !feed.isLoaded) return [];
    const listed = this.#listed.get(feed);
    return [...namespaces].filter((one) => !listed?.has(one) && (feed.namespace ?? one) === one);
  }

  /** Lists the feed in these adopted namespaces. Apps that wait for the same kind share the list. */
  async list(feed: Feed, namespaces: readonly string[], signal: AbortSignal): Promise<void> {
    while (this.unlisted(feed, namespaces).length > 0)
      await abortable(this.#listOnce(feed, "needed"), signal);
  }

  /** Lists, one at a time, the kinds that no view has waited for. What fails is tried at the next call. */
  async fill(feeds: () => Iterable<Feed>): Promise<void> {
    if (this.#isFilling || this.#adopted.size === 0) return;
    this.#isFilling = true;
    for (const feed of [...feeds()]) {
      if (feed.state === "fresh") await this.#listOnce(feed, "background").catch(() => undefined);
    }
    this.#isFilling = false;
  }

  #listOnce(feed: Feed, priority: ListPriority): Promise<void> {
    return this.#lists.run(feed, async () => {
      const namespaces = this.unlisted(feed, this.#adopted);
      const options = { bodies: feed.checkedBodies, priority: () => priority, signal: this.signal };
      for (const namespace of namespaces.length > SINGLE_LISTS ? [undefined] : namespaces)
        await this.reader().scan(feed.within(namespace), options);
      if (namespaces.length > 0)
        this.#listed.set(feed, new Set([...(this.#listed.get(feed) ?? []), ...namespaces]));
    });
  }
}
