import type { Feed } from "./feed.ts";

const NAMED_KINDS = 3;

/** One line for feeds that are not fresh. It has no counter or time in it, so it stays the same while they do. */
export function describeFeeds(feeds: readonly Feed[]): string {
  const labels = feeds.slice(0, NAMED_KINDS).map((feed) => feed.label);
  const more = feeds.length > NAMED_KINDS ? " and other kinds" : "";
  const [first] = feeds;
  const what =
    first?.state === "loading" ? "waiting for" : first?.state === "stale" ? "stale data for" : "cannot list";
  return `${what} ${labels.join(", ")}${more}: ${first?.reason}`;
}
