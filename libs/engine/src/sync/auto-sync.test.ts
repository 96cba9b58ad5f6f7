import { describe, expect, it } from "vitest";
import { decideAutoSync } from "./auto-sync.ts";
import { heldPrune } from "./brake.ts";

const FINISHED = Date.UTC(2026, 0, 1);
const source = { repoURL: "https://git.example.com/apps", path: "web" };
const drifted = { kind: "ConfigMap", namespace: "prod", name: "a", status: "OutOfSync" };
const extraneous = { ...drifted, name: "old", requiresPruning: true };
const synced = { ...drifted, name: "fine", status: "Synced" };

function decide({
  automated = {},
  last,
  resources = [drifted, synced],
  afterMs = 0,
  driftAfterMs = 0,
  ...rest
}) {
  const operationState = last && {
    operation: { sync: last.sync ?? {} },
    phase: last.phase ?? "Succeeded",
    message: "boom",
    finishedAt: new Date(FINISHED).toISOString(),
    syncResult: { revision: last.revision ?? "b", source: last.source ?? source },
  };
  return decideAutoSync({
    app: { spec: { source, syncPolicy: { automated } }, status: { operationState } },
    compared: { sources: [source], revisions: ["b"], multiple: false },
    resources,
    healable: resources.filter(({ status }) => status === "OutOfSync"),
    nowMs: FINISHED + afterMs,
    driftSinceMs: FINISHED + driftAfterMs,
    selfHealResetMs: 10_000,
    ...rest,
  });
}

describe("auto-sync", () => {
  it.each([
    ["a first sync", {}, "sync"],
    ["automation switched off", { automated: { enabled: false } }, "none"],
    ["a new revision", { last: { revision: "a" } }, "sync"],
    ["a new revision after a failure", { last: { revision: "a", phase: "Failed" } }, "sync"],
    ["a changed source", { last: { source: { ...source, path: "api" } } }, "sync"],
    [
      "a source that differs only by empty fields",
      { last: { source: { ...source, directory: { jsonnet: {} } } } },
      "none",
    ],
    ["a commit outside the generate paths", { last: { revision: "a" }, pathsUnchanged: true }, "none"],
    ["drift without self-heal", { last: {} }, "none"],
    [
      "a failed attempt, even with self-heal",
      { automated: { selfHeal: true }, last: { phase: "Failed" } },
      "refuse",
    ],
    ["a revision that only had a dry run", { last: { sync: { dryRun: true } } }, "sync"],
    ["only pruning due, with prune off", { resources: [extraneous, synced] }, "none"],
    ["everything to be pruned", { automated: { prune: true }, resources: [extraneous] }, "refuse"],
    [
      "the same beside a copy and a denied object",
      {
        automated: { prune: true },
        resources: [extraneous, { ...drifted, status: undefined }, { ...drifted, status: "Unknown" }],
      },
      "refuse",
    ],
    [
      "the same with allowEmpty",
      { automated: { prune: true, allowEmpty: true }, resources: [extraneous] },
      "sync",
    ],
  ])("%s", (_title, input, kind) => {
    expect(decide(input).kind).toBe(kind);
  });

  const heal = (count, extra) =>
    decide({ automated: { selfHeal: true }, last: { sync: { autoHealAttemptsCount: count } }, ...extra });

  it("heals at once, and only what drifted", () => {
    expect(heal(undefined).operation.sync).toMatchObject({
      autoHealAttemptsCount: 1,
      resources: [{ name: "a" }],
    });
  });

  it.each([
    [1, 2],
    [2, 6],
    [5, 162],
    [6, 300],
    [40, 300],
  ])("after %i heals that did not hold, waits %i s", (count, seconds) => {
    expect(heal(count)).toEqual({ kind: "later", atMs: FINISHED + seconds * 1000 });
  });

  it("starts afresh after a heal that held, but not after merely waiting out the delay", () => {
    expect(heal(6, { afterMs: 11_000, driftAfterMs: 11_000 }).operation.sync.autoHealAttemptsCount).toBe(1);
    expect(heal(6, { afterMs: 300_000 }).operation.sync.autoHealAttemptsCount).toBe(7);
    expect(heal(6, { afterMs: 11_000, driftAfterMs: 11_000, selfHealResetMs: 0 }).kind).toBe("later");
  });
});

describe("the deletion brake", () => {
  const doomed = (count, uid = "u") =>
    Array.from({ length: count }, (_, index) => ({
      address: { group: "", kind: "ConfigMap", namespace: "p", name: `c${index}` },
      uid,
    }));

  it.each([
    [9, 0, 10, false],
    [10, 9, 10, true],
    [10, 10, 10, false],
    [500, 0, 0, false],
  ])("pruning %i and keeping %i with a minimum of %i: held is %s", (count, kept, minimum, held) =>
    expect(heldPrune(doomed(count), kept, minimum) !== undefined).toBe(held),
  );

  it("names the exact set, in any order", () => {
    const digest = (set) => heldPrune(set, 0, 10).digest;
    expect(digest(doomed(10).reverse())).toBe(digest(doomed(10)));
    expect(digest(doomed(11))).not.toBe(digest(doomed(10)));
    expect(digest(doomed(10, "recreated"))).not.toBe(digest(doomed(10)));
  });
});
