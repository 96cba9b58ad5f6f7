import { expect, test } from "vitest";
import { unservedPatch } from "./unserved-patch.ts";

const NOW = "2026-01-01T00:00:00Z";
const FINALIZER = "resources-finalizer.argocd.argoproj.io";
const green = { sync: { status: "Synced", revision: "abc" }, health: { status: "Healthy" } };

function changes(kind, { metadata = {}, ...rest }) {
  const app = { metadata: { resourceVersion: "7", ...metadata }, status: green, ...rest };
  const patch = unservedPatch(app, { kind, message: "why" }, NOW);
  return Object.fromEntries(patch.map(({ path, value }) => [path, value ?? "removed"]));
}

test("a green app turns Unknown under a precondition, and keeps its revision and warnings", () => {
  const warning = { type: "SharedResourceWarning", message: "shared" };
  expect(changes("gone", { status: { ...green, conditions: [warning] } })).toEqual({
    "/metadata/resourceVersion": "7",
    "/status/conditions": [warning, { type: "InvalidSpecError", message: "why", lastTransitionTime: NOW }],
    "/status/sync": { status: "Unknown", revision: "abc" },
    "/status/health": { status: "Unknown", lastTransitionTime: NOW },
  });
});

test("an app that already says so is left alone", () => {
  const conditions = [{ type: "ComparisonError", message: "why" }];
  const status = { conditions, sync: { status: "Unknown" }, health: { status: "Unknown" } };
  expect(changes("unowned", { status })).toEqual({});
});

test.each([
  ["gone", undefined, true],
  ["gone", "Running", true],
  ["unreadable", undefined, true],
  ["unreadable", "Running", false],
  ["unowned", undefined, false],
])("%s cluster, operation %s: it is ended: %s", (kind, phase, ended) => {
  const patch = changes(kind, { operation: { sync: {} }, status: { operationState: phase && { phase } } });
  expect("/operation" in patch).toBe(ended);
});

test.each([
  ["gone", NOW, ["example.com/other"]],
  ["gone", undefined, undefined],
  ["unreadable", NOW, undefined],
  ["unowned", NOW, undefined],
])("%s cluster, deleted at %s: finalizers become %j", (kind, deletionTimestamp, expected) => {
  const metadata = { deletionTimestamp, finalizers: [FINALIZER, "example.com/other"] };
  expect(changes(kind, { metadata })["/metadata/finalizers"]).toEqual(expected);
});
