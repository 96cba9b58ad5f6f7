import { clusterInfoKey, clusterViewFor, positionOf } from "@flotilla/proto";
import { namespaceManifest } from "@flotilla/sandbox";
import { afterAll, expect, test } from "vitest";
import { lateWrites, toWrites } from "../../chaos/checker.ts";
import { readTakeovers } from "../../chaos/observers.ts";
import { commandOf, configMap, deployment, waitFor } from "../../support/index.ts";
import { fleetView } from "../../support/processes.ts";
import { startHub } from "../../support/stack.ts";
import { World } from "../../support/world.ts";

const PATIENCE = { timeoutMs: 180_000, intervalMs: 200 };
const NAMES = Array.from({ length: 12 }, (_, index) => `app-${index}`);
const UNMANAGED = 40;
const COORDINATOR = { env: { FLOTILLA_MIN_PART_APPS: "3" } };

let version = 0;
/** By shard, the apps that it served after the first split. Each app deploys to the namespace of its own name. */
const served = {};

await commandOf("released");

const plane = await startHub({ audit: true, workloads: true });
const world = await World.create({ plane: plane.access, clusters: 0 });
afterAll(() => world.close().finally(() => plane.close()));
const hub = await world.faultProxy();
await world.addCluster("giant", { clusterWide: true });
await world.project("default", { orphanedResources: { warn: true, ignore: [{ name: "unmanaged-*" }] } });
for (const name of NAMES) {
  await world.objects.create(namespaceManifest(name));
  const create = (_, index) => world.objects.create(configMap(`unmanaged-${index}`), name);
  await Promise.all(Array.from({ length: UNMANAGED }, create));
}
await commitAll();
for (const name of NAMES) await world.apps.create(name, { cluster: { ...world.cluster, namespace: name } });
const shard = { kubeconfig: await world.kubeconfigFor(hub.access) };
const fleet = await world.flotilla.startFleet({ shards: 3, coordinator: COORDINATOR, shard });

function commitAll() {
  version++;
  const files = NAMES.map((name) => [`${name}/own.yaml`, configMap(name, { version: `${version}` })]);
  return world.repo.commit(Object.fromEntries(files));
}

async function deploy(revision, names = NAMES) {
  await Promise.all(names.map((name) => world.apps.requestRefresh(name)));
  await Promise.all(names.map((name) => world.apps.waitFor(name, { sync: "Synced", revision }, PATIENCE)));
}

function settled(parts, coordinator = fleet.coordinator) {
  const probe = async () => {
    const [cluster] = (await fleetView(coordinator)).clusters;
    const shards = new Set((cluster.parts ?? [cluster]).map(({ shard }) => shard));
    if (cluster.state === "owned" && cluster.cache === "fresh" && shards.size === parts) return cluster;
    throw new Error(JSON.stringify(cluster));
  };
  return waitFor(`the cluster to be served by ${parts} shards`, probe, PATIENCE);
}

function inNamespace(namespace, object) {
  return { ...object, metadata: { ...object.metadata, namespace } };
}

function shardWrites() {
  return plane.auditEvents(({ userAgent }) => userAgent?.startsWith("flotilla-shard/"));
}

test("each shard serves a part, and together they cache the unmanaged objects once", async () => {
  const cluster = await settled(3);
  await deploy(await commitAll());
  for (const app of await world.apps.list()) {
    const { shard } = clusterViewFor(cluster, app);
    served[shard] = [...(served[shard] ?? []), app.metadata.name];
    const why = await fleet.coordinator.json(`/api/v1/apps/${world.namespace}/${app.metadata.name}/why`);
    expect([why.owner.id, why.cache.state]).toEqual([shard, "fresh"]);
  }
  expect(Object.values(served).map(({ length }) => length)).toEqual([4, 4, 4]);
  expect(await fleet.coordinator.metric("flotilla_cluster_part_apps", { shard: "shard-2" })).toBe(4);
  const info = await waitFor("the cluster's info", async () => {
    const stored = await world.view(clusterInfoKey(cluster.server, "gzip"));
    return stored?.connectionState.status === "Successful" && stored;
  });
  expect(info.applicationsCount).toBe(NAMES.length);
  for (const { objects } of cluster.parts)
    expect(info.cacheInfo.resourcesCount - objects).toBeGreaterThanOrEqual(8 * UNMANAGED);
});

test("an app deploys into another part's namespace, where its objects are seen, shown, no orphans, and pruned", async () => {
  const [[guest], [host]] = [served["shard-1"], served["shard-2"]];
  const adopted = await world.objects.create(configMap("adopted", { by: "hand" }), host);
  await world.objects.create(configMap("stray"), host);
  const orphans = async () =>
    (await world.tree(host)).orphanedNodes
      ?.map(({ name }) => name)
      .sort()
      .join();
  await waitFor("two orphans", async () => (await orphans()) === "adopted,stray", PATIENCE);

  const objects = [configMap("adopted", { by: "git" }), deployment("visitor")].map((one) =>
    inNamespace(host, one),
  );
  await deploy(await world.repo.commit({ [`${guest}/abroad.yaml`]: objects }), [guest]);
  const { metadata, data } = await world.objects.get("ConfigMap", host, "adopted");
  expect([metadata.uid, data]).toEqual([adopted.metadata.uid, { by: "git" }]);
  await waitFor(
    "a Pod in the tree",
    async () => (await world.tree(guest)).nodes.some(({ kind }) => kind === "Pod"),
    PATIENCE,
  );
  await waitFor("one orphan", async () => (await orphans()) === "stray", PATIENCE);

  await deploy(await world.repo.commit({ [`${guest}/abroad.yaml`]: null }), [guest]);
  expect(await world.objects.find("ConfigMap", host, "adopted")).toBeUndefined();
});

