import { DEPLOYED_HEAL_INFO, kubeTime, rolloutRecordOf } from "@flotilla/proto";
import { describe, expect, test } from "vitest";
import { nextStatus } from "../status.ts";
import { rollbackOperation, stopSteps } from "./abort.ts";
import { describeIdlePolicy, policyOf } from "./policy.ts";
import { advanceRollout } from "./rollout.ts";
import { stepsOf, withHealing } from "./steps.ts";

const START_MS = Date.UTC(2026, 0, 1);
const SOAK = { "flotilla/soak": "60s" };
const budget = (value) => ({ "flotilla/max-failures": value });

/** Applications named `<step label>-<n>`, all deployed, Synced and Healthy at revision `old`. */
class Scenario {
  nowMs = START_MS;
  status = {};
  #requests = 0;

  constructor(names, maxUpdate, annotations = {}) {
    const step = (env) => ({ matchExpressions: [{ key: "env", operator: "In", values: [env] }], maxUpdate });
    this.steps = stepsOf({ strategy: { rollingSync: { steps: [step("dev"), step("prod")] } } });
    this.annotations = { ...annotations };
    this.apps = [];
    for (const name of names) {
      this.add(name);
      this.finish(name, "old");
    }
    this.advance();
  }

  planned = (name) => this.apps.find(({ app }) => app.name === name);

  get progress() {
    return this.status.applicationStatus;
  }

  get record() {
    return rolloutRecordOf(this);
  }

  add(name) {
    const spec = { destination: {}, source: { repoURL: "repo" } };
    const app = { name, labels: { env: name.split("-")[0] }, spec };
    this.apps.push({ app, live: { metadata: { name, namespace: "argocd" }, spec }, steps: [], prunes: true });
  }

  report(name, revision, status, health = "Healthy", more = {}) {
    const { live } = this.planned(name);
    const before = live.status?.health;
    live.operation = undefined;
    live.status = {
      history: live.status?.history,
      sync: { status, revision },
      health:
        before?.status === health ? before : { status: health, lastTransitionTime: kubeTime(this.nowMs) },
      reconciledAt: kubeTime(this.nowMs),
      ...more,
    };
  }

  /** Every Application sees a commit, which changes all but those in `same`. */
  commit(revision, same = []) {
    for (const { app, live } of this.apps) {
      const { operationState, health } = live.status;
      const status = same.includes(app.name) ? "Synced" : "OutOfSync";
      this.report(app.name, revision, status, health.status, { operationState });
    }
  }

  /** The requested sync ends. */
  finish(name, revision, health = "Healthy", phase = "Succeeded") {
    const { operation = {}, status, spec } = this.planned(name).live;
    const before = status?.history ?? [];
    const entry = { id: before.length, revision, source: { ...spec.source } };
    const operationState = { operation, phase, startedAt: kubeTime(this.nowMs), syncResult: { revision } };
    const history = phase === "Succeeded" ? [...before, entry] : before;
    const compared = status?.sync.revision ?? revision;
    this.report(name, compared, compared === revision ? "Synced" : "OutOfSync", health, {
      operationState,
      history,
    });
  }

  lose(name) {
    const { operationState } = this.planned(name).live.status;
    this.report(name, undefined, "Unknown", "Unknown", { operationState });
  }

  request(action, more) {
    const stamp = { token: `t${this.#requests++}`, by: "ops", at: new Date(this.nowMs).toISOString() };
    const request = { action, rollout: this.record.id, ...stamp, ...more };
    this.annotations["flotilla/rollout-request"] = JSON.stringify(request);
  }

  advance(seconds = 10) {
    this.nowMs += seconds * 1000;
    const set = { metadata: { annotations: this.annotations }, status: this.status };
    const rollout = advanceRollout(this.steps, this.apps, this.progress ?? [], this.nowMs, set);
    this.status = nextStatus(this.status, { rollout, owned: [] }, this.nowMs);
    const { syncs, stops, rollbacks, refreshes } = rollout;
    for (const { live, operation } of syncs) live.operation = operation;
    for (const one of rollbacks) one.live.operation = rollbackOperation(one.live, one);
    return [
      ...stops.map(({ metadata }) => `stop ${metadata.name}`),
      ...syncs.map(({ live, operation }) => `sync ${live.metadata.name} ${operation.sync.revision}`),
      ...rollbacks.map(({ live }) => `return ${live.metadata.name} ${live.operation.sync.revision}`),
      ...refreshes.map(({ metadata }) => `refresh ${metadata.name}`),
    ];
  }

