import { APP_VIEW_TTL_MS } from "@flotilla/proto";
import { expect, test } from "vitest";
import { diffDelayMs, planViews } from "./view-plan.ts";

const inputs = { tree: "t", verdicts: "v", versions: "1" };
const stored = { tree: "T", managed: "M" };
const last = { inputs, stored, managedAtMs: 1_000, renderEndedMs: 500 };
const plan = (published, changed, more) =>
  planViews(published, {
    inputs: { ...inputs, ...changed },
    objects: 100,
    isRequested: false,
    nowMs: 1_500,
    renderEndedMs: 500,
    ...more,
  });

test.each([
  ["nothing", {}, {}, []],
  ["the tree", { tree: "u" }, {}, ["tree"]],
  ["a verdict", { verdicts: "w" }, {}, ["diffs"]],
  ["a version, soon after the last write", { versions: "2" }, {}, ["diffs in 1500"]],
  ["a version, later", { versions: "2" }, { nowMs: 3_000 }, ["diffs"]],
  ["nothing, on request", {}, { isRequested: true }, ["renew", "tree", "diffs"]],
  ["nothing, after a lookup", {}, { renderEndedMs: 1_400 }, ["renew", "tree", "diffs"]],
  [
    "nothing, for a quarter of their life",
    {},
    { nowMs: 1_000 + APP_VIEW_TTL_MS / 4 },
    ["renew", "tree", "diffs"],
  ],
  [
    "a verdict and the tree, in a large sync",
    { tree: "u", verdicts: "w" },
    { diffDelayMs: 9 },
    ["tree", "diffs in 9"],
  ],
  ["a version, on request", { versions: "2" }, { isRequested: true }, ["tree", "diffs"]],
])("when %s has changed", (_, changed, more, expected) => {
  const { renew, writeTree, writeManaged, managedDueInMs } = plan(last, changed, more);
  const steps = [renew && "renew", writeTree && "tree", writeManaged && "diffs"];
  expect([...steps, managedDueInMs && `diffs in ${managedDueInMs}`].filter(Boolean)).toEqual(expected);
});

test("diffs that were put off are still due after the tree is written", () => {
  const changed = { tree: "u", versions: "2" };
  const { next } = plan(last, changed);
  expect(plan(next, changed, { nowMs: 3_000 })).toMatchObject({ writeTree: false, writeManaged: true });
});

test("the first diffs of a large app are written when its sync has ended", () => {
  const during = plan(undefined, {}, { diffDelayMs: 9 });
  expect(during).toMatchObject({ writeTree: true, writeManaged: false });
  expect(plan(during.next, {}, {})).toMatchObject({ writeTree: false, writeManaged: true });
});

test.each([
  ["a small app", 0.5, "Running", 1, 0],
  ["a large one", 2, "Running", 1, 11],
  ["a huge one", 100, "Running", 1, 29],
  ["a large one that has synced for long", 2, "Running", 13, 0],
  ["a large one whose sync has ended", 2, "Succeeded", 1, 0],
  ["a large one whose sync began on a clock that is ahead", 2, "Running", -600, 0],
])("how long the diffs of %s wait", (_, MiB, phase, runningS, delayS) => {
  const resources = [{ placed: { manifest: { body: { length: MiB * 2 ** 20 } } } }];
  const operationState = { phase, startedAt: new Date(0).toISOString() };
  expect(diffDelayMs({ operationState }, { resources }, runningS * 1000)).toBe(delayS * 1000);
});
