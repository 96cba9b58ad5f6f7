import { LAST_APPLIED_ANNOTATION, matchesSelector } from "@flotilla/proto";
import { expect, test } from "vitest";
import { differences, withHunks } from "./diff.ts";
import { pageOf } from "./page.ts";
import { parseSelector } from "./selector.ts";
import { treeNodes } from "./tree.ts";
import { mergeBlockers } from "./why.ts";

test.each([
  ["", true],
  ["tier=web", true],
  ["tier==web, example.com/env in (dev, test)", true],
  ["tier!=web", false],
  ["tier notin (db),!legacy", true],
  ["legacy", false],
  ["tier=", false],
])("the selector %j matches: %s", (text, expected) => {
  expect(matchesSelector(parseSelector(text), { tier: "web", "example.com/env": "dev" })).toBe(expected);
});

test.each(["=web", "tier=web,", "tier in ()", "!tier=web", "tier>1"])(
  "the selector %j is refused",
  (text) => {
    expect(() => parseSelector(text)).toThrow(/cannot read/);
  },
);

test("an item that goes away between two pages makes no other get skipped", () => {
  const first = pageOf(["d", "b", "a", "c"], String, { limit: 2 });
  expect(first).toEqual({ total: 4, next: "b", items: ["a", "b"] });
  expect(pageOf(["d", "c", "b"], String, { limit: 2, after: first.next })).toEqual({
    total: 3,
    items: ["c", "d"],
  });
});

test("a node finds a cluster-scoped owner, and one whose owner is not in the tree is a root", () => {
  const nodes = [
    { kind: "Tenant", name: "t", uid: "1" },
    {
      kind: "Secret",
      namespace: "n",
      name: "s",
      uid: "2",
      parentRefs: [{ kind: "Tenant", namespace: "n", name: "t", uid: "1" }],
    },
    { kind: "Pod", namespace: "n", name: "p", uid: "3", parentRefs: [{ kind: "Node", name: "x", uid: "9" }] },
  ];
  const app = { status: { resources: [{ kind: "Tenant", name: "t", status: "Synced" }] } };
  expect(treeNodes(app, { nodes }).map(({ id, parents, sync }) => [id, parents, sync])).toEqual([
    ["/Tenant//t", [], "Synced"],
    ["/Secret/n/s", ["/Tenant//t"], undefined],
    ["/Pod/n/p", [], undefined],
  ]);
});

function managed(name, live, target, more = {}) {
  const json = (value) =>
    JSON.stringify(
      value && { data: { value }, metadata: { annotations: { [LAST_APPLIED_ANNOTATION]: value } } },
    );
  const [liveState, targetState] = [json(live), json(target)];
  return {
    kind: "ConfigMap",
    name,
    liveState,
    targetState,
    normalizedLiveState: liveState,
    predictedLiveState: targetState,
    ...more,
  };
}

test("a diff holds what a sync would change, and no hook or copy", () => {
  const app = { status: { resources: [{ kind: "ConfigMap", name: "old", requiresPruning: true }] } };
  const diffs = differences(app, [
    managed("same", "a", "a"),
    managed("hook", null, "a", { hook: true }),
    managed("copy", "a", null),
    managed("old", "a", null),
    managed("new", null, "a"),
    managed("edited", "a", "b", { modified: true }),
  ]).map(withHunks);
  expect(diffs.map(({ name, change, hunks }) => [name, change, hunks[0].header])).toEqual([
    ["old", "prune", "@@ -1,4 +0,0 @@"],
    ["new", "create", "@@ -0,0 +1,4 @@"],
    ["edited", "update", "@@ -1,4 +1,4 @@"],
  ]);
  expect(diffs[2].hunks[0].lines).toEqual([
    " data:",
    "-  value: a",
    "+  value: b",
    " metadata:",
    "   annotations: {}",
  ]);
});

test("a reason that the shard and the app's condition both give is listed once", () => {
  const render = { code: "render", message: "the path web does not exist" };
  const stale = { code: "cache", message: "its cache is stale" };
  const condition = { code: "condition", message: `ComparisonError: ${render.message}` };
  const guess = { code: "not-due", message: "auto-sync has not run" };
  expect(mergeBlockers([render, stale], [condition])).toEqual([stale, condition]);
  expect(mergeBlockers([stale], [guess])).toEqual([stale]);
  expect(mergeBlockers([], [guess])).toEqual([guess]);
});
