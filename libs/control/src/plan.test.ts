import { reviewedPrune } from "@flotilla/engine";
import { lastRealSync, wasStoppedByHand } from "@flotilla/proto";
import { describe, expect, test } from "vitest";
import {
  confirmPlan,
  heldDeletion,
  planFromStatus,
  plannedOperation,
  sparedResources,
  startPatch,
  terminatePatch,
} from "./index.ts";

const sources = ["chart", "values"].map((path) => ({ repoURL: "https://git.example.com/apps", path }));
const destination = { name: "prod" };
const extra = (name) => ({ kind: "ConfigMap", name, status: "OutOfSync", requiresPruning: true });

function app({ revisions = ["a1", "b1"], resources = [extra("old")], spec = {}, annotations = {} } = {}) {
  return {
    metadata: { name: "web", namespace: "argocd", uid: "u1", annotations },
    spec: { project: "default", destination, sources, ...spec },
    status: { sync: { status: "OutOfSync", revisions, comparedTo: { sources, destination } }, resources },
  };
}

const estimate = (one) => planFromStatus(one, "no shard answered");

describe("a plan that is read from the status", () => {
  const reviewed = estimate(app());
  const confirm = (now) => confirmPlan(now, reviewed, {}, async () => estimate(now));

  test("pins every source, and a retry cannot move on", async () => {
    const retrying = app({ spec: { syncPolicy: { retry: { limit: 3, refresh: true } } } });
    const operation = plannedOperation(retrying, await confirm(retrying), { prune: true });
    expect(operation.sync).toMatchObject({ revisions: ["a1", "b1"], sources, prune: true });
    expect(operation.retry).toEqual({ limit: 3 });
    expect(reviewedPrune(operation).size).toBe(1);
  });

  test.each([
    [
      "one source has moved",
      { revisions: ["a1", "b2"], spec: { syncPolicy: { automated: {} } } },
      /Git has moved to a1, b2/,
    ],
    ["another object would go", { resources: [extra("old"), extra("more")] }, /other objects/],
    [
      "the options have changed",
      { spec: { syncPolicy: { syncOptions: ["Replace=true"] } } },
      /spec is not the one/,
    ],
    ["the destination has changed", { spec: { destination: { name: "other" } } }, /destination has changed/],
  ])("is refused once %s", async (_, change, reason) => {
    await expect(confirm(app(change))).rejects.toThrow(reason);
  });

  test("fits no other app, even one that changes between the check and the patch", () => {
    const other = { ...app(), metadata: { ...app().metadata, uid: "u2" } };
    expect(() => plannedOperation(other, reviewed, {})).toThrow(/not the one reviewed/);
  });
});

test.each(["", "{", "null", "[1]", '{"hold":7}'])("the note %j is passed over", (text) => {
  const annotations = {
    "flotilla/prune-held": "abc",
    "flotilla/held-objects": text,
    "flotilla/spared": text,
  };
  expect(heldDeletion(app({ annotations })).resources).toMatchObject([{ name: "old" }]);
  expect(sparedResources(app({ annotations }))).toEqual([]);
});

test.each([
  "{",
  "null",
  "{}",
  '{"phase":"Failed"}',
  '{"phase":"Failed","startedAt":"x","operation":{"sync":{}},"syncResult":{"resources":7}}',
])("a dry run that carries %j has no failure behind it", (value) => {
  const operation = { sync: { dryRun: true }, info: [{ name: "Failed sync before this dry run", value }] };
  expect(lastRealSync({ status: { operationState: { operation, phase: "Succeeded" } } })).toBeUndefined();
});

test.each([
  ["Operation terminated", true],
  ["Operation terminated, but a hook could not be stopped: no", true],
  ["Operation terminated: it was removed from the Application", true],
  ["Operation terminated: it timed out after 5m", false],
  ["one or more objects failed to apply", false],
])("a sync that ended with %j was stopped by hand: %j", (message, expected) => {
  expect(wasStoppedByHand({ phase: "Failed", message })).toBe(expected);
});

test("taking back a dry run that has not started restores the failed sync that it erased", () => {
  const operationState = {
    operation: { sync: {} },
    phase: "Failed",
    message: "no",
    startedAt: "2026-01-01T10:00:00Z",
  };
  const { operation } = startPatch({ ...app(), status: { operationState } }, { sync: { dryRun: true } });
  expect(terminatePatch({ ...app(), operation })).toEqual({ operation: null, status: { operationState } });
});
