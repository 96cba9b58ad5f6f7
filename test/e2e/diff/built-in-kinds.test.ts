import { LAST_APPLIED_ANNOTATION } from "@flotilla/proto";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { substanceOf } from "../../support/diff/mutations.ts";
import {
  commitsOf,
  followsCommit,
  handEditsOf,
  healsHandEdit,
  runTrials,
  trialsOf,
} from "../../support/diff/properties.ts";
import { corpus, MODES, titleOf, Workbench } from "../../support/diff/workbench.ts";
import { findProgram, output, worldForFile } from "../../support/index.ts";

const world = await worldForFile();
const manifests = corpus("namespaced");

describe.each(MODES)("under %s apply", (mode) => {
  test("objects end as kubectl leaves them, and kubectl's own are Synced", async () => {
    const [ours, theirs] = [await Workbench.create(world, mode), await Workbench.create(world, mode)];
    const flags = [
      "--kubeconfig",
      world.kubeconfig,
      "--cache-dir",
      world.folder,
      "--namespace",
      theirs.namespace,
    ];
    const how = ["--field-manager=argocd-controller", `--server-side=${mode === "server-side"}`];
    await output(await findProgram("kubectl"), ["apply", ...flags, ...how, "-f", "-"], {
      input: manifests.map((manifest) => JSON.stringify(manifest)).join("\n"),
    });
    for (const manifest of manifests) {
      const title = titleOf(manifest);
      const [{ object }, expected] = [await ours.apply(manifest), await theirs.live(manifest)];
      expect.soft(substanceOf(object), title).toEqual(substanceOf(expected));
      expect
        .soft(object.metadata.annotations?.[LAST_APPLIED_ANNOTATION], title)
        .toBe(
          expected.metadata.annotations?.[LAST_APPLIED_ANNOTATION]?.replace(theirs.namespace, ours.namespace),
        );
      for (const bench of [ours, theirs]) {
        const { normalizedLive, predictedLive } = await bench.diff(manifest);
        expect.soft(predictedLive, title).toBe(normalizedLive);
      }
      if (mode === "client-side")
        expect.soft((await theirs.apply(manifest)).outcome, title).toBe("unchanged");
    }
  });

  test("cluster-wide kinds are Synced as the server would store them", async () => {
    const bench = await Workbench.create(world, mode);
    for (const manifest of corpus("dry-run")) {
      const stored = await bench.freshly(manifest);
      expect(stored, titleOf(manifest)).toBeDefined();
      const { normalizedLive, predictedLive } = await bench.diff(manifest, stored);
      expect.soft(predictedLive, titleOf(manifest)).toBe(normalizedLive);
    }
  });

  // test/long tries every field.
  test.each([
    ["hand edits are reported and undone", healsHandEdit, handEditsOf],
    ["commits end as a fresh object would", followsCommit, commitsOf],
  ])("sampled %s", async (_title, property, changesOf) => {
    const trials = fc.sample(fc.constantFrom(...trialsOf(manifests, changesOf)), { seed: 5, numRuns: 40 });
    const { held, failures } = await runTrials(await Workbench.create(world, mode), property, trials);
    expect(failures).toEqual([]);
    expect(held).toBeGreaterThan(10);
  });
});
