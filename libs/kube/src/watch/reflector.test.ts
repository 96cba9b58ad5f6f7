import { FakeClock, sleep, untilAborted } from "@flotilla/runtime";
import { expect, test, vi } from "vitest";
import { Kinds } from "../client/resource-type.ts";
import { KubeError } from "../errors.ts";
import { Reflector } from "./reflector.ts";

test.each([
  [3, 6],
  [10_000, 6],
  [10_001, 3],
  [25_000, 2],
])("a kind of %i objects is checked %i times in half an hour", async (count, expected) => {
  const clock = new FakeClock();
  const life = new AbortController();
  const items = Array.from({ length: count }, (_, index) => ({
    metadata: { name: `app-${index}`, resourceVersion: "1" },
  }));
  let checks = 0;
  const client = {
    clock,
    async *pages(_type, { metadataOnly }) {
      if (metadataOnly) checks++;
      yield { items, resourceVersion: "1" };
    },
    async *watch(_type, { signal }) {
      yield { type: "BOOKMARK", object: { metadata: { resourceVersion: "1" } } };
      await untilAborted(signal);
    },
  };
  await new Reflector(client, Kinds.application, { signal: life.signal }).whenSynced();
  await clock.advance(31 * 60_000);
  life.abort();
  expect(checks).toBe(expected);
});

const at = (name, resourceVersion) => ({ metadata: { name, resourceVersion: `${resourceVersion}` } });
const CHANGES = [
  { type: "MODIFIED", object: at("early", 11) },
  { type: "MODIFIED", object: at("late", 12) },
  { type: "DELETED", object: at("early-gone", 13) },
  { type: "DELETED", object: at("late-gone", 14) },
  { type: "ADDED", object: at("new", 15) },
];

/** A server whose list, at version 10, has two slow pages. `ending` is how its first watch ends. */
function slowServer(clock, ending) {
  const seen = { lists: 0, watchedFrom: [] };
  const client = {
    clock,
    async *pages(_type, { signal }) {
      seen.lists++;
      await sleep(clock, 20_000, signal);
      yield { items: [at("early", 1), at("early-gone", 2)], resourceVersion: "10", continueToken: "more" };
      await sleep(clock, 20_000, signal);
      yield { items: [at("late", 3), at("late-gone", 4), at("same", 5)], resourceVersion: "10" };
    },
    async *watch(_type, { resourceVersion, signal }) {
      seen.watchedFrom.push(resourceVersion);
      const due = CHANGES.filter(({ object }) => object.metadata.resourceVersion > resourceVersion);
      if (seen.watchedFrom.length > 1 || ending === "never") {
        yield* due;
        return await untilAborted(signal);
      }
      yield* due.slice(0, 3);
      if (ending === "with an error") throw new Error("cut");
      if (ending === "expired") throw new KubeError("Expired", "too old");
    },
  };
  return { client, seen };
}

test.each([
  ["never", ["10", "15"]],
  ["early", ["10", "13", "15"]],
  ["with an error", ["10", "13", "15"]],
  ["expired", ["10", "13"]],
])(
  "a long list takes in the changes since it began, though the first watch ends %s",
  async (ending, watchedFrom) => {
    const clock = new FakeClock();
    const life = new AbortController();
    const { client, seen } = slowServer(clock, ending);
    const onWithdrawn = vi.fn();
    const reflector = new Reflector(client, Kinds.application, { signal: life.signal, onWithdrawn });
    await clock.advance(30_000);
    expect(reflector.synced).toBe(false);
    reflector.observe(at("early-gone", 12));
    await clock.advance(11_000);
    life.abort();
    expect(Object.fromEntries(reflector.items)).toEqual({
      early: at("early", 11),
      late: at("late", 12),
      new: at("new", 15),
      same: at("same", 5),
    });
    expect(seen).toEqual({ lists: 1, watchedFrom });
    expect(onWithdrawn.mock.calls).toEqual([["early-gone"]]);
  },
);