test("an object that an app of another part wants is a shared resource, and is not pruned", async () => {
  const [[, owner], [, rival]] = [served["shard-1"], served["shard-2"]];
  const shared = inNamespace(owner, configMap("shared"));
  await deploy(await world.repo.commit({ [`${owner}/shared.yaml`]: shared }), [owner]);
  await world.apps.patch(rival, { spec: { syncPolicy: null } });
  await world.repo.commit({ [`${rival}/shared.yaml`]: shared });
  await world.apps.requestRefresh(rival);
  await world.apps.waitFor(rival, { condition: new RegExp(`SharedResourceWarning.*${owner}`) }, PATIENCE);

  const revision = await world.repo.commit({ [`${owner}/shared.yaml`]: null });
  await world.apps.requestRefresh(owner);
  await world.apps.waitFor(owner, { revision, condition: new RegExp(`${rival} still wants it`) }, PATIENCE);
  expect(await world.objects.find("ConfigMap", owner, "shared")).toBeDefined();

  await world.apps.patch(rival, { spec: { syncPolicy: { automated: { prune: true, selfHeal: true } } } });
  await deploy(await world.repo.commit({ [`${rival}/shared.yaml`]: null }), [rival, owner]);
});

test("a Namespace that another part's app uses is not pruned, though the hub's events about that app were lost", async () => {
  const [[, , owner], [, , tenant]] = [served["shard-1"], served["shard-2"]];
  await deploy(await world.repo.commit({ [`${owner}/namespace.yaml`]: namespaceManifest("common") }), [
    owner,
  ]);
  const lost = hub.dropEvents(
    ({ object }, { userAgent }) => object.metadata.name === tenant && userAgent.endsWith("shard-1"),
  );
  await deploy(
    await world.repo.commit({ [`${tenant}/data.yaml`]: inNamespace("common", configMap("data")) }),
    [tenant],
  );
  expect(lost.hits).toBeGreaterThan(0);

  const revision = await world.repo.commit({ [`${owner}/namespace.yaml`]: null });
  await world.apps.requestRefresh(owner);
  await world.apps.waitFor(owner, { revision, condition: new RegExp(`${tenant} still wants`) }, PATIENCE);
  expect((await world.objects.get("Namespace", "", "common")).metadata.deletionTimestamp).toBeUndefined();
  lost.clear();
  await deploy(await world.repo.commit({ [`${owner}/namespace.yaml`]: namespaceManifest("common") }), [
    owner,
  ]);
});

test("killing a shard stops only its own apps, until a peer has its part", async () => {
  const victim = fleet.shards[2];
  const before = (await settled(3)).parts;
  await victim.kill();
  await deploy(await commitAll());
  const after = (await settled(2)).parts;
  expect(
    after.filter(({ shard, epoch }, index) => shard === before[index].shard && epoch === before[index].epoch),
  ).toHaveLength(2);
  await victim.start();
  await settled(3);
});

test("a released shard has the cluster joined, and a released coordinator takes it back whole", async () => {
  const released = await world.flotilla.start("shard", { build: "released" });
  await deploy(await commitAll());
  expect((await settled(1)).parts).toBeUndefined();
  await released.stop();
  await deploy(await commitAll());
  await settled(3);

  await fleet.coordinator.stop();
  const former = await world.flotilla.start("coordinator", { build: "released" });
  await deploy(await commitAll());
  await settled(1, former);
  await deploy(await commitAll());
  await former.stop();
  await fleet.coordinator.start();
  await settled(3);
  await deploy(await commitAll());
});

test("throughout, only the shard that held an app's part wrote for it", async () => {
  const apps = new Map((await world.apps.list()).map((app) => [app.metadata.name, positionOf(app)]));
  const writes = toWrites(
    await shardWrites(),
    (_, name) => (apps.has(name) ? "giant" : undefined),
    (name) => apps.get(name),
  );
  expect(writes.filter(({ cluster }) => cluster).length).toBeGreaterThan(version * NAMES.length);
  expect(lateWrites(writes, readTakeovers(world.processes), [])).toEqual({
    withinWindow: [],
    outsideWindow: [],
  });
});

test("an app whose new namespace is in another part is written by its former shard no more", async () => {
  const cluster = await settled(3);
  const apps = await world.apps.list();
  const shardOf = (app) => clusterViewFor(cluster, app).shard;
  const mover = apps.find(({ status }) => status.resources.length === 1);
  const { name } = mover.metadata;
  const { namespace } = apps.find((app) => shardOf(app) !== shardOf(mover)).spec.destination;
  const lost = hub.dropEvents(
    ({ object }, { userAgent }) => object.metadata.name === name && userAgent.endsWith(shardOf(mover)),
  );
  const earlier = (await shardWrites()).length;
  const moved = await world.apps.patch(name, { spec: { destination: { namespace } } });
  // The former shard has not heard of the move, and sees drift.
  await world.objects.patch("ConfigMap", name, name, { data: { version: "by hand" } });
  await waitFor(
    "the old object to be pruned",
    async () => !(await world.objects.find("ConfigMap", name, name)),
    PATIENCE,
  );
  expect(await world.objects.find("ConfigMap", namespace, name)).toBeDefined();
  const writers = toWrites((await shardWrites()).slice(earlier), () => "giant").filter(
    (write) => write.name === name,
  );
  expect(new Set(writers.map(({ writer }) => writer))).toEqual(new Set([shardOf(moved)]));
  expect(lost.hits).toBeGreaterThan(0);
});
