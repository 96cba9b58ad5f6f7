import fc from "fast-check";
import { expect, it } from "vitest";
import { runTrial } from "./trial.ts";

const lists = fc.array(fc.nat(99));
const options = { cases: 20, seed: 1, builds: ["current"], shrink: 1, progress() {} };

it("shrinks the first differences to the least case that still differs", async () => {
  const judge = async (list) => [
    list.some((number) => number >= 50) ? { kind: "unlisted", difference: `${list}` } : { kind: "agreed" },
  ];
  const [{ unlisted, agreed }] = await runTrial(lists, judge, options);
  expect(unlisted[0]).toMatch(/^case \d+: 50$/);
  expect(unlisted.slice(1).join()).toMatch(/: \d+,\d+/);
  expect(agreed + unlisted.length).toBe(options.cases);
});

it("accepts a difference only if the manual lists it", async () => {
  const listedAs = async (row) => (await runTrial(lists, async () => [{ kind: "listed", row }], options))[0];
  expect((await listedAs("syncs when its destination changes")).unlisted).toEqual([]);
  expect((await listedAs("Nothing that the manual says")).unlisted).toHaveLength(options.cases);
});
