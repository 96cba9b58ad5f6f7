import { expect, test } from "vitest";
import { createHeldApps, disturbedSync } from "../support/held-sync.ts";
import { ownerOf, worldForTest } from "../support/index.ts";

test("flotilla app sync follows its operation to the next shard when the first is killed", async () => {
  const world = await worldForTest();
  await createHeldApps(world, ["web"]);
  const { coordinator, shards } = await world.flotilla.startFleet({ shards: 2 });
  let killed = "";
  const result = await disturbedSync(world, "web", async () => {
    killed = await ownerOf(coordinator, world.cluster.name);
    await shards.find(({ name }) => name === killed).kill();
    return () => 1;
  });
  expect(result).toMatchObject({ code: 0, stderr: "" });
  expect(await ownerOf(coordinator, world.cluster.name)).not.toBe(killed);
  expect((await world.apps.get("web")).status.history).toHaveLength(1);
});
