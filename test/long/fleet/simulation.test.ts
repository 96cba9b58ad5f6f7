import { expect, test } from "vitest";
import { simulate } from "../../simulation/run.ts";

test("in 10,000 simulated runs no cluster has two writers, and each has an owner once the faults stop", async () => {
  for (let seed = 1; seed <= 10_000; seed++)
    expect((await simulate({ seed })).failures, `seed ${seed}`).toEqual([]);
});
