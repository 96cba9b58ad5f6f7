import { expect, test } from "vitest";
import { SAFEGUARDS, simulate } from "./run.ts";

const SEEDS = Array.from({ length: 100 }, (_, index) => index + 1);

test("under seeded faults no cluster has two writers, and each has an owner once they stop", async () => {
  for (const seed of SEEDS) expect((await simulate({ seed })).failures, `seed ${seed}`).toEqual([]);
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
