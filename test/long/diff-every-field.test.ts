import { describe, expect, test } from "vitest";
import {
  acceptsFresh,
  commitsOf,
  followsCommit,
  handEditsOf,
  healsHandEdit,
  runTrials,
  trialsOf,
} from "../support/diff/properties.ts";
import { corpus, MODES, Workbench } from "../support/diff/workbench.ts";
import { worldForFile } from "../support/index.ts";

const world = await worldForFile();

describe.each(MODES)("under %s apply", (mode) => {
  test.each([
    ["every hand edit is reported and undone", healsHandEdit, trialsOf(corpus("namespaced"), handEditsOf)],
    ["every commit ends as a fresh object would", followsCommit, trialsOf(corpus("namespaced"), commitsOf)],
    ["every variant of a cluster-wide kind is Synced", acceptsFresh, trialsOf(corpus("dry-run"), commitsOf)],
  ])("%s", async (_title, property, trials) => {
    const { held, failures } = await runTrials(await Workbench.create(world, mode), property, trials);
    expect(failures).toEqual([]);
    expect(held).toBeGreaterThan(trials.length / 3);
  });
});
