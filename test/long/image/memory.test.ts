import { describe, test } from "vitest";
import { LargeApps, SHAPES } from "../../bench/memory/large-apps.ts";
import { worldForTest } from "../../support/index.ts";
import { chartWith, hoard, RUNAWAYS } from "../memory/runaway-charts.ts";
import { hasImage } from "./engine.ts";
import { expectNoKills, runRelease } from "./release.ts";

/** One pod of each role carries all the work. */
const ALONE = { coordinator: { replicas: 1 }, shard: { replicas: 1 }, repoServer: { replicas: 1 } };
const PATIENCE = { timeoutMs: 300_000 };

describe.runIf(hasImage())("under the chart's memory limits, no container is killed", () => {
  test.for(Object.keys(SHAPES))("by the large apps of shape %s", { timeout: 1_800_000 }, async (shape) => {
    const world = await worldForTest();
    const apps = new LargeApps(world, SHAPES[shape]);
    // The files are noise, so a search for deltas would only slow the first fetch down.
    await world.repo.git("config", "pack.window", "0");
    await apps.prepare();
    const containers = await runRelease(world, ALONE);
    await apps.neighbourDone();
    await apps.whileEditing(() => apps.deploy());
    await apps.commit();
    await apps.refreshAll();
    await apps.verify();
    await expectNoKills(containers);
  });

  test("by six runaway charts beside a large one", async () => {
    const world = await worldForTest();
    const runaways = RUNAWAYS.map((_, index) => `runaway-${index}`);
    const charts = runaways.map((name, index) => chartWith(name, RUNAWAYS[index]));
    await world.repo.commit(Object.assign(chartWith("large", hoard(400)), ...charts));
    const containers = await runRelease(world, ALONE);
    for (const name of [...runaways, "large"]) await world.apps.create(name);
    for (const name of runaways) await world.apps.waitFor(name, { condition: /--max-tool-memory/ }, PATIENCE);
    await world.apps.waitFor("large", { sync: "Synced", phase: "Succeeded" }, PATIENCE);
    await expectNoKills(containers);
  });
});
