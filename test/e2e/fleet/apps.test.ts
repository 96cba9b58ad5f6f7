import { connect } from "nats";
import { expect, test } from "vitest";
import { configMap, fleetView, ownerOf, waitFor, worldForFile } from "../../support/index.ts";

const world = await worldForFile({ clusters: 0 });
const one = await world.addCluster("one", { fields: { shard: "1" } });
const two = await world.addCluster("two", { fields: { shard: "2" } });
await world.repo.commit({ "app/settings.yaml": configMap("settings", { owner: "git" }) });
const fleet = await world.flotilla.startFleet({
  shards: 2,
  coordinator: { args: ["--unowned-after", "3s"] },
});
const source = { path: "app" };
const post = (coordinator, path) =>
  coordinator.json(`/api/v1/fleet/${path}`, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: "{}",
  });
const ownedBy = (cluster, shard) =>
  waitFor(`${cluster} to be on ${shard}`, async () => (await ownerOf(fleet.coordinator, cluster)) === shard);

test("an app with an unknown destination says so, answers requests, and recovers when it is mended", async () => {
  await world.apps.create("lost", {
    source,
    spec: { destination: { name: "twoo", namespace: two.namespace } },
  });
  const condition = /InvalidSpecError: cluster "twoo" is not registered; did you mean "two"/;
  await world.apps.waitFor("lost", { sync: "Unknown", health: "Unknown", condition });
  await world.apps.refresh("lost");
  expect((await world.apps.sync("lost")).status.operationState.phase).toBe("Error");
  await world.apps.patch("lost", { spec: { destination: { name: "two" } } });
  await world.apps.waitFor(
    "lost",
    ({ status }) => status.sync.status === "Synced" && !status.conditions?.length,
  );
});

test("an app whose cluster is unregistered can be deleted, and its objects stay", async () => {
  const cluster = await world.addCluster("leaving");
  const metadata = { finalizers: ["resources-finalizer.argocd.argoproj.io"] };
  await world.apps.create("orphan", { cluster, source, metadata });
  await world.apps.waitFor("orphan");
  await world.objects.delete("Secret", world.namespace, "leaving");
  await world.apps.waitFor("orphan", { health: "Unknown", condition: /not registered/ });
  await world.apps.delete("orphan");
  await waitFor(
    "the app to go",
    async () => !(await world.objects.find("Application", world.namespace, "orphan")),
  );
  expect(await world.objects.find("ConfigMap", cluster.namespace, "settings")).toBeDefined();
});

test("an app whose destination changes leaves one shard's memory for another's", async () => {
  await Promise.all([ownedBy("one", "shard-1"), ownedBy("two", "shard-2")]);
  await world.repo.commit({ "mover/settings.yaml": configMap("mover") });
  await world.apps.create("mover", { cluster: one });
  await world.apps.waitFor("mover");
  const holders = () =>
    Promise.all(fleet.shards.map((shard) => shard.metric("argocd_app_info", { name: "mover" })));
  expect(await holders()).toEqual([1, undefined]);
  await world.apps.patch("mover", {
    spec: { destination: { server: two.server, namespace: two.namespace } },
  });
  await waitFor("the app to reach its new cluster", () =>
    world.objects.find("ConfigMap", two.namespace, "mover"),
  );
  await expect.poll(holders, { timeout: 60_000 }).toEqual([undefined, 1]);
});

test("malformed bus messages are logged with their cause, and change nothing", async () => {
  const client = await connect({ servers: world.nats.url });
  const store = await (await client.jetstream().views.kv("flotilla", { bindOnly: true })).get("store");
  await client.request("flotilla.fleet.command", "drain everything", { timeout: 30_000 });
  await client.jetstream().publish(`$KV.flotilla.${store.json().body.id}.lease.future`, '{"v":2,"body":{}}');
  await client.close();
  for (const cause of [/malformed fleet command: it is not JSON/, /lease has version 2/]) {
    await waitFor(`${cause} to be logged`, () => cause.test(fleet.coordinator.logs()));
  }
  expect((await fleetView(fleet.coordinator)).shards.map(({ id }) => id)).toEqual(["shard-1", "shard-2"]);
});

test.each(["store", "*.leader", "*.plan", "*.lease.*"])(
  "garbage over the record %s stops no deployment",
  async (filter) => {
    const { generation } = await fleetView(fleet.coordinator);
    const client = await connect({ servers: world.nats.url });
    const query = { subjects_filter: `$KV.flotilla.${filter}` };
    const { state } = await (await client.jetstreamManager()).streams.info("KV_flotilla", query);
    for (const subject of Object.keys(state.subjects)) await client.jetstream().publish(subject, "garbage");
    await client.close();
    await waitFor(
      "a new generation",
      async () => (await fleetView(fleet.coordinator)).generation > generation,
    );
    await Promise.all([ownedBy("one", "shard-1"), ownedBy("two", "shard-2")]);
    await world.apps.refresh("mover");
    expect(fleet.coordinator.logs()).toMatch(/malformed .*: it is not JSON.*is corrupt/);
  },
);

test("a standby shows the fleet and passes on drain and undrain", async () => {
  const standby = await world.flotilla.start("coordinator");
  await ownerOf(standby, "one");
  await post(standby, "shards/shard-1/drain");
  await ownedBy("one", "shard-2");
  await expect(post(standby, "shards/shard-2/drain")).rejects.toThrow(/409.*no other working shard/);
  await post(standby, "shards/shard-1/undrain");
  await ownedBy("one", "shard-1");
  expect(await standby.metric("flotilla_coordinator_leader")).toBe(0);
  await standby.stop();
});

test("apps stop looking green while NATS is away, and recover with it", async () => {
  await world.apps.create("alone", { cluster: one, source });
  await world.apps.waitFor("alone");
  await world.nats.kill();
  await world.apps.waitFor("alone", { health: "Unknown", condition: /store in NATS is unavailable/ });
  await world.nats.start();
  await world.apps.waitFor("alone");
});

test("an app whose cluster has no owner stops looking green, until a shard returns", async () => {
  await Promise.all(fleet.shards.map((shard) => shard.stop()));
  await world.apps.waitFor("alone", { health: "Unknown", condition: /no shard has served cluster one/ });
  await fleet.shard.start();
  const { status } = await world.apps.waitFor("alone");
  expect(status.conditions ?? []).toEqual([]);
});