  /** Lets time pass, and then has every Application compared again. */
  wait(seconds) {
    this.nowMs += seconds * 1000;
    for (const { live } of this.apps) live.status.reconciledAt = kubeTime(this.nowMs);
    return this.advance(0);
  }
}

/** A rollout of `new` whose first step has just been deployed. */
function afterDev(annotations, names = ["dev-1", "prod-1"], health = "Healthy") {
  const run = new Scenario(names, undefined, annotations);
  run.commit("new");
  run.advance();
  for (const name of names) if (name.startsWith("dev")) run.finish(name, "new", health);
  return run;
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

describe("steps that spell one branch differently", () => {
  function spelledTwice() {
    const run = new Scenario(["dev-1", "prod-1"]);
    run.planned("dev-1").live.spec.source.targetRevision = "main";
    run.planned("prod-1").live.spec.source.targetRevision = "refs/heads/main";
    run.advance();
    return run;
  }

  test("deploy one commit in order, however recently the first has looked", () => {
    const run = spelledTwice();
    run.report("prod-1", "new", "OutOfSync");
    run.advance();
    expect(run.wait(10)).not.toContain("sync prod-1 new");
    run.report("dev-1", "new", "OutOfSync");
    expect(run.advance()).toEqual(["sync dev-1 new"]);
    run.finish("dev-1", "new");
    expect(run.advance()).toEqual(["sync prod-1 new"]);
  });

  test("come to one revision where the stored entries have one for each spelling", () => {
    const run = spelledTwice();
    run.progress.find(({ application }) => application === "prod-1").targetRevisions = ["new"];
    run.report("prod-1", "new", "OutOfSync");
    expect(run.advance().sort()).toEqual(["refresh dev-1", "refresh prod-1"]);
    const { id } = run.record;
    expect(run.wait(10)).not.toContain("sync prod-1 new");
    expect(run.record).toMatchObject({ id, revisions: ["old"] });
    run.report("dev-1", "new", "OutOfSync");
    expect(run.advance()).toEqual(["sync dev-1 new"]);
  });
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
  run.commit("fixed");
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

test("a sync pins its sources, and no retry may move to a later commit", () => {
  const run = new Scenario(["dev-1"]);
  run.planned("dev-1").app.spec.syncPolicy = { retry: { limit: 2, refresh: true } };
  run.commit("new");
  run.advance();
  const { sync, retry } = run.planned("dev-1").live.operation;
  expect([sync.source, retry]).toEqual([{ repoURL: "repo" }, { limit: 2 }]);
});

describe("the annotations", () => {
  test.each([
    ["flotilla/soak", "ten minutes"],
    ["flotilla/soak", ""],
    ["flotilla/soak", "-5m"],
    ["flotilla/soak", "99999999999d"],
    ["flotilla/max-failures", "-1"],
    ["flotilla/max-failures", "1.5"],
    ["flotilla/max-failures", "101%"],
    ["flotilla/gates", "0"],
    ["flotilla/gates", "3"],
    ["flotilla/gates", "1 2"],
    ["flotilla/gates", "prod"],
  ])("%s: %j stops every sync until it is mended, and is named", (name, value) => {
    const run = new Scenario(["dev-1", "prod-1"], undefined, { [name]: value });
    run.commit("new");
    expect([run.advance(), run.record.state]).toEqual([[], "Halted"]);
    const condition = run.status.conditions.find(({ type }) => type === "RolloutSettingsInvalid");
    expect(condition.message).toContain(`${name} is ${JSON.stringify(value)}`);
    run.annotations = {};
    expect(run.advance()).toEqual(["sync dev-1 new"]);
  });

  test.each([
    ["2", 90, 2],
    [" 5% ", 90, 4],
    ["5%", 1, 0],
    ["100%", 9, 9],
  ])("a budget of %j lets a step of %i lose %i", (value, size, allowed) => {
    expect(policyOf(budget(value), 2).budget(size)).toBe(allowed);
  });

  test("say that they do nothing without a RollingSync", () => {
    const idlePolicy = describeIdlePolicy({ ...SOAK, other: "x" });
    const { conditions } = nextStatus({}, { rollout: "none", idlePolicy, owned: [] }, START_MS);
    expect(conditions.at(-1)).toMatchObject({
      type: "RolloutSettingsIgnored",
      message: expect.stringMatching(/^flotilla\/soak does nothing/),
    });
    expect(describeIdlePolicy({ other: "x" })).toBeUndefined();
  });

  test.each([
    [{ selfHeal: true }, { "flotilla/heal-deployed": "true" }],
    [{ selfHeal: true, enabled: false }, {}],
    [{ prune: true }, {}],
  ])("a template with %j gets %j", (automated, annotations) => {
    expect(withHealing({ annotations: {}, spec: { syncPolicy: { automated } } }).annotations).toEqual(
      annotations,
    );
  });
});

describe("a soak", () => {
  test("lasts its time, and ends only with a comparison from after it", () => {
    const run = afterDev(SOAK);
    expect([run.advance(), run.record.state]).toEqual([[], "Soaking"]);
    expect(run.wait(59)).toEqual([]);
    expect(run.advance(3)).toEqual(["refresh dev-1"]);
    expect(run.wait(0)).toEqual(["sync prod-1 new"]);
    run.finish("prod-1", "new");
    expect([run.advance(), run.record.state]).toEqual([[], "Complete"]);
  });

  test.each([
    ["Degraded", "Halted"],
    ["Progressing", "Progressing"],
    ["Degraded", "unseen"],
  ])("starts again after the app was %s, with the rollout %s meanwhile", (health, state) => {
    const run = afterDev(SOAK);
    run.advance();
    run.wait(50);
    run.report("dev-1", "new", "Synced", health);
    if (state !== "unseen") expect([run.wait(100), run.record.state]).toEqual([[], state]);
    run.report("dev-1", "new", "Synced");
    expect([run.wait(20), run.wait(59), run.wait(1)]).toEqual([[], [], ["sync prod-1 new"]]);
  });

  test("goes on past a failure that the budget allows", () => {
    const run = afterDev({ ...SOAK, ...budget("1") }, ["dev-1", "dev-2", "prod-1"]);
    run.advance();
    run.report("dev-2", "new", "Synced", "Degraded");
    expect([run.wait(59), run.wait(1)]).toEqual([[], ["sync prod-1 new"]]);
  });

  test("starts again for a commit that changes nothing in its step", () => {
    const run = afterDev(SOAK);
    run.advance();
    run.wait(50);
    run.commit("newer", ["dev-1"]);
    expect([run.wait(0), run.wait(59), run.wait(1)]).toEqual([[], [], ["sync prod-1 newer"]]);
  });

  test("starts again for a spec that changes only a later step", () => {
    const run = afterDev(SOAK);
    run.advance();
    run.wait(50);
    run.planned("prod-1").live.spec.source.path = "other";
    expect([run.wait(0), run.wait(59), run.wait(1)]).toEqual([[], [], ["sync prod-1 new"]]);
  });

  test("does not start again once the rollout is complete, even for an app that joins", () => {
    const run = afterDev(SOAK);
    run.advance();
    run.wait(60);
    run.finish("prod-1", "new");
    run.advance();
    const { id } = run.record;
    for (const [sync, health] of [
      ["OutOfSync", "Healthy"],
      ["Synced", "Degraded"],
      ["Unknown", "Unknown"],
      ["Synced", "Healthy"],
    ]) {
      run.report("dev-1", "new", sync, health);
      expect([run.advance(), run.record]).toMatchObject([[], { id, state: "Complete" }]);
    }
    run.add("prod-2");
    run.report("prod-2", "new", "OutOfSync", "Missing");
    expect(run.advance()).toEqual(["sync prod-2 new"]);
  });

  test("is not needed by a commit that changes nothing, until an app joins that needs it", () => {
    const run = new Scenario(["dev-1", "prod-1"], undefined, SOAK);
    run.commit("new", ["dev-1", "prod-1"]);
    expect([run.advance(), run.record.state]).toEqual([[], "Complete"]);
    run.add("prod-2");
    run.report("prod-2", "new", "OutOfSync", "Missing");
    expect([run.advance(), run.wait(60)]).toEqual([[], ["sync prod-2 new"]]);
  });
});

describe("failures", () => {
  const THREE = ["dev-1", "dev-2", "dev-3", "prod-1"];

  test.each([
    [budget("1"), 1, ["sync dev-2 new", "sync dev-3 new"], "Progressing"],
    [budget("1"), 2, [], "Halted"],
    [budget("0"), 1, [], "Halted"],
    [{}, 1, ["sync dev-2 new", "sync dev-3 new"], "Halted"],
  ])("with %j and %i unreachable, the step does %j and is %s", (annotations, lost, actions, state) => {
    const run = new Scenario(THREE, undefined, annotations);
    run.commit("new");
    for (const name of THREE.slice(0, lost)) run.lose(name);
    expect([run.advance(), run.record.state]).toEqual([actions, state]);
  });

  test.each([
    [budget("1"), ["sync dev-2 new"]],
    [{}, []],
  ])("with %j, a Degraded app's place under maxUpdate goes to %j", (annotations, actions) => {
    const run = new Scenario(THREE, 1, annotations);
    run.commit("new");
    run.advance();
    run.finish("dev-1", "new", "Degraded");
    expect(run.advance()).toEqual(actions);
  });

  test("a skipped app gets the revision when it returns, but not while an earlier step is broken", () => {
    const run = new Scenario(["dev-1", "dev-2", "prod-1", "prod-2"], undefined, budget("1"));
    run.commit("new", ["dev-1", "dev-2"]);
    run.lose("prod-2");
    expect(run.advance()).toEqual(["sync prod-1 new"]);
    run.finish("prod-1", "new");
    run.advance();
    expect(run.record).toMatchObject({ state: "Complete", message: expect.stringContaining("prod-2") });
    for (const name of ["dev-1", "dev-2"]) run.report(name, "new", "Synced", "Degraded");
    run.report("prod-2", "new", "OutOfSync");
    expect([run.advance(), run.record.state]).toEqual([[], "Halted"]);
    run.report("dev-1", "new", "Synced");
    expect(run.advance()).toEqual(["sync prod-2 new"]);
  });

  test("a failed hook halts it though the app is Synced, and the next commit runs the sync again", () => {
    const run = new Scenario(["dev-1", "prod-1"]);
    run.commit("new");
    run.advance();
    run.finish("dev-1", "new", "Healthy", "Failed");
    expect([run.advance(), run.record.failures]).toMatchObject([[], [{ reason: "failed to sync" }]]);
    run.commit("newer", ["dev-1"]);
    expect(run.advance()).toEqual(["sync dev-1 newer"]);
  });

  test("what the last commit broke does not halt the commit that mends it", () => {
    const run = afterDev({}, undefined, "Degraded");
    run.advance();
    run.commit("fix");
    expect(run.advance()).toEqual(["sync dev-1 fix"]);
    const { live } = run.planned("dev-1");
    live.status.operationState = {
      operation: live.operation,
      phase: "Running",
      startedAt: kubeTime(run.nowMs),
    };
    expect([run.advance(), run.record.state]).toEqual([[], "Progressing"]);
  });

  test("a render error from before the rollout counts once the app has looked again", () => {
    const run = new Scenario(["dev-1", "prod-1"]);
    const conditions = [{ type: "ComparisonError", message: "Failed to load target state: bad YAML" }];
    run.report("dev-1", undefined, "Unknown", "Healthy", { conditions });
    run.report("prod-1", "new", "OutOfSync");
    expect([run.advance(), run.record.state]).toEqual([["refresh dev-1"], "Progressing"]);
    expect([run.wait(1), run.record.state]).toEqual([[], "Halted"]);
  });

  test("a repair of drift is neither a step's sync nor its failure", () => {
    const run = new Scenario(["dev-1"]);
    run.commit("new");
    run.advance();
    const operation = { info: [DEPLOYED_HEAL_INFO] };
    const operationState = { operation, phase: "Failed", startedAt: kubeTime(run.nowMs) };
    run.report("dev-1", "new", "OutOfSync", "Healthy", { operationState });
    expect([run.advance(), run.record.failures]).toEqual([["sync dev-1 new"], []]);
  });

  test("an app whose row is not valid holds the later steps", () => {
    const run = new Scenario(["dev-1", "prod-1"]);
    run.planned("dev-1").problem = "has a row that is not valid";
    run.commit("new");
    expect([run.advance(), run.record.state]).toEqual([[], "Halted"]);
  });
});

describe("a canary", () => {
  test("that is rolled back by hand does not let the revision through", () => {
    const run = afterDev(SOAK);
    run.advance();
    run.finish("dev-1", "old");
    expect([run.wait(100), run.wait(100), run.record.state]).toEqual([[], [], "Halted"]);
  });

  test.each([
    ["Degraded", (run) => run.finish("dev-1", "new", "Degraded"), []],
    ["unreachable", (run) => run.lose("dev-1"), ["sync prod-1 new"]],
  ])(
    "that is %s, under a budget larger than its step, is judged by whether the revision is to blame",
    (_, spoil, actions) => {
      const run = new Scenario(["dev-1", "prod-1"], undefined, budget("2"));
      run.commit("new");
      run.advance();
      spoil(run);
      expect(run.advance()).toEqual(actions);
    },
  );

  test("that was Degraded does not pass under a budget by becoming unreachable, even for a later commit", () => {
    const run = afterDev(budget("2"), undefined, "Degraded");
    run.advance();
    run.lose("dev-1");
    expect([run.advance(), run.record.failures[0].reason]).toEqual([
      [],
      "cannot be compared, and was failing when last seen",
    ]);
    run.report("prod-1", "unrelated", "OutOfSync");
    expect([run.advance(), run.record.state]).toEqual([[], "Halted"]);
    run.report("dev-1", "unrelated", "Synced");
    expect(run.advance()).toEqual(["sync prod-1 unrelated"]);
  });

  test("that leaves its step pauses the rollout", () => {
    const run = afterDev(SOAK, undefined, "Degraded");
    run.advance();
    run.apps.shift();
    expect([run.advance(), run.record.paused.reason]).toEqual([[], "step 1 has lost all its apps"]);
    run.request("resume");
    expect(run.advance()).toEqual(["sync prod-1 new"]);
  });

  test("whose failed sync is erased by a repair of drift is synced again", () => {
    const run = new Scenario(["dev-1"]);
    run.commit("new");
    run.advance();
    const last = (operation, phase) => ({
      operationState: { operation, phase, startedAt: kubeTime(run.nowMs) },
    });
    run.report("dev-1", "new", "OutOfSync", "Healthy", last(run.planned("dev-1").live.operation, "Failed"));
    expect([run.advance(), run.record.state]).toEqual([[], "Halted"]);
    run.report("dev-1", "new", "OutOfSync", "Healthy", last({ info: [DEPLOYED_HEAL_INFO] }, "Succeeded"));
    expect(run.advance()).toEqual(["sync dev-1 new"]);
  });
});

test.each([
  [{ "dev-1": "dev-2" }, ["sync dev-2 new"], undefined],
  [{ "dev-1": "prod-1" }, ["sync dev-2 new"], "depends on prod-1, of step 2"],
  [{ "dev-1": "dev-2", "dev-2": "dev-1" }, [], "depends on dev-2, which cannot be deployed"],
  [{ "dev-1": "elsewhere/dev-2" }, ["sync dev-1 new"], undefined],
])("with the dependencies %j and one place, it does %j", (dependencies, actions, failure) => {
  const run = new Scenario(["dev-1", "dev-2", "prod-1"], 1);
  for (const [name, on] of Object.entries(dependencies))
    run.planned(name).live.metadata.annotations = { "flotilla/depends-on": on };
  run.commit("new");
  expect([run.advance(), run.record.failures[0]?.reason]).toEqual([actions, failure]);
});

describe("requests", () => {
  const GATE = { "flotilla/gates": "2" };

  test("a promotion opens its gate for one revision", () => {
    const run = afterDev(GATE);
    expect([run.advance(), run.record.state]).toEqual([[], "Gated"]);
    run.request("promote", { step: 2 });
    expect(run.advance()).toEqual(["sync prod-1 new"]);
    run.commit("newer", ["dev-1"]);
    expect([run.advance(), run.record.state]).toEqual([[], "Gated"]);
  });

  test("a promotion does not cover a repository that joins the set later", () => {
    const run = afterDev(GATE);
    run.advance();
    run.request("promote", { step: 2 });
    run.advance();
    run.finish("prod-1", "new");
    run.advance();
    run.add("prod-2");
    run.planned("prod-2").live.spec.source.repoURL = "other";
    run.report("prod-2", "first", "OutOfSync", "Missing");
    expect([run.advance(), run.record.state]).toEqual([[], "Gated"]);
  });

  test("a promotion does not shorten a soak", () => {
    const run = afterDev({ ...GATE, ...SOAK });
    run.advance();
    run.request("promote", { step: 2 });
    expect([run.wait(59), run.wait(1)]).toEqual([[], ["sync prod-1 new"]]);
  });

  test.each([
    ["promote", "Gated", { step: 2 }, true],
    ["abort", "Gated", {}, true],
    ["pause", "Paused", {}, false],
  ])("a request to %s that a commit overtakes leaves it %s", (action, state, more, isRefused) => {
    const run = afterDev(GATE);
    run.advance();
    run.request(action, more);
    run.commit("newer", ["dev-1"]);
    expect([run.advance(), run.record.state, "refusal" in run.record.answer]).toEqual([[], state, isRefused]);
  });

  test("a pause outlasts a new commit", () => {
    const run = afterDev({});
    run.request("pause", { reason: "sale" });
    expect([run.advance(), run.record.message]).toEqual([
      [],
      "Rolling out step 2, which is paused by ops (sale)",
    ]);
    run.commit("newer");
    expect(run.advance()).toEqual([]);
    run.request("resume");
    expect(run.advance()).toEqual(["sync dev-1 newer"]);
  });

  test.each([
    ["request", (run) => Object.assign(run.annotations, { "flotilla/rollout-request": "abort" })],
    ["record", (run) => Object.assign(run.status.conditions.at(-1), { message: '{"version":2}' })],
  ])("a %s that cannot be read pauses it", (_, spoil) => {
    const run = afterDev({});
    spoil(run);
    expect([run.advance(), run.record.paused.reason]).toEqual([[], expect.stringContaining("not be read")]);
  });

  test("a promotion does not outlast another controller's turn", () => {
    const run = afterDev(GATE);
    run.advance();
    run.request("promote", { step: 2 });
    run.advance();
    run.commit("newer", ["dev-1"]);
    for (const entry of run.progress)
      Object.assign(entry, { message: "", status: "Waiting", targetRevisions: ["newer"] });
    expect([run.advance(), run.record.state]).toEqual([[], "Gated"]);
  });

  test("the record of 1,000 failed apps is small", () => {
    const names = Array.from({ length: 1000 }, (_, index) => `dev-${index}`);
    const run = new Scenario([]);
    for (const name of names) run.add(name);
    for (const { live } of run.apps) live.status = { sync: { status: "Unknown" } };
    run.advance();
    expect(run.record.steps[0].failed).toBe(1000);
    expect(JSON.stringify(run.record).length).toBeLessThan(2500);
  });
});

describe("an abort", () => {
  test("ends the running syncs, and holds until a new commit, whatever a late app reports", () => {
    const run = new Scenario(["dev-1", "prod-1"]);
    run.report("dev-1", "new", "OutOfSync");
    run.advance();
    run.request("abort");
    expect(run.advance()).toContain("stop dev-1");
    expect(stopSteps(run.planned("dev-1").live)).toEqual([{ op: "remove", path: "/operation" }]);
    run.report("dev-1", "new", "OutOfSync");
    run.report("prod-1", "between", "OutOfSync");
    expect([run.advance(), run.record.state]).toEqual([["refresh prod-1", "refresh dev-1"], "Aborted"]);
    run.commit("fix");
    expect(run.advance()).toEqual(["sync dev-1 fix"]);
  });

  test("rolls back the updated apps and no others, and names one that had nothing", () => {
    const run = new Scenario(["dev-1", "dev-2", "prod-1"]);
    run.planned("dev-1").live.spec.source.path = "changed";
    run.add("dev-3");
    run.report("dev-3", "new", "OutOfSync", "Missing");
    run.commit("new", ["dev-2"]);
    run.advance();
    for (const name of ["dev-1", "dev-3"]) run.finish(name, "new", "Degraded");
    run.request("abort", { rollback: true });
    expect([run.advance(), run.record.state]).toEqual([["return dev-1 old"], "RollingBack"]);
    expect(run.planned("dev-1").live.operation).toMatchObject({ initiatedBy: { automated: true } });
    expect(run.planned("dev-1").live.operation.sync.source).toEqual({ repoURL: "repo" });
    run.finish("dev-1", "old");
    expect([run.advance(), run.advance()]).toEqual([[], []]);
    expect(run.record).toMatchObject({
      state: "Aborted",
      rollback: { restored: 1, leftAlone: { names: ["dev-3"] } },
    });
  });

  test.each([
    ["Degraded", ["return dev-1 old"]],
    ["Healthy", ["return dev-1 old"]],
  ])("after an unrelated commit, an app that the last rollout left %s gets %j", (health, actions) => {
    const run = afterDev(SOAK, undefined, health);
    run.advance();
    run.commit("unrelated", ["dev-1"]);
    run.advance();
    run.request("abort", { rollback: true });
    expect(run.advance()).toEqual(actions);
  });

  test("outlasts an edit of an app that the rollout had not come to", () => {
    const run = afterDev(SOAK);
    run.advance();
    run.request("abort");
    run.advance();
    run.planned("prod-1").live.spec.source.path = "other";
    expect([run.advance(), run.record.state]).toEqual([[], "Aborted"]);
  });

  test("whose apps have all left the set ends with a new commit, and not with an edit", () => {
    const run = afterDev({}, undefined, "Degraded");
    run.advance();
    run.request("abort");
    run.advance();
    run.apps.shift();
    run.planned("prod-1").live.spec.source.path = "other";
    expect([run.advance(), run.record.state]).toEqual([[], "Aborted"]);
    run.commit("fix");
    expect(run.advance()).toEqual(["sync prod-1 fix"]);
  });

  test("of a spec that does not render ends with the commit that mends it", () => {
    const run = new Scenario(["dev-1"]);
    run.planned("dev-1").live.spec.source.path = "missing";
    run.lose("dev-1");
    run.advance();
    run.request("abort");
    run.advance();
    run.commit("fix");
    expect(run.advance()).toEqual(["sync dev-1 fix"]);
  });

  test("leaves an app that has only an earlier, unfinished rollout's revision", () => {
    const run = afterDev(SOAK);
    run.advance();
    run.request("pause");
    run.commit("newer");
    run.advance();
    run.request("abort", { rollback: true });
    expect(run.advance()).toEqual([]);
  });

  test("counts a deployment that the history has dropped as a failed rollback", () => {
    const run = afterDev(SOAK);
    run.planned("dev-1").live.status.history.shift();
    run.request("abort", { rollback: true });
    expect([run.advance(), run.record.rollback.failed.names]).toEqual([[], ["dev-1"]]);
  });

  test("tries a failed rollback again only when asked", () => {
    const run = afterDev(SOAK);
    run.request("abort", { rollback: true });
    run.advance();
    run.finish("dev-1", "old", "Healthy", "Failed");
    expect([run.advance(), run.record.rollback.failed.names]).toEqual([[], ["dev-1"]]);
    run.request("abort", { rollback: true });
    expect(run.advance()).toEqual(["return dev-1 old"]);
  });
});
