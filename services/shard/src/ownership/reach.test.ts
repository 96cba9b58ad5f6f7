import { FakeClock } from "@flotilla/runtime";
import { expect, test } from "vitest";
import { HubReach } from "./reach.ts";

const NEVER = Number.POSITIVE_INFINITY;

test.each([
  ["saves and gets events", 300, 100, 300],
  ["saves, and its watch is silent", 300, 25_000, 25_000],
  ["gets events, and has never saved", NEVER, 100, 30_000],
])("the hub's age for a shard whose probes fail and which %s", async (_title, savedMs, watchMs, ageMs) => {
  const clock = new FakeClock();
  const life = new AbortController();
  const reach = new HubReach(
    {
      clock,
      log: { debug() {} },
      signal: life.signal,
      hubClient: { listPage: () => Promise.reject(new Error("too slow")) },
      savedAgoMs: () => savedMs,
      appWatchAgeMs: () => watchMs,
    },
    "argocd",
  );
  await clock.advance(30_000);
  life.abort();
  expect(reach.ageMs).toBe(ageMs);
});
