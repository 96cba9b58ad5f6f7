import { expect, test } from "vitest";
import { withResults } from "./attempt.ts";

const address = (name) => ({ group: "", version: "v1", kind: "ConfigMap", namespace: "a-namespace", name });

function saved(...groups) {
  const all = groups.flatMap(([count, fields], group) =>
    Array.from({ length: count }, (_, index) => ({
      ...address(`object-${group}-${index}`),
      syncPhase: "Sync",
      status: "Synced",
      hookPhase: "Running",
      message: "created",
      ...fields,
    })),
  );
  const tasks = all.map(({ name }) => ({ phase: "Sync", address: address(name) }));
  const results = new Map(all.map((result) => [`Sync:/ConfigMap/a-namespace/${result.name}`, result]));
  const { operation, syncResult } = withResults({ operation: {}, syncResult: {} }, { tasks, results });
  const count = (fields) =>
    syncResult.resources.filter((one) => Object.entries(fields).every(([name, value]) => one[name] === value))
      .length;
  return { info: operation.info, resources: syncResult.resources, count };
}

test("the results of a thousand objects are all saved", () => {
  expect(saved([1_000, {}])).toMatchObject({ info: undefined, resources: { length: 1_000 } });
});

test("where results would overflow the Application, those of plain applies go first, and their number is given", () => {
  const [hook, failed, pruned] = [{ hookType: "PostSync" }, { hookPhase: "Failed" }, { status: "Pruned" }];
  const { info, resources, count } = saved([5_000, {}], [500, pruned], [3, failed], [2, hook]);
  expect([count(pruned), count(failed), count(hook)]).toEqual([500, 3, 2]);
  expect(JSON.stringify(resources).length).toBeLessThan(500_000);
  expect(info).toEqual([{ name: "Results left out", value: `${5_505 - resources.length}` }]);
});

test("thousands of long failures leave room for every hook", () => {
  const hook = { hookType: "SyncFail" };
  const { resources, count } = saved([5_000, { hookPhase: "Failed", message: "x".repeat(2_000) }], [9, hook]);
  expect(count(hook)).toBe(9);
  expect(count({ hookPhase: "Failed" })).toBeGreaterThan(40);
  expect(JSON.stringify(resources).length).toBeLessThan(500_000);
});
