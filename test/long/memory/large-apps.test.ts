import { describe, expect, test } from "vitest";
import { LargeApps, noise, SHAPES } from "../../bench/memory/large-apps.ts";
import { Meter } from "../../bench/support/usage.ts";
import { canLimitMemory, closeAfterTest, configMap, worldForTest } from "../../support/index.ts";

const TIMEOUT_MS = 900_000;

/** Deploys, restarts the shard and deploys again, while a neighbour is edited by hand and must never look unwell. */
async function exercise(shape, options) {
  const world = await worldForTest();
  const apps = new LargeApps(world, shape);
  await apps.prepare();
  const { shard } = await world.flotilla.startFleet({ shard: options });
  const meter = closeAfterTest(new Meter(() => [shard]));
  await apps.neighbourDone();
  const heals = await apps.whileEditing(() => apps.deploy());
  await shard.restart();
  await apps.commit();
  await apps.refreshAll();
  await apps.verify();
  console.log(`peak ${Math.round(meter.peakMiB)} MiB, slowest heal ${Math.max(...heals).toFixed(2)} s`);
  expect(heals).not.toEqual([]);
  expect(shard.logs()).not.toMatch(/at its memory budget/);
  expect((await world.apps.list()).flatMap(({ status }) => status.conditions ?? [])).toEqual([]);
  return { shard, peakMiB: meter.peakMiB };
}

describe.each(Object.entries(SHAPES))("%s", async (_name, shape) => {
  const isContained = await canLimitMemory();
  const how = isContained ? "its container's limit" : "its budget";

  test(`every app syncs on a shard that stays within ${how}`, { timeout: TIMEOUT_MS }, async () => {
    const { budgetMiB } = shape;
    const { shard, peakMiB } = await exercise(
      shape,
      isContained ? { memoryLimitMiB: budgetMiB } : { args: ["--memory-budget", `${budgetMiB}Mi`] },
    );
    expect(peakMiB).toBeLessThan(budgetMiB);
    if (isContained) expect(shard.cgroupMemory().oomKills).toBe(0);
  });
});

test("Argo CD's server reads diffs that were written in pieces", async () => {
  const world = await worldForTest();
  const names = ["a", "b", "c"];
  await world.repo.commit({
    "long/all.yaml": names.map((name) => configMap(name, { text: noise(name, 70_000) })),
  });
  await world.apps.create("long", { syncPolicy: { automated: {} } });
  await Promise.all([world.flotilla.startFleet(), world.argo.server()]);
  await world.apps.waitFor("long", { sync: "Synced", phase: "Succeeded" });
  await world.cluster.objects.patch("ConfigMap", world.cluster.namespace, "c", { data: { text: "by hand" } });
  await world.apps.waitFor("long", { sync: "OutOfSync" });
  const { code, stdout } = await world.argo.cli(["app", "diff", "long"]);
  expect([code, stdout.match(/^===== .* ======$/gm)?.length]).toEqual([1, 1]);
  expect(stdout).toContain("by hand");
});
