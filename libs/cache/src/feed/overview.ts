import type { CacheState } from "@flotilla/proto";
import { describeError } from "@flotilla/runtime";
import { describeFeeds } from "./describe.ts";
import type { Feed } from "./feed.ts";

export interface Overview {
  readonly state: CacheState;
  readonly message: string | undefined;
  readonly isConnected: boolean;
  /** The feeds that have been failing for a while. One that is only being listed again is not among them. */
  readonly failing: readonly Feed[];
}

export interface DiscoveryState {
  readonly hasCatalog: boolean;
  readonly error: unknown;
}

/** A cluster's state, from that of its parts. Once it has loaded, a new kind does not make it `loading` again. */
export function overviewOf(feeds: readonly Feed[], discovery: DiscoveryState, hasLoaded: boolean): Overview {
  const troubled = feeds.filter(({ shownState }) => shownState === "stale" || shownState === "failed");
  const failing = troubled.filter((feed) => feed.isFailing);
  const isAnyFresh = feeds.some((feed) => feed.shownState === "fresh");
  const isConnected =
    isAnyFresh || (discovery.hasCatalog && discovery.error === undefined && failing.length === 0);
  const overview = (state: CacheState, message?: string): Overview => ({
    state,
    message,
    isConnected,
    failing,
  });
  if (!discovery.hasCatalog) {
    return discovery.error === undefined
      ? overview("loading")
      : overview("failed", describeError(discovery.error));
  }
  const loading = feeds.filter((feed) => feed.state === "loading");
  if (!hasLoaded && loading.length > 0) return overview("loading", describeFeeds(loading));
  if (troubled.length === 0) return overview("fresh");
  if (!feeds.some((feed) => feed.isLoaded)) return overview("failed", describeFeeds(troubled));
  const used = troubled.filter((feed) => feed.isWanted);
  if (used.length > 0) return overview("stale", describeFeeds(used));
  return overview(isAnyFresh ? "fresh" : "stale", describeFeeds(troubled));
}
