import { kubeTime } from "@flotilla/proto";
import { expect, test } from "vitest";
import { advanceRollout } from "./rollout.ts";
import { stepsOf } from "./steps.ts";

const START_MS = Date.UTC(2026, 0, 1);

/** Applications named `<step label>-<n>`, all Synced and Healthy at revision `old`. */
class Scenario {
  nowMs = START_MS;
  progress = [];

  constructor(names, maxUpdate) {
    const step = (env) => ({ matchExpressions: [{ key: "env", operator: "In", values: [env] }], maxUpdate });
    this.steps = stepsOf({ strategy: { rollingSync: { steps: [step("dev"), step("prod")] } } });
    this.apps = names.map((name) => {
      const spec = { destination: {}, source: { repoURL: "repo" } };
      return {
        app: { name, labels: { env: name.split("-")[0] }, spec },
        live: { metadata: { name }, spec },
        steps: [],
        prunes: true,
      };
    });
    for (const name of names) this.report(name, "old", "Synced");
    this.advance();
  }

  planned = (name) => this.apps.find(({ app }) => app.name === name);

  report(name, revision, status, health = "Healthy", more = {}) {
    const { live } = this.planned(name);
    live.operation = undefined;
    live.status = {
      sync: { status, revision },
      health: { status: health },
      reconciledAt: kubeTime(this.nowMs),
      ...more,
    };
  }

  advance() {
    this.nowMs += 10_000;
    const { progress, syncs, refreshes } = advanceRollout(this.steps, this.apps, this.progress, this.nowMs);
    this.progress = progress;
    for (const { live, operation } of syncs) live.operation = operation;
    return [
      ...syncs.map(({ live, operation }) => `sync ${live.metadata.name} ${operation.sync.revision}`),
      ...refreshes.map(({ metadata }) => `refresh ${metadata.name}`),
    ];
  }
}

test("step 2 waits while step 1 is still Healthy at the old revision", () => {
  const run = new Scenario(["dev-1", "prod-1"]);
  run.report("prod-1", "new", "OutOfSync");
  expect(run.advance()).toEqual(["refresh dev-1", "refresh prod-1"]);
  run.report("dev-1", "new", "OutOfSync");
  expect(run.advance()).toEqual(["sync dev-1 new"]);
  expect(run.advance()).toEqual([]);
  run.report("dev-1", "new", "Synced", "Progressing");
  expect(run.advance()).toEqual([]);
  run.report("dev-1", "new", "Synced", "Healthy", { operationState: { phase: "Running" } });
  expect(run.advance()).toEqual([]);
  run.report("dev-1", "new", "Synced");
  expect(run.advance()).toEqual(["sync prod-1 new"]);
});

test("a step on another repository must have looked since the change appeared", () => {
  const run = new Scenario(["dev-1", "prod-1"]);
  run.planned("dev-1").live.spec.source.repoURL = "other";
  run.report("prod-1", "new", "OutOfSync");
  expect(run.advance()).toEqual(["refresh dev-1"]);
  run.nowMs += 1000;
  run.report("dev-1", "old", "Synced");
  expect(run.advance()).toEqual(["sync prod-1 new"]);
});

test("a status that describes the previous spec does not count", () => {
  const run = new Scenario(["dev-1", "prod-1"]);
  run.planned("dev-1").live.status.sync.comparedTo = {
    destination: {},
    source: { repoURL: "repo", path: "before" },
  };
  run.planned("prod-1").steps = [{ path: "/spec/source/path" }];
  run.advance();
  run.planned("prod-1").steps = [];
  run.report("prod-1", "old", "OutOfSync");
  expect(run.advance()).toEqual([]);
  run.report("dev-1", "old", "Synced");
  expect(run.advance()).toEqual(["sync prod-1 old"]);
});

test.each([
  [undefined, 5],
  [2, 2],
  ["50%", 2],
  ["1%", 1],
  ["0%", 0],
  [0, 0],
])("maxUpdate %s starts %i of 5", (maxUpdate, started) => {
  const names = [1, 2, 3, 4, 5].map((n) => `dev-${n}`);
  const run = new Scenario(names, maxUpdate);
  for (const name of names) run.report(name, "new", "OutOfSync");
  expect([...run.advance(), ...run.advance()]).toHaveLength(started);
});

test("a lost request is repeated, and a failed sync is not", () => {
  const run = new Scenario(["dev-1", "prod-1"]);
  for (const name of ["dev-1", "prod-1"]) run.report(name, "new", "OutOfSync");
  run.advance();
  run.report("dev-1", "new", "OutOfSync");
  expect(run.advance()).toEqual(["sync dev-1 new"]);
  run.report("dev-1", "new", "OutOfSync", "Healthy", {
    operationState: { phase: "Failed", startedAt: kubeTime(run.nowMs) },
  });
  expect(run.advance()).toEqual([]);
  run.report("dev-1", "fixed", "OutOfSync");
  expect(run.advance()).toEqual(["sync dev-1 fixed"]);
});

test("an Application of no step is never synced, and holds nobody up", () => {
  const run = new Scenario(["other-1", "prod-1"]);
  for (const name of ["other-1", "prod-1"]) run.report(name, "new", "OutOfSync");
  expect(run.advance()).toEqual(["sync prod-1 new"]);
  expect(run.progress).toMatchObject([{ application: "prod-1", step: "2", status: "Pending" }]);
});

test("a malformed maxUpdate is refused", () => {
  expect(() => new Scenario([], "half")).toThrow('maxUpdate "half"');
});

test("a dry run is not taken for the sync that a pause kept the set from starting", () => {
  const run = new Scenario(["dev-1"]);
  run.report("dev-1", "new", "OutOfSync");
  expect(run.advance()).toEqual(["sync dev-1 new"]);
  const operationState = {
    phase: "Succeeded",
    startedAt: kubeTime(run.nowMs),
    operation: { sync: { dryRun: true } },
  };
  run.report("dev-1", "new", "OutOfSync", "Healthy", { operationState });
  expect(run.advance()).toEqual(["sync dev-1 new"]);
});
