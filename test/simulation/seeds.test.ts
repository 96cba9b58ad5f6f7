import { expect, test } from "vitest";
import { SAFEGUARDS, simulate } from "./run.ts";

const SEEDS = Array.from({ length: 100 }, (_, index) => index + 1);

test("under seeded faults no app has two writers, and each cluster and part has an owner once they stop", async () => {
  let [splits, joins] = [0, 0];
  for (const seed of SEEDS) {
    const result = await simulate({ seed });
    expect(result.failures, `seed ${seed}`).toEqual([]);
    [splits, joins] = [splits + result.splits, joins + result.joins];
  }
  expect(splits).toBeGreaterThan(50);
  expect(joins).toBeGreaterThan(5);
});

test.each(SAFEGUARDS)("without the %s, a cluster gets two writers", async (without) => {
  let failure: string | undefined;
  for (const seed of SEEDS) failure ??= (await simulate({ seed, without })).failures[0];
  expect(failure).toMatch(/two writers/);
});

test("a seed replays exactly", async () => {
  const [first, second] = [[], []];
  for (const lines of [first, second]) await simulate({ seed: 7, trace: (line) => lines.push(line) });
  expect(first.length).toBeGreaterThan(10);
  expect(second).toEqual(first);
});
