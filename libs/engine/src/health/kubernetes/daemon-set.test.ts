import { expect, test } from "vitest";
import { assessDaemonSet, DEFAULT_DAEMON_SET_POLICY } from "./daemon-set.ts";
import { formatDaemonSetMemory, parseDaemonSetMemory } from "./daemon-set-memory.ts";

function daemonSet({
  available,
  desired,
  scheduled = desired,
  updated = scheduled,
  generation = 1,
  uid = "u",
  ...rest
}) {
  const status = {
    observedGeneration: rest.observed ?? generation,
    desiredNumberScheduled: desired,
    currentNumberScheduled: scheduled,
    updatedNumberScheduled: updated,
    numberAvailable: available,
  };
  return {
    apiVersion: "apps/v1",
    kind: "DaemonSet",
    metadata: { uid, generation },
    spec: { updateStrategy: { type: rest.strategy } },
    status,
  };
}

/** The memory goes through its annotation between steps, as it does in a handoff. */
function play(steps, policy = DEFAULT_DAEMON_SET_POLICY) {
  let annotation: string | undefined;
  return steps.map(({ minute = 0, ...counts }) => {
    const [remembered] = parseDaemonSetMemory(annotation).values();
    const result = assessDaemonSet(daemonSet(counts), remembered, policy, minute * 60_000);
    annotation = formatDaemonSetMemory(result.memory ? [result.memory] : []);
    return result;
  });
}

const full = { available: 100, desired: 100 };
const grown = { available: 100, desired: 500 };
const [H, P, D] = ["Healthy", "Progressing", "Degraded"];

test.each([
  ["node churn within the tolerance", [{ available: 437, desired: 465, scheduled: 450 }], [H]],
  [
    "the edge of the tolerance",
    [
      { available: 89, desired: 100 },
      { available: 90, desired: 100 },
    ],
    [P, H],
  ],
  ["a first rollout whose pods do not come up", [{ available: 0, desired: 400 }], [P]],
  ["one old pod left", [{ ...full, updated: 99 }], [P]],
  ["a generation that the controller has not seen", [full, { ...full, generation: 2, observed: 1 }], [H, P]],
  ["growth after a finished rollout", [full, grown], [H, H]],
  ["the same counts on a new generation", [full, { ...grown, generation: 2 }], [H, P]],
  ["the same counts on a recreated object", [full, { ...grown, uid: "other" }], [H, P]],
  [
    "no nodes, which finishes nothing",
    [
      { available: 0, desired: 0 },
      { available: 0, desired: 400 },
    ],
    [H, P],
  ],
  [
    "a shortfall that lasts",
    [full, grown, { ...grown, minute: 9 }, { ...grown, minute: 10 }, { ...full, minute: 11 }],
    [H, H, H, D, H],
  ],
  [
    "a stuck rollout, then its fix",
    [grown, { ...grown, minute: 10 }, { ...grown, minute: 11, generation: 2 }],
    [P, D, P],
  ],
  [
    "slow improvement",
    [full, grown, { ...grown, available: 101, minute: 9 }, { ...grown, available: 101, minute: 18 }],
    [H, H, H, H],
  ],
  [
    "pods that flap",
    [full, grown, { ...grown, available: 99, minute: 5 }, { ...grown, minute: 10 }],
    [H, H, H, D],
  ],
  [
    "a wide rollout that advances",
    [0, 1, 2].map((step) => ({ available: 75, desired: 100, updated: 25 * step, minute: 9 * step })),
    [P, P, P],
  ],
  [
    "more nodes whose pods all fail",
    [0, 1].map((step) => ({ available: 0, desired: 10 + step, minute: 10 * step })),
    [P, D],
  ],
  ["old pods under OnDelete", [{ ...full, updated: 0, strategy: "OnDelete" }], [H]],
])("%s", (_title, steps, expected) => {
  expect(play(steps).map(({ health }) => health.status)).toEqual(expected);
});

test("a shortfall is explained, and says when to look again", () => {
  const [, short] = play([full, { ...grown, minute: 1 }]);
  expect(short.health.message).toContain("100 of 500");
  expect(short.recheckAtMs).toBe(11 * 60_000);
});

test("churn within the tolerance leaves the memory as it is", () => {
  const [first, second] = play([full, { available: 95, desired: 103, minute: 5 }]);
  expect(second.memory).toEqual(first.memory);
});

test.each([
  [{ mode: "strict" }, P],
  [{ tolerancePercent: 5 }, P],
  [{ tolerancePercent: 7 }, H],
])("437 of 465 under %j is %s", (policy, status) => {
  const [{ health }] = play([{ available: 437, desired: 465 }], { ...DEFAULT_DAEMON_SET_POLICY, ...policy });
  expect(health.status).toBe(status);
});

test.each(["{", "null", '{"version":2,"sets":[{"uid":"u"}]}', '{"version":1,"sets":7}'])(
  "the annotation %s is no memory",
  (text) => {
    expect(parseDaemonSetMemory(text).size).toBe(0);
  },
);
