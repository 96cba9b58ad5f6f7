import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { startNatsCluster, storeToBeWhole } from "./nats-cluster.ts";
import { Rig, secondsOf } from "./rig.ts";
import { DETECTION_MS, type Drill, isWrite } from "./shard-drills.ts";

const OUTAGE_MS = 15_000;
const FREEZE_MS = 25_000;

/** Commits, asks every app to refresh as a webhook would, and waits until the commit is deployed. */
async function landCommit(rig: Rig): Promise<void> {
  const revision = await rig.commit();
  await Promise.all(rig.clusters.map(({ name }) => rig.world.apps.requestRefresh(name)));
  await rig.deployed(revision);
}

/** Checks that `disturb` moved no cluster and deleted nothing. */
async function unharmed<Value>(rig: Rig, disturb: () => Promise<Value>): Promise<Value> {
  const [owners, uids] = [await rig.owners(), await rig.uids()];
  const value = await disturb();
  await rig.atRest(rig.shards.length);
  assert.deepEqual([await rig.owners(), await rig.uids(), await rig.moveReasons()], [owners, uids, []]);
  for (const { proxy } of rig.clusters) assert.deepEqual(proxy.seen({ verb: "delete" }), []);
  for (const shard of rig.shards) assert.ok(shard.running, `${shard.name} exited`);
  return value;
}

export const serviceOutages: Drill = async (world) => {
  const rig = await Rig.start(world, { clusters: 4, shards: [{}, {}] });
  const outages = [
    ["coordinator", rig.coordinator, () => rig.coordinator.start()],
    ["NATS", world.nats, () => world.nats.start()],
    ["NATS and its store", world.nats, () => world.nats.restartEmpty()],
    ["Redis", world.redis, () => world.redis.start()],
    ["repo-server", rig.repoServer, () => rig.repoServer.start()],
  ] as const;
  const times: Record<string, number> = {};
  for (const [name, server, bringBack] of outages) {
    times[`${name} away for 15 s, until a commit lands`] = await unharmed(rig, async () => {
      await server.kill();
      await sleep(OUTAGE_MS);
      await bringBack();
      return secondsOf(() => landCommit(rig));
    });
  }
  assert.equal((await rig.view()).generation, 2);
  return times;
};

/** Only shards and the coordinator lose the hub, and all at once. Both faults strike while there is work. */
export const gitAndHubOutages: Drill = async (world) => {
  const hub = await world.faultProxy();
  const common = { kubeconfig: await world.kubeconfigFor(hub.access) };
  const rig = await Rig.start(world, { clusters: 4, shards: [{}, {}], common });
  const git = await unharmed(rig, async () => {
    world.git.fault = "hang";
    await Promise.all(rig.clusters.map(({ name }) => world.apps.requestRefresh(name, "hard")));
    await sleep(DETECTION_MS);
    world.git.fault = undefined;
    return secondsOf(() => landCommit(rig));
  });
  const hubSeconds = await unharmed(rig, async () => {
    hub.hang();
    const healed = rig.heal();
    await sleep(DETECTION_MS);
    hub.heal();
    return secondsOf(() => Promise.all([healed, landCommit(rig)]));
  });
  return {
    "Git back after a hang, until a commit lands": git,
    "hub back after a hang, until a commit lands": hubSeconds,
  };
};

/** One shard has work and the other none, so only a trial write shows that the second is no better off. */
export const hubWriteOutage: Drill = async (world) => {
  const hub = await world.faultProxy();
  const common = { kubeconfig: await world.kubeconfigFor(hub.access) };
  const rig = await Rig.start(world, { clusters: 4, shards: [{}, {}], common });
  const seconds = await unharmed(rig, async () => {
    hub.hang(isWrite);
    const healed = rig.heal(await rig.clustersOf("shard-1"));
    await rig.until("both shards to ail", ({ shards }) => shards.every(({ state }) => state === "ailing"));
    await sleep(DETECTION_MS / 2);
    hub.heal();
    return secondsOf(() => healed);
  });
  return { "hub writes back after a hang, until every cluster heals": seconds };
};

/** The node that is killed leads the store's stream, which is the worst one to lose. */
export const natsNodeLoss: Drill = async (world) => {
  const { nodes, url } = await startNatsCluster(world);
  const rig = await Rig.start(world, { clusters: 4, shards: [{}, {}], common: { nats: url } });
  const info = await storeToBeWhole(url);
  assert.equal(info.config.num_replicas, 3);
  const seconds = await unharmed(rig, async () => {
    await nodes[Number(info.cluster?.leader?.at(-1))]?.kill();
    assert.equal(nodes.filter(({ running }) => running).length, 2);
    const landed = await secondsOf(() => landCommit(rig));
    await sleep(DETECTION_MS);
    await rig.heal();
    return landed;
  });
  return { "one of three NATS nodes killed, until a commit lands": seconds };
};

/** Each node in turn stops with its connections open, as a lost machine does. Commits land one after another meanwhile. */
export const natsNodeFreeze: Drill = async (world) => {
  const { nodes, url } = await startNatsCluster(world);
  const rig = await Rig.start(world, { clusters: 4, shards: [{}, {}], common: { nats: url } });
  return unharmed(rig, async () => {
    const times: Record<string, number> = {};
    for (const [index, node] of nodes.entries()) {
      const role = (await storeToBeWhole(url)).cluster?.leader === `node-${index}` ? "leads" : "follows";
      node.freeze();
      const frozen = await slowestCommit(rig, FREEZE_MS).finally(() => node.thaw());
      times[`NATS node ${index + 1} of three, which ${role}, is frozen: the slowest commit`] = frozen;
      // A node that wakes can force an election of its own.
      times[`NATS node ${index + 1} of three wakes: the slowest commit`] = await slowestCommit(
        rig,
        FREEZE_MS / 2,
      );
    }
    return times;
  });
};

async function slowestCommit(rig: Rig, forMs: number): Promise<number> {
  let slowest = 0;
  for (const endMs = performance.now() + forMs; performance.now() < endMs; await sleep(500))
    slowest = Math.max(slowest, await secondsOf(() => landCommit(rig)));
  return slowest;
}
