import { expect, test } from "vitest";
import { PATIENCE, Rig } from "../../support/failover/rig.ts";
import { worldForTest } from "../../support/index.ts";

test("a cluster under whose first list two shards die is set aside, until it is retried on command", async () => {
  const world = await worldForTest({ clusters: 0 });
  const slowLists = { args: ["--list-page-timeout", "10m"] };
  const common = { env: { FLOTILLA_QUARANTINE_RETRY: "20m" } };
  const rig = await Rig.start(world, { clusters: 3, shards: [slowLists, slowLists, slowLists], common });
  const proxy = await world.faultProxy();
  proxy.hang(({ verb, query }) => verb === "list" && query.get("limit") !== "1");
  const cluster = await world.addCluster("poison", { via: proxy.access });
  await world.apps.create("poison", { cluster, source: { path: "app" } });
  const poison = ({ clusters }) => clusters.find(({ name }) => name === "poison");

  for (let crash = 0; crash < 2; crash++) {
    const loading = (view) => poison(view)?.cache === "loading" && rig.shard(poison(view).shard).running;
    await rig.shard(poison(await rig.until("a shard to load the cluster", loading)).shard).kill();
  }
  const view = await rig.until("the quarantine", (view) => poison(view).state === "quarantined");
  expect(poison(view).reason).toMatch(/2 shards in turn failed/);
  await rig.heal();

  proxy.heal();
  const request = { method: "POST", headers: { "content-type": "application/json" }, body: "{}" };
  await rig.coordinator.json("/api/v1/clusters/poison/retry", request);
  await world.apps.waitFor("poison", { sync: "Synced" }, PATIENCE);
  expect(await rig.moveReasons()).toEqual(["quarantine", "quarantine-retry", "shard-lost"]);
});
