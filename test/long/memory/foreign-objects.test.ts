import { expect, test } from "vitest";
import { noise } from "../../bench/memory/large-apps.ts";
import { usageOf } from "../../bench/support/usage.ts";
import { closeAfterTest, configMap, waitFor, worldForTest } from "../../support/index.ts";

const BUDGET_MIB = 160;
const BULK = 160;
const PATIENCE = { timeoutMs: 120_000 };

/** Another app's, so the cache keeps all of it while there is room. */
function bulky(index, namespace) {
  const object = configMap(`bulk-${index}`, { text: noise(`${index}`, 500_000) });
  const trackingId = `other:/ConfigMap:${namespace}/bulk-${index}`;
  object.metadata.annotations = { "argocd.argoproj.io/tracking-id": trackingId };
  return object;
}

test("objects that outgrow a shard's budget cost it their bodies, and not the kind that an app uses", async () => {
  const world = await worldForTest();
  const { objects, namespace } = world.cluster;
  await world.repo.commit({ "web/config.yaml": configMap("web", { colour: "blue" }) });
  await world.apps.create("web");
  // V8 is told that it has 48 MiB, as it would conclude in a very small container.
  const env = { NODE_OPTIONS: "--max-old-space-size=48" };
  const { shard } = await world.flotilla.startFleet({
    shard: { args: ["--memory-budget", `${BUDGET_MIB}Mi`], env },
  });
  await world.apps.waitFor("web", { sync: "Synced", phase: "Succeeded" }, PATIENCE);
  let peakMiB = 0;
  const timer = setInterval(() => (peakMiB = Math.max(peakMiB, usageOf(shard.pid).residentMiB)), 50);
  closeAfterTest({ close: () => clearInterval(timer) });

  for (let index = 0; index < BULK; index++) await objects.create(bulky(index, namespace), namespace);
  await objects.patch("ConfigMap", namespace, "web", { data: { colour: "red" } });
  const colour = async () => (await objects.get("ConfigMap", namespace, "web")).data.colour;
  await waitFor("the hand edit to be undone", async () => (await colour()) === "blue", PATIENCE);
  expect((await world.apps.waitFor("web", { sync: "Synced" }, PATIENCE)).status.conditions).toBeUndefined();
  expect(shard.logs()).not.toMatch(/at its memory budget/);
  console.log(`peak ${Math.round(peakMiB)} MiB of ${BUDGET_MIB}`);
  expect(shard.running).toBe(true);
  expect(peakMiB).toBeLessThan(BUDGET_MIB * 1.1);
});
