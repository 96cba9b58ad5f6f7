import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { type ApiRequest, type RequestMatch, type Service, waitFor } from "@flotilla/sandbox";
import { configMap, job } from "../manifests.ts";
import type { StartOptions } from "../processes.ts";
import type { World } from "../world.ts";
import { PATIENCE, Rig, secondsOf } from "./rig.ts";

/** Runs a fault on real processes. It throws on a wrong outcome, and returns the times in seconds. */
export type Drill = (world: World) => Promise<Record<string, number>>;

/** A drill that gives `common` to every process, for instance to shorten the lease. */
type TunableDrill = (world: World, common?: StartOptions) => ReturnType<Drill>;

/** Longer than every detector takes to evict a shard or move a cluster. */
export const DETECTION_MS = 35_000;

const from = (shard: string) => (request: ApiRequest) => request.userAgent === `flotilla-shard/${shard}`;

async function liveness(shard: Service, status: number): Promise<void> {
  const answers = async (): Promise<boolean> => (await shard.fetch("/healthz")).status === status;
  await waitFor(`${shard.name} to answer /healthz with ${status}`, answers, PATIENCE);
}

export const killedShard: TunableDrill = async (world, common) => {
  const rig = await Rig.start(world, { clusters: 6, shards: [{}, {}], common });
  await rig.shard("shard-1").kill();
  const seconds = await secondsOf(() => rig.heal());
  assert.deepEqual(await rig.moveReasons(), ["shard-lost"]);
  assert.match(rig.coordinator.logs(), /"from":"shard-1","to":"shard-2","reason":"shard-lost"/);
  assert.ok(await rig.coordinator.metric("flotilla_cluster_moves_total", { reason: "shard-lost" }));
  assert.equal(await rig.coordinator.metric("flotilla_shard_state", { shard: "shard-1", state: "lost" }), 1);
  return { "shard killed, until every cluster heals": seconds };
};

/** The shard wakes cut off from NATS, with hand edits waiting in its watches: only its own clock can stop it. */
export const frozenShard: TunableDrill = async (world, common) => {
  const [nats, hub] = [await world.tcpProxy(world.nats.url), await world.faultProxy()];
  const first = { nats: nats.url, kubeconfig: await world.kubeconfigFor(hub.access) };
  const rig = await Rig.start(world, { clusters: 6, shards: [first, {}], common });
  const [shard, lost] = [rig.shard("shard-1"), await rig.clustersOf("shard-1")];
  const writes = (): string[] =>
    [hub, ...lost.map(({ proxy }) => proxy)]
      .flatMap((proxy) => proxy.seen(from("shard-1")))
      .flatMap(({ method, url }) => (method === "GET" ? [] : [`${method} ${url}`]));
  shard.freeze();
  nats.partition();
  const seconds = await secondsOf(() => rig.heal());
  const before = writes();
  assert.notDeepEqual(before, [], "the proxies should have seen the first deployment");
  shard.thaw();
  await waitFor(
    "the woken shard to answer",
    async () => (await shard.metric("flotilla_lease_valid")) === 0,
    PATIENCE,
  );
  await rig.heal(lost);
  assert.deepEqual(writes(), before);
  nats.heal();
  await rig.atRest(2);
  await rig.heal();
  return { "shard frozen, until every cluster heals": seconds };
};

export const wedgedShard: TunableDrill = async (world, common) => {
  const rig = await Rig.start(world, { clusters: 4, shards: [{ args: ["--enable-drills"] }, {}], common });
  const shard = rig.shard("shard-1");
  assert.equal((await rig.shard("shard-2").fetch("/drills/wedge", { method: "POST" })).status, 404);
  assert.equal((await shard.fetch("/drills/wedge", { method: "POST" })).status, 200);
  const seconds = await secondsOf(() => rig.heal());
  assert.deepEqual(await rig.moveReasons(), ["shard-stuck"]);
  await liveness(shard, 503);
  await shard.fetch("/drills/wedge", { method: "DELETE" });
  await liveness(shard, 200);
  await rig.atRest(2);
  return { "workers wedged, until every cluster heals": seconds };
};

export const isWrite = ({ method }: ApiRequest): boolean => method !== "GET";

export const shardWithoutHub: Drill = async (world) => ({
  "one shard's hub requests hang, until every cluster heals": await hangHub(world, {}),
});

export const shardWithoutHubWrites: Drill = async (world) => ({
  "only one shard's hub writes hang, until every cluster heals": await hangHub(world, isWrite),
});

async function hangHub(world: World, match: RequestMatch): Promise<number> {
  const hub = await world.faultProxy();
  const first = { kubeconfig: await world.kubeconfigFor(hub.access) };
  const rig = await Rig.start(world, { clusters: 4, shards: [first, {}] });
  hub.hang(match);
  const seconds = await secondsOf(() => rig.heal());
  assert.deepEqual(await rig.moveReasons(), ["hub-lost"]);
  hub.heal();
  await rig.atRest(2);
  return seconds;
}

