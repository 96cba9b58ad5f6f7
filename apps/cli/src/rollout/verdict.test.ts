import { rolloutOfSet, rolloutRequest } from "@flotilla/control";
import { describe, expect, test } from "vitest";
import { watcher } from "./verdict.ts";

const AT = "2030-01-01T00:00:00.000Z";
const [OLD, NEW, NEWER] = ["a", "b", "c"].map((digit) => digit.repeat(40));
const step = (state, gated = false) => ({ state, gated, apps: 1, healthy: 0, failed: 0, budget: 0 });

function set(revision, state, fields = {}, metadata = {}) {
  const record = {
    ...{ version: 1, id: revision[0], state, message: `it is ${state}`, startedAt: AT, selectors: "" },
    ...{ revisions: [revision], steps: [], failures: [], generation: 1, ...fields },
  };
  return {
    metadata: { name: "web", generation: 1, ...metadata },
    spec: { strategy: { type: "RollingSync" } },
    status: {
      conditions: [{ type: "RolloutRecord", message: JSON.stringify(record) }],
      applicationStatus: [{ step: "1", targetRevisions: [revision] }],
    },
  };
}

const asking = (action) => {
  const request = { action, token: "t", rollout: "b", by: "ops", at: AT };
  return { annotations: { "flotilla/rollout-request": JSON.stringify(request) } };
};

describe("a watch", () => {
  const after = (state) => set(NEWER, "Progressing", { previous: { id: "b", state } });
  const broken = set(OLD, "Complete", {
    steps: [{ ...step("Done"), failed: 1 }],
    failures: [{ name: "dev", step: 1, reason: "cannot load its manifests" }],
  });

  test("for a step passes over a revision that only another step has", () => {
    const judge = (wanted) => watcher({ revision: NEW, step: wanted }, () => {})(set(NEW, "Complete"));
    expect([judge(1), judge(2)].map(Object.keys)).toEqual([["result"], ["waitsFor"]]);
  });

  test.each([
    [undefined, [set(OLD, "Complete")], /^succeeds/],
    [undefined, [set(OLD, "Complete", {}, { generation: 2 })], /^waits: no coordinator has seen/],
    [undefined, [set(NEW, "Halted", {}, asking("abort"))], /^waits: no coordinator has seen/],
    [undefined, [set(NEW, "Gated")], /^waits: it is Gated/],
    [undefined, [set(NEW, "Aborted")], /^fails: it is Aborted/],
    [NEW, [set(OLD, "Complete")], /^waits: no rollout of b+ has begun: the latest is of aaaaaaa/],
    [undefined, [broken], /^fails: the manifests of dev/],
    [NEW, [broken], /^waits/],
    [NEW, [set(OLD, "Complete"), broken], /^fails: the manifests of dev/],
    [NEW, [set(OLD, "Halted")], /^waits/],
    ["bbb", [set(NEW, "Complete")], /^waits/],
    ["BBBBBBB", [set(NEW, "Complete")], /^succeeds/],
    [NEW, [set(NEW, "Soaking"), set(NEW, "Halted")], /^fails: it is Halted/],
    [NEW, [set(NEW, "Soaking"), after("Soaking")], /^fails: a newer rollout replaced/],
    [NEW, [set(NEW, "Soaking"), after("Complete")], /^succeeds/],
  ])("%#: for %s", (revision, readings, outcome) => {
    const judge = watcher({ revision }, () => {});
    const { result, waitsFor } = readings.map((one) => judge(one)).at(-1);
    expect(
      waitsFor ? `waits: ${waitsFor}` : result.failure ? `fails: ${result.failure}` : "succeeds",
    ).toMatch(outcome);
  });
});

describe("a request", () => {
  const at = (state, more) =>
    set(NEW, state, { step: 1, steps: [step(state), step("Waiting", true), step("Waiting", true)] }, more);
  const make = (target, wish) =>
    rolloutRequest(target, { id: "b", by: "me", ...wish }, { token: "u", at: AT });

  test("to promote opens the gate after a soak, or the one that is named", () => {
    expect(rolloutOfSet(at("Soaking")).promotable).toBe(2);
    expect(make(at("Soaking"), { action: "promote" }).step).toBe(2);
    expect(make(at("Progressing"), { action: "promote", step: 3 }).step).toBe(3);
  });

  test("to pause is not lost to a newer rollout, nor to an abort that takes its place", () => {
    expect(make(at("Soaking"), { action: "pause", id: "a" }).action).toBe("pause");
    expect(make(at("Soaking", asking("pause")), { action: "abort" }).paused).toEqual({ by: "ops", at: AT });
  });

  test("to roll back after a commit that does not render must name the complete rollout", () => {
    const broken = (budget) =>
      set(NEW, "Complete", {
        steps: [{ ...step("Done"), failed: 1, budget }],
        failures: [{ name: "dev", step: 1, reason: "cannot load its manifests" }],
      });
    const undo = (target, more) => make(target, { action: "abort", rollback: true, ...more });
    expect(() => undo(broken(0))).toThrow(/the manifests of dev cannot be loaded.* rollout of bbbbbbb/);
    expect(() => undo(broken(0), { revision: NEWER })).toThrow(/is of bbbbbbb, not of c+/);
    const stored = { action: "abort", rollback: true, rollout: "b", by: "me", token: "u", at: AT };
    expect(undo(broken(0), { revision: NEW })).toEqual(stored);
    expect(undo(broken(0), { isIdTyped: true })).toEqual(stored);
    expect(undo(broken(1))).toEqual(stored);
  });

  test.each([
    [/is now b, not a/, at("Soaking"), { action: "promote", id: "a" }],
    [/waits at no gate/, at("Progressing"), { action: "promote" }],
    [/step 1 of web has no gate/, at("Soaking"), { action: "promote", step: 1 }],
    [/to abort web still waits/, at("Soaking", asking("abort")), { action: "resume" }],
    [/is complete/, set(NEW, "Complete"), { action: "abort" }],
    [/was aborted/, set(NEW, "Aborted", { aborted: { by: "ops", at: AT } }), { action: "resume" }],
    [/has no RollingSync/, { ...at("Soaking"), spec: {} }, { action: "pause" }],
  ])("is refused with %s", (message, target, wish) => {
    expect(() => make(target, wish)).toThrow(message);
  });
});
