import { APP_VIEW_TTL_MS, managedResourcesKey, resourceTreeKey } from "@flotilla/proto";
import { Redis } from "ioredis";
import { afterAll, expect, test } from "vitest";
import { configMap, waitFor, worldForFile } from "../../support/index.ts";
import { Scenario } from "../../support/scenario.ts";

const world = await worldForFile();
await world.flotilla.startFleet();
const redis = new Redis(world.redis.url, { retryStrategy: null });
afterAll(() => redis.disconnect());

async function atRest(name, manifests) {
  const run = await Scenario.start(world, name, manifests, { syncPolicy: {} });
  await run.sync();
  await run.until({ sync: "Synced" });
  await world.apps.refresh(name);
  return run;
}

test.each([
  ["tree", resourceTreeKey],
  ["diff", managedResourcesKey],
])("a refresh renews an app's %s, and replaces one that is lost or damaged", async (name, keyOf) => {
  await atRest(name, [configMap(name)]);
  const key = keyOf(name, "gzip");
  const written = await world.view(key);
  for (const spoil of [
    () => redis.pexpire(key, 60_000),
    () => redis.del(key),
    () => redis.set(key, "junk"),
  ]) {
    await spoil();
    await world.apps.refresh(name);
    expect(await world.view(key)).toEqual(written);
    expect(await redis.pttl(key)).toBeGreaterThan(APP_VIEW_TTL_MS / 2);
  }
});

test("a changed setting reaches the diff of an app at rest", async () => {
  await atRest("masked", [
    {
      apiVersion: "v1",
      kind: "Secret",
      metadata: { name: "masked", annotations: { note: "private-words" } },
    },
  ]);
  const showsNote = async () =>
    JSON.stringify(await world.view(managedResourcesKey("masked", "gzip"))).includes("private-words");
  expect(await showsNote()).toBe(true);
  await world.configure({ "resource.sensitive.mask.annotations": "note" });
  await waitFor("the annotation to be masked", async () => !(await showsNote()));
});

test("a commit changes the status and the diff of only the manifests that it touches", async () => {
  const manifests = (v) => [configMap("edited", { v }), configMap("same", { v: "1" })];
  const run = await atRest("partial", manifests("1"));
  const seen = async () => {
    const diffs = await world.view(managedResourcesKey("partial", "gzip"));
    const { resources } = (await run.app()).status;
    return resources.map(({ status }, at) => `${status} ${JSON.parse(diffs[at].targetState).data.v}`);
  };
  await run.push(manifests("2"));
  expect(await seen()).toEqual(["OutOfSync 2", "Synced 1"]);
  await run.push(manifests("1"));
  expect(await seen()).toEqual(["Synced 1", "Synced 1"]);
});
