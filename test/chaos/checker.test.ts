import { expect, test } from "vitest";
import {
  hookKey,
  LEADERSHIP,
  lateWrites,
  repeatedHooks,
  takenFromStalled,
  toWrites,
  wrongDeletions,
} from "./checker.ts";

const write = (fields) => ({
  atMs: 0,
  writer: "a",
  verb: "patch",
  created: false,
  resource: "configmaps",
  name: "x",
  cluster: "c",
  ...fields,
});

test("only writes that took effect count", () => {
  const event = (code, requestURI = "/") => ({
    verb: "create",
    requestURI,
    userAgent: "flotilla-shard/a",
    objectRef: { resource: "configmaps", name: "x" },
    responseStatus: { code },
    stageTimestamp: "1970-01-01T00:00:01.500000Z",
  });
  expect(toWrites([event(201), event(409), event(201, "/?dryRun=All")], () => "c")).toEqual([
    write({ atMs: 1500, verb: "create", created: true }),
  ]);
});

test.for([
  ["what Git still holds", { name: "kept", atMs: 20 }, 1],
  ["what Git removed later", { atMs: 5 }, 1],
  ["what Git had removed", { atMs: 20 }, 0],
  ["a hook", { name: "hook", resource: "jobs" }, 0],
])("deleting %s", ([, fields, breaches]) => {
  expect(wrongDeletions([write({ verb: "delete", ...fields })], new Map([["x", 10]]))).toHaveLength(breaches);
});

test.for([
  ["the owner", { atMs: 5_000 }, [0, 0]],
  ["a shard that does not own it yet", { writer: "b", atMs: 5_000 }, [0, 1]],
  ["the former owner", { atMs: 21_000 }, [0, 1]],
  ["the former owner, as its stall ends", { atMs: 30_100 }, [1, 0]],
  ["the former owner, well after its stall", { atMs: 35_000 }, [0, 1]],
])("a write by %s", ([, fields, expected]) => {
  const takeovers = [
    { atMs: 20_000, shard: "b", cluster: "c" },
    { atMs: 0, shard: "a", cluster: "c" },
  ];
  const late = lateWrites([write(fields)], takeovers, [{ shard: "a", fromMs: 9_000, untilMs: 30_000 }]);
  expect([late.withinWindow.length, late.outsideWindow.length]).toEqual(expected);
});

test.for([
  ["two objects at once", ["configmaps", "secrets"], [2, 0]],
  ["an object and then its Application", ["configmaps", "applications"], [1, 1]],
  ["the Application and then an object", ["applications", "configmaps"], [1, 1]],
])("a former owner that writes %s as its stall ends", ([, resources, expected]) => {
  const writes = resources.map((resource) => write({ resource, name: "app-1", atMs: 30_100 }));
  const stall = { shard: "a", fromMs: 9_000, untilMs: 30_000 };
  const late = lateWrites(writes, [{ atMs: 20_000, shard: "b", cluster: "c" }], [stall]);
  expect([late.withinWindow.length, late.outsideWindow.length]).toEqual(expected);
});

test("a cluster counts as taken from a stalled shard only if that shard had it", () => {
  const takeovers = ["a", "b", "c"].map((shard, at) => ({ atMs: at * 10, shard, cluster: "c" }));
  const stalled = (shard) => takenFromStalled(takeovers, [{ shard, fromMs: 15, untilMs: 25 }]);
  expect([stalled("a"), stalled("b")]).toEqual([0, 1]);
});

const terms = [
  { atMs: 0, shard: "first", cluster: LEADERSHIP },
  { atMs: 20_000, shard: "second", cluster: LEADERSHIP },
  { atMs: 0, shard: "a", cluster: "c" },
];
const leaderStall = { shard: "first", fromMs: 9_000, untilMs: 30_000 };
const statusWrite = (id, atMs, fields = {}) =>
  write({
    writer: `flotilla-coordinator/${id}`,
    resource: "applicationsets",
    cluster: undefined,
    atMs,
    ...fields,
  });

test.for([
  ["the leader", [statusWrite("first", 5_000), statusWrite("second", 21_000)], [0, 0]],
  ["the leader, to a shard's app", [statusWrite("first", 5_000, { cluster: "c" })], [0, 0]],
  ["a standby", [statusWrite("second", 5_000)], [0, 1]],
  ["a coordinator without an id", [statusWrite("", 5_000, { writer: "flotilla-coordinator" })], [0, 1]],
  ["the former leader", [statusWrite("first", 21_000)], [0, 1]],
  ["the former leader, as its stall ends", [statusWrite("first", 30_100)], [1, 0]],
  [
    "the former leader, twice as its stall ends",
    [statusWrite("first", 30_100), statusWrite("first", 30_200)],
    [1, 1],
  ],
  ["the former leader, well after its stall", [statusWrite("first", 35_000)], [0, 1]],
])("a coordinator's write by %s", ([, writes, expected]) => {
  const late = lateWrites(writes, terms, [leaderStall]);
  expect([late.withinWindow.length, late.outsideWindow.length]).toEqual(expected);
});

test("a former leader's write in the audit log is reported with who led", () => {
  const event = {
    verb: "patch",
    requestURI: "/",
    userAgent: "flotilla-coordinator/first",
    objectRef: { resource: "applicationsets", name: "app" },
    responseStatus: { code: 200 },
    stageTimestamp: "1970-01-01T00:00:40Z",
  };
  expect(
    lateWrites(
      toWrites([event], () => undefined),
      terms,
      [leaderStall],
    ).outsideWindow,
  ).toEqual([
    "1970-01-01T00:00:40.000Z flotilla-coordinator/first: patch applicationsets/app, while second held the leadership",
  ]);
});

test("the leadership counts as taken from a stalled leader only during the stall", () => {
  const stalledUntil = (untilMs) => takenFromStalled(terms, [{ ...leaderStall, untilMs }]);
  expect([stalledUntil(15_000), stalledUntil(30_000)]).toEqual([0, 1]);
});

test("a hook may run again only after a failed attempt", () => {
  const key = hookKey("app", "0123456789");
  const runs = [100, 107].map((startedAt) =>
    write({ created: true, resource: "jobs", name: `${key}-presync-${startedAt}` }),
  );
  expect(repeatedHooks(runs, new Map())).toHaveLength(1);
  expect(repeatedHooks(runs, new Map([[key, new Set(["first"])]]))).toEqual([]);
});

test("in a split cluster, a write is late unless its shard holds the app's position", () => {
  const takeovers = [
    { atMs: 0, shard: "a", cluster: "c" },
    { atMs: 10, shard: "a", cluster: "c", part: "00000000-000000ff" },
    { atMs: 10, shard: "b", cluster: "c", part: "00000100-ffffffff" },
  ];
  const isLate = (fields) => lateWrites([write(fields)], takeovers, []).outsideWindow.length > 0;
  expect(isLate({ atMs: 5, position: 256 })).toBe(false);
  expect(isLate({ atMs: 20, position: 255 })).toBe(false);
  expect(isLate({ atMs: 20, position: 256 })).toBe(true);
  expect(isLate({ atMs: 20, position: 255, writer: "b" })).toBe(true);
});