export const shardWithoutCluster: Drill = async (world) => {
  const rig = await Rig.start(world, { clusters: 4, shards: [{}, {}] });
  const [before, [cluster]] = [await rig.owners(), await rig.clustersOf("shard-1")];
  assert(cluster);
  cluster.proxy.hang(from("shard-1"));
  cluster.proxy.silenceWatches();
  const seconds = await secondsOf(() => rig.heal([cluster]));
  assert.deepEqual(await rig.owners(), { ...before, [cluster.name]: "shard-2" });
  assert.deepEqual(await rig.moveReasons(), ["unreachable"]);
  return { "one shard cannot reach a cluster, until it heals": seconds };
};

/** One shard holds a cluster that never lists and one that lists slowly. The other stays idle. */
export const hangingCluster: Drill = async (world) => {
  const rig = await Rig.start(world, { clusters: 2, shards: [{}, {}] });
  const neighbours = await rig.clustersOf("shard-1");
  const [hanging, slow] = [await world.faultProxy(), await world.faultProxy()];
  const fault = hanging.hang({ verb: "list" });
  slow.delay(25_000, ({ verb, query }) => verb === "list" && query.get("limit") !== "1");
  const fields = { shard: "shard-1" };
  const cluster = await world.addCluster("hanging", { via: hanging.access, fields });
  const slowCluster = await world.addCluster("slow", { via: slow.access, fields });
  const source = { path: "app" };
  await world.apps.create("slow", { cluster: slowCluster, source });
  for (let index = 0; index < 60; index++) await world.apps.create(`hanging-${index}`, { cluster, source });
  await waitFor("lists to hang", () => fault.hits > 1, PATIENCE);
  const early = await secondsOf(() => rig.heal(neighbours));
  await sleep(DETECTION_MS);
  const late = await secondsOf(() => rig.heal(neighbours));
  const { shards } = await rig.view();
  assert.deepEqual([shards.map(({ state }) => state), await rig.moveReasons()], [["active", "active"], []]);
  await world.apps.waitFor("slow", { sync: "Synced" }, PATIENCE);
  return { "a neighbour hangs on every list, slowest heal": Math.max(early, late) };
};

/** Every app's first hand edit is made while the fourth shard joins, a few at a time. */
export const scaleOut: Drill = async (world) => {
  const rig = await Rig.start(world, { clusters: 24, shards: [{}, {}, {}] });
  const before = await rig.owners();
  const times: number[] = [];
  await world.flotilla.start("shard");
  const untouched = new Set(rig.clusters);
  while (untouched.size > 0) {
    const moving = (await rig.view()).clusters.filter(
      ({ name, state, shard }) => state === "moving" || shard !== before[name],
    );
    const inMotion = [...untouched].filter(({ name }) => moving.some((cluster) => cluster.name === name));
    const clusters = inMotion.length > 0 ? inMotion : [...untouched].slice(0, 1);
    for (const cluster of clusters) untouched.delete(cluster);
    times.push(await secondsOf(() => rig.heal(clusters)));
  }
  await rig.until("the new shard to have its share", ({ shards }) => (shards[3]?.clusters.length ?? 0) >= 5);
  const { shards, moves } = await rig.atRest(4);
  const moved = moves.filter(({ reason }) => reason !== "assigned").length;
  assert.ok(moved <= 9, `${moved} clusters moved`);
  for (const { id, clusters } of shards) assert.ok(clusters.length <= 8, `${id} holds ${clusters.length}`);
  return { "3 shards to 4, slowest heal": Math.max(...times) };
};

/** Each operation has a hook and enough waves to outlast the restart of every shard. */
export const rollingRestart: Drill = async (world) => {
  const rig = await Rig.start(world, { clusters: 3, shards: [{}, {}] });
  const hook = job("migrate", { annotations: { "argocd.argoproj.io/hook": "PreSync" } });
  const waves = Array.from({ length: 8 }, (_, wave) =>
    configMap(`wave-${wave}`, {}, { "argocd.argoproj.io/sync-wave": String(wave) }),
  );
  await world.repo.commit({ "waves/all.yaml": [hook, ...waves] });
  const names = rig.clusters.map(({ name }) => `waves-${name}`);
  for (const cluster of rig.clusters) {
    await world.apps.create(`waves-${cluster.name}`, {
      cluster,
      source: { path: "waves" },
      syncPolicy: {},
    });
  }
  await Promise.all(names.map((name) => world.apps.requestSync(name)));
  const started = await Promise.all(
    names.map((name) => world.apps.waitFor(name, { phase: "Running" }, PATIENCE)),
  );
  const stops: number[] = [];
  for (const shard of rig.shards) {
    stops.push(await secondsOf(() => shard.stop()));
    assert.equal(shard.exitStatus, 0);
    await (await shard.start()).ready();
  }
  for (const { metadata, status } of started) {
    const app = await world.apps.waitFor(metadata.name, { phase: "Succeeded", sync: "Synced" }, PATIENCE);
    assert.equal(app.status?.operationState?.startedAt, status?.operationState?.startedAt);
    assert.equal(app.status?.history?.length, 1);
  }
  for (const { proxy } of rig.clusters) {
    const hooks = proxy.seen(
      ({ resource, status, query }) => resource === "jobs" && status === 201 && !query.has("dryRun"),
    );
    assert.equal(hooks.length, 1, "the hook should have run once");
  }
  const reasons = await rig.moveReasons();
  assert.ok(reasons.includes("drain") && !reasons.includes("shard-lost"), `moves: ${reasons}`);
  return { "rolling restart, slowest shutdown": Math.max(...stops) };
};
