import { runInNewContext } from "node:vm";
import { expect, test } from "vitest";
import { generate } from "./generate.ts";
import { loadSimulation, MUTATIONS, type Rule } from "./mutations.ts";
import { printScenario, shrink } from "./shrink.ts";

/** In seed 9589, a kept object is replaced just before its app is gone, and its Namespace rightly stays. */
const SEEDS = [...Array.from({ length: 200 }, (_, index) => index + 1), 9589];
const play = await loadSimulation();

test("under seeded faults no promise is broken, and the apps converge once they stop", async () => {
  for (const seed of SEEDS) {
    const { failures } = await play(generate(seed));
    const shrunk = failures.length > 0 ? printScenario(await shrink(generate(seed), play)) : "";
    expect(failures, `seed ${seed} ${shrunk}`).toEqual([]);
  }
}, 300_000);

test("a seed replays exactly", async () => {
  const [first, second] = [[], []];
  for (const lines of [first, second]) await play(generate(7), (line) => lines.push(line));
  expect(first.length).toBeGreaterThan(10);
  expect(second).toEqual(first);
});

/** After a change to the generator, `npm run simulate -- --without RULE` finds the new seed. */
const CAUGHT: Record<Rule, [seed: number, failure: RegExp]> = {
  "gate-ownership": [30, /it is foreign/],
  "gate-marks": [8, /held by Helm's keep/],
  "gate-claims": [76, /it is wanted by/],
  "gate-contents": [9, /it holds/],
  "gate-freshness": [310, /is not fresh/],
  "gate-confirmation": [22, /held by Prune=confirm/],
  "version-precondition": [115, /held by Prune=false/],
  "read-after-conflict": [13, /was not pruned/],
  "attempt-brake": [90, /held by the brake/],
  "hook-adoption": [12, /has run in this attempt/],
  "confirm-app": [335, /has run in this attempt/],
  "dependency-commit": [21, /has not been ready at revision/],
  "dependents-first": [63, /depends on it and is being deleted/],
};

test.each(Object.keys(MUTATIONS))("without the rule %s, a promise is broken", async (rule) => {
  const [seed, failure] = CAUGHT[rule];
  const mutant = await loadSimulation(rule);
  expect((await mutant(generate(seed))).failures[0]).toMatch(failure);
  expect((await play(generate(seed))).failures).toEqual([]);
});

test("a failing scenario is shrunk, and printed as source that replays", async () => {
  const mutant = await loadSimulation("gate-marks");
  const scenario = generate(CAUGHT["gate-marks"][0]);
  const printed = printScenario(await shrink(scenario, mutant));
  expect(printed.length).toBeLessThan(printScenario(scenario).length / 3);
  expect((await mutant(runInNewContext(`(${printed})`))).failures[0]).toMatch(CAUGHT["gate-marks"][1]);
});
