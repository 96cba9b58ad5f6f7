import { ArgoAnnotation } from "@flotilla/proto";
import { describe, expect, test } from "vitest";
import { unmet } from "./goal.ts";
import { failureOf, REQUEST_INFO, standingOf } from "./operation.ts";

const source = { repoURL: "r", path: "web", targetRevision: "v1" };
const good = { sync: { status: "Synced", comparedTo: { source } }, health: { status: "Healthy" } };
const app = ({ status = {}, ...rest } = {}) => ({
  metadata: { name: "web" },
  spec: { source },
  status: { ...good, ...status },
  ...rest,
});

describe("the command's own operation", () => {
  const [ours, theirs] = ["ours", "theirs"].map((value) => ({ info: [{ name: REQUEST_INFO, value }] }));
  const state = (operation, phase) => ({ operationState: { operation, phase } });
  test.each([
    ["queued", "behind an earlier success", { operation: ours, status: state(theirs, "Succeeded") }],
    ["running", "while it terminates", { operation: ours, status: state(ours, "Terminating") }],
    ["finished", "with a later one queued", { operation: theirs, status: state(ours, "Failed") }],
    ["absent", "after a later success", { status: state(theirs, "Succeeded") }],
    ["absent", "after an automated sync", { status: state({}, "Succeeded") }],
  ])("is %s %s", (kind, _, fields) => {
    expect(standingOf(app(fields), "ours").kind).toBe(kind);
  });
});

describe("a finished operation", () => {
  const outOfSync = app({ status: { sync: { status: "OutOfSync" } } });
  const skipped = { kind: "Secret", namespace: "prod", name: "old", status: "PruneSkipped" };
  const ended = (sync, resources, more = {}) => ({
    phase: "Succeeded",
    operation: { sync },
    syncResult: { resources },
    ...more,
  });

  test("fails the command when what it did not prune keeps the app out of sync", () => {
    expect(failureOf(ended({}, [skipped]), outOfSync)).toMatch(
      /1 extra resource, which --prune would delete: Secret prod\/old/,
    );
    expect(failureOf(ended({}, [skipped]), app())).toBeUndefined();
    expect(failureOf(ended({ dryRun: true }, [skipped]), outOfSync)).toBeUndefined();
  });

  test("names the resource that failed, and its reason once", () => {
    const failed = [{ ...skipped, status: "SyncFailed", message: "denied" }];
    const failure = (message) => failureOf(ended({}, failed, { phase: "Failed", message }), outOfSync);
    expect(failure("a task failed")).toBe("sync failed: a task failed (Secret prod/old: denied)");
    expect(failure("old: denied")).toBe("sync failed: old: denied (Secret prod/old)");
  });
});

describe("a wait for Synced and Healthy", () => {
  const goal = { sync: true, operation: true, health: ["Healthy"] };
  const last = { operation: {}, phase: "Succeeded", finishedAt: "2026-01-01T10:00:05Z" };
  test.each([
    [/to refresh/, { metadata: { annotations: { [ArgoAnnotation.refresh]: "normal" } } }],
    [/new source/, { spec: { source: { ...source, targetRevision: "v2" } } }],
    [/after the sync/, { status: { operationState: last, reconciledAt: "2026-01-01T10:00:04Z" } }],
    [/start the operation/, { operation: {} }],
    [/for Healthy; it is Progressing/, { status: { health: { status: "Progressing" } } }],
    [
      /it is Unknown; ComparisonError: no path/,
      { status: { sync: {}, conditions: [{ type: "ComparisonError", message: "no path" }] } },
    ],
  ])("goes on, saying %s", (reason, fields) => {
    expect(unmet(app(fields), goal)).toMatch(reason);
  });

  test("ends once the status is as new as the last sync", () => {
    expect(
      unmet(app({ status: { operationState: last, reconciledAt: last.finishedAt } }), goal),
    ).toBeUndefined();
  });
});
