import { managedResourcesKey } from "@flotilla/proto";
import { Redis } from "ioredis";
import { afterAll, expect, test } from "vitest";
import { noise } from "../../bench/memory/large-apps.ts";
import { configMap, waitFor, worldForFile } from "../../support/index.ts";
import { Scenario } from "../../support/scenario.ts";

const world = await worldForFile();
await world.flotilla.startFleet({ shard: { args: ["--memory-budget", "192Mi"] } });
const redis = new Redis(world.redis.url, { retryStrategy: null });
afterAll(() => redis.disconnect());

const bulky = (name, seed = name) => configMap(name, { text: noise(seed, 70_000) });

test("an app that does not fit says what it needs, loses nothing, and goes on once it is smaller", async () => {
  const { objects, namespace } = world.cluster;
  await world.repo.commit({ "grown/all.yaml": [configMap("kept"), configMap("dropped")] });
  await world.apps.create("grown");
  await world.apps.waitFor("grown", { sync: "Synced", phase: "Succeeded" });

  const bulk = Array.from({ length: 45 }, (_, index) =>
    configMap(`c${index}`, { text: "x".repeat(200_000) }),
  );
  await world.repo.commit({ "grown/all.yaml": [configMap("kept"), ...bulk] });
  const { status } = await world.apps.refresh("grown");
  expect(status.sync.status).toBe("Unknown");
  expect(status.conditions).toMatchObject([
    {
      type: "ComparisonError",
      message: expect.stringMatching(/needs about \d+ MiB.*budget of 192 MiB; a budget of \d+ MiB would do/),
    },
  ]);
  expect((await objects.list("ConfigMap", namespace)).map(({ metadata }) => metadata.name)).toEqual(
    expect.arrayContaining(["kept", "dropped"]),
  );

  const revision = await world.repo.commit({ "grown/all.yaml": [configMap("kept"), ...bulk.slice(0, 2)] });
  await world.apps.requestRefresh("grown");
  const app = await world.apps.waitFor("grown", { sync: "Synced", phase: "Succeeded", revision });
  expect(app.status.conditions).toBeUndefined();
});

test("long diffs reach Redis whole, follow a change, and are replaced when they are damaged", async () => {
  const names = ["a", "b", "c", "d"];
  const secret = { apiVersion: "v1", kind: "Secret", metadata: { name: "e" }, data: { key: btoa("hidden") } };
  const run = await Scenario.start(world, "long", [...names.map((name) => bulky(name)), secret], {
    syncPolicy: {},
  });
  await run.sync();
  await run.until({ sync: "Synced" });
  await world.apps.refresh("long");
  const key = managedResourcesKey("long", "gzip");
  const texts = async (state) =>
    (await world.view(key)).slice(0, 4).map((resource) => JSON.parse(resource[state]).data.text);
  const inGit = names.map((name) => bulky(name).data.text);
  expect(await texts("liveState")).toEqual(inGit);
  expect(JSON.stringify(await world.view(key))).not.toContain(btoa("hidden"));

  const { objects, namespace } = world.cluster;
  const edit = async (text) => {
    await objects.patch("ConfigMap", namespace, "b", { data: { text } });
    await waitFor("the edit to show", async () => (await texts("liveState").catch(() => []))[1] === text);
    expect(await texts("liveState")).toEqual(inGit.with(1, text));
    expect(await texts("predictedLiveState")).toEqual(inGit);
  };
  await edit("by hand");
  await redis.setrange(key, 100, "junk");
  await edit("again");

  const written = await world.view(key);
  await redis.del(key);
  await world.apps.refresh("long");
  expect(await world.view(key)).toEqual(written);
  expect(await redis.pttl(key)).toBeGreaterThan(60_000);
  expect(await redis.keys(`${key}|*`)).toEqual([]);
});
