import { describe, expect, test } from "vitest";
import { SimulatedFleet } from "./fleet.ts";
import { settledFleet } from "./settled.ts";

describe("placement", () => {
  test("a first start grants without waiting for a tick", async () => {
    const fleet = new SimulatedFleet({ seed: 1 });
    fleet.setCluster("c1", {});
    fleet.startCoordinator();
    fleet.startShard("s1");
    await fleet.timeline.advance(150);
    expect(fleet.owners()).toEqual({ c1: "s1" });
  });

  test("a cluster that is registered takes nothing from the others", async () => {
    const { fleet, run, before } = await settledFleet();
    fleet.setCluster("new", { apps: 8 });
    await run(120);
    expect(fleet.owners()).toEqual({ ...before, new: expect.any(String) });
  });

  test("a shard near its memory budget is passed over, unless every shard is", async () => {
    const { fleet, run, first, held } = await settledFleet();
    const before = held("s1");
    first.full = true;
    await run(2);
    for (let index = 0; index < 6; index++) fleet.setCluster(`new${index}`, {});
    await run(5);
    expect([held("s1"), held("s2").length]).toEqual([before, 12 - before.length]);
    fleet.shards[1].full = true;
    await run(2);
    fleet.setCluster("last", {});
    await run(5);
    expect(fleet.owners().last).toBe("s1");
  });

  test("a new shard gets its share, warm, and no faster than the limit", async () => {
    const { fleet, run, held, reasons } = await settledFleet({
      shards: 3,
      clusters: 24,
      policy: { movesPerMinute: 3 },
    });
    fleet.maxLoadMs = 5_000;
    const added = fleet.startShard("s4");
    for (let step = 0; step < 200; step++) {
      await run(0.1);
      for (const server of held("s4")) expect(added.held.get(server).report().cache).toBe("fresh");
    }
    expect(held("s4")).toHaveLength(3);
    await run(60);
    expect([held("s4").length, fleet.moves.length, reasons()]).toEqual([5, 5, ["rebalance"]]);
  });

  test("a preference is honoured, yields to failover, and is honoured again", async () => {
    const { fleet, run, first, held } = await settledFleet();
    const [server] = held("s2");
    fleet.setCluster(server, { preferredShard: "1" });
    await run(10);
    expect(fleet.owners()[server]).toBe("s1");
    first.process.alive = false;
    await run(15);
    expect(fleet.owners()[server]).toBe("s2");
    fleet.startShard("s1");
    await run(15);
    expect(fleet.owners()[server]).toBe("s1");
  });

  test("a change of weight moves clusters only when it is large and lasts", async () => {
    const { fleet, run, held, reasons } = await settledFleet();
    for (const server of held("s1")) fleet.setCluster(server, { apps: 100 });
    await run(240);
    expect(reasons()).toEqual([]);
    await run(90);
    expect(reasons()).toEqual(["rebalance"]);
  });

  test("a second process with a shard's id is given nothing, and the view says so", async () => {
    const { fleet, run, stateOf } = await settledFleet();
    const twin = fleet.startShard("s1");
    await run(30);
    expect([twin.held.size, stateOf("s1")]).toEqual([0, "duplicate"]);
  });
});

describe("memory", () => {
  const MIB = 2 ** 20;

  test("a cluster that outgrows its preferred shard moves, and a new leader does not move it back", async () => {
    const { fleet, run, held } = await settledFleet({ coordinators: 2 });
    const [server] = held("s1");
    fleet.setCluster(server, { preferredShard: "s1" });
    fleet.rooms.set("s1", 100 * MIB).set("s2", 400 * MIB);
    fleet.sizes.set(server, { bytes: 70 * MIB, workBytes: 10 * MIB });
    await run(5);
    expect(fleet.view().shards[0]).toMatchObject({ needBytes: 80 * MIB, roomBytes: 100 * MIB });
    expect(fleet.view().clusters.find(({ name }) => name === server)).toMatchObject({
      bytes: 70 * MIB,
      workBytes: 10 * MIB,
      weight: 291,
    });
    await run(25);
    expect(fleet.owners()[server]).toBe("s2");
    fleet.renderMs = 120_000;
    fleet.leader.process.alive = false;
    await run(900);
    expect(fleet.moves.filter((move) => move.server === server)).toMatchObject([
      { to: "s2", reason: "rebalance", detail: "s1 needed 80 MiB of its 100 MiB of room" },
    ]);
  });

  test("a cluster that its owner cannot reach goes to a peer with room, or else to one that gets through", async () => {
    for (const [cutOff, expected] of [
      [["s1"], "s3"],
      [["s1", "s3"], "s2"],
    ]) {
      const { fleet, run, held } = await settledFleet({ shards: 3 });
      const [server] = held("s1");
      fleet.rooms
        .set("s1", 400 * MIB)
        .set("s2", 50 * MIB)
        .set("s3", 400 * MIB);
      fleet.sizes.set(server, { bytes: 70 * MIB, workBytes: 0 });
      await run(3);
      for (const shard of fleet.shards) if (cutOff.includes(shard.id)) shard.cutOff.add(server);
      await run(120);
      expect(fleet.moves.filter((move) => move.server === server)).toMatchObject([{ to: expected }]);
    }
  });

  test("the view gives no sizes for a shard that reports none", async () => {
    const { shards, clusters } = (await settledFleet()).fleet.view();
    expect([shards[0].needBytes, shards[0].roomBytes, clusters[0].bytes]).toEqual([
      undefined,
      undefined,
      undefined,
    ]);
  });
});

describe("failover", () => {
  test("a frozen shard loses its clusters, and comes back with none that it may write to", async () => {
    const { fleet, run, first, held, reasons, stateOf } = await settledFleet();
    first.process.pause();
    await run(13);
    expect([held("s2").length, reasons(), stateOf("s1")]).toEqual([6, ["shard-lost"], "lost"]);
    first.process.resume(() => 0);
    await run(30);
    expect([held("s1").length, stateOf("s1")]).toEqual([3, "active"]);
    expect(fleet.store.keys.filter((key) => key.includes(".lease."))).toHaveLength(2);
  });

  test("a pause shorter than the lease moves nothing", async () => {
    const { run, first, reasons } = await settledFleet();
    first.process.pause();
    await run(6);
    first.process.resume(() => 0);
    await run(30);
    expect(reasons()).toEqual([]);
  });

  test("a pause of every process at once moves nothing", async () => {
    const { fleet, run, before, reasons } = await settledFleet();
    const processes = [...fleet.coordinators, ...fleet.shards].map(({ process }) => process);
    for (const process of processes) process.pause();
    await run(60);
    for (const [index, process] of processes.entries()) process.resume(() => index * 2_000);
    await run(30);
    expect([fleet.owners(), reasons()]).toEqual([before, []]);
  });

  test.each([
    ["wedgedAtMs", "shard-stuck"],
    ["hubLostAtMs", "hub-lost"],
  ])("with %s a shard is evicted as %s, and rejoins only when well", async (symptom, reason) => {
    const { fleet, run, first, held, reasons, stateOf } = await settledFleet();
    first[symptom] = fleet.timeline.nowMs;
    await run(36);
    expect([held("s2").length, reasons()]).toEqual([6, [reason]]);
    await run(120);
    expect([stateOf("s1"), first.member.barredFor?.reason, held("s1")]).toEqual(["stuck", reason, []]);
    first[symptom] = undefined;
    await run(5);
    expect(stateOf("s1")).toBe("stuck");
    await run(25);
    expect([stateOf("s1"), held("s1").length]).toEqual(["active", 3]);
  });

  test.each(["wedgedAtMs", "hubLostAtMs"])(
    "%s on every shard evicts none, even as it ends unevenly",
    async (symptom) => {
      const { fleet, run, reasons } = await settledFleet();
      for (const shard of fleet.shards) shard[symptom] = fleet.timeline.nowMs;
      await run(120);
      for (const shard of fleet.shards) {
        shard[symptom] = undefined;
        await run(symptom === "hubLostAtMs" ? 7 : 0.5);
      }
      await run(30);
      expect(reasons()).toEqual([]);
    },
  );

  test("the only shard keeps its clusters through a long freeze", async () => {
    const { fleet, run, first, before, stateOf, reasons } = await settledFleet({ shards: 1 });
    first.process.pause();
    await run(120);
    expect(stateOf("s1")).toBe("silent");
    first.process.resume(() => 0);
    await run(2);
    expect([fleet.owners(), reasons()]).toEqual([before, []]);
  });

  test("a cluster moves when only its owner cannot reach it, and does not move back", async () => {
    const { fleet, run, first, held } = await settledFleet();
    const [server] = held("s1");
    first.cutOff.add(server);
    await run(20);
    expect(fleet.owners()[server]).toBe("s2");
    await run(900);
    expect(fleet.moves.filter((move) => move.server === server)).toMatchObject([{ reason: "unreachable" }]);
  });

  test("a cluster that nobody can reach stays where it is", async () => {
    const { fleet, run, reasons } = await settledFleet({ shards: 3 });
    fleet.down.add("c1");
    await run(200);
    expect(fleet.view().clusters[0].reason).toMatch(/cannot reach it/);
    fleet.down.clear();
    await run(30);
    expect(reasons()).toEqual([]);
  });

  test("a standby shows the same fleet, and takes over from a dead leader", async () => {
    const { fleet, run, first, held } = await settledFleet({ coordinators: 2 });
    const { leader } = fleet;
    const standby = fleet.coordinators.find((one) => one !== leader);
    expect(fleet.view(standby).clusters).toEqual(fleet.view(leader).clusters);
    leader.process.alive = false;
    first.process.alive = false;
    await run(20);
    expect([fleet.leader, held("s2").length]).toEqual([standby, 6]);
  });
});

describe("the store", () => {
  test.each([false, true])(
    "after an outage (wiped: %s) each shard has its clusters and its caches",
    async (wiped) => {
      const { fleet, run, first, before, reasons } = await settledFleet({ shards: 3, coordinators: 2 });
      const works = [...first.held.values()];
      fleet.store.up = false;
      if (wiped) fleet.store.wipe();
      await run(15);
      expect(Object.values(fleet.owners()).filter(Boolean)).toEqual([]);
      fleet.store.up = true;
      fleet.store.reconnect();
      await run(wiped ? 15 : 4);
      expect([fleet.owners(), reasons(), fleet.view().generation]).toEqual([before, [], wiped ? 2 : 1]);
      expect([...first.held.values()].map((work) => works.includes(work))).toEqual([true, true]);
    },
  );

  test("a standby that finds the store empty waits out the term of a leader that is cut off", async () => {
    const { fleet, run } = await settledFleet({ coordinators: 2 });
    const former = fleet.leader;
    former.process.partitioned = true;
    fleet.store.wipe();
    for (let step = 0; step < 60; step++) {
      await run(0.25);
      expect(fleet.coordinators.filter(({ coordinator }) => coordinator.election.term).length).toBeLessThan(
        2,
      );
    }
    expect(fleet.coordinators.filter((one) => one !== former)).toEqual([fleet.leader]);
  });

  test("after a quick wipe the claims are confirmed at once, and a new cluster waits out a lease", async () => {
    const { fleet, run, before } = await settledFleet();
    fleet.store.wipe();
    fleet.setCluster("new", {});
    await run(4);
    expect(fleet.owners()).toEqual({ ...before, new: undefined });
    await run(10);
    expect(fleet.owners().new).toBeDefined();
  });
});

describe("draining", () => {
  test("a shard that shuts down hands over first", async () => {
    const { run, first, held, reasons, stateOf } = await settledFleet();
    first.leave();
    await run(9);
    expect([held("s2").length, reasons(), first.process.alive, stateOf("s1")]).toEqual([
      6,
      ["drain"],
      false,
      undefined,
    ]);
  });

  test("the last shard does not wait for a successor, and its replacement starts at once", async () => {
    const { fleet, run, first, held } = await settledFleet({ shards: 1 });
    first.leave();
    await run(6);
    expect(first.process.alive).toBe(false);
    fleet.startShard("s1");
    await run(0.2);
    expect(held("s1")).toHaveLength(6);
  });

  test("drain empties a shard, refuses the last, and undrain fills it again", async () => {
    const { run, command, held, stateOf } = await settledFleet();
    await command({ kind: "drain", shardId: "s1" });
    await run(10);
    expect([held("s1"), stateOf("s1")]).toEqual([[], "drained"]);
    expect(await command({ kind: "drain", shardId: "s2" })).toMatchObject({ code: "conflict" });
    expect(await command({ kind: "drain", shardId: "s22" })).toMatchObject({ code: "not-found" });
    await command({ kind: "undrain", shardId: "s1" });
    await run(15);
    expect(held("s1")).toHaveLength(3);
  });
});

describe("quarantine", () => {
  /** Restarts crashed shards, as Kubernetes does. */
  async function supervise({ fleet, run }, seconds) {
    let crashes = 0;
    for (let elapsed = 0; elapsed < seconds; elapsed += 2) {
      await run(2);
      const missing = ["s1", "s2", "s3"].filter((id) => !fleet.shards.some((shard) => shard.id === id));
      for (const id of missing) fleet.startShard(id);
      crashes += missing.length;
    }
    return crashes;
  }

  test("a cluster that crashes two shards is set aside, retried with backoff, and cleared on command", async () => {
    const world = await settledFleet({ shards: 3, policy: { quarantineRetryMs: 100_000 } });
    const { fleet, command } = world;
    const state = () => fleet.view().clusters.find(({ name }) => name === "poison");
    fleet.poisoned.add("poison");
    fleet.setCluster("poison", {});
    expect(await supervise(world, 90)).toBe(2);
    expect(state()).toMatchObject({
      state: "quarantined",
      reason: expect.stringMatching(/2 shards in turn/),
    });
    expect(await supervise(world, 200)).toBe(1);
    expect(fleet.view().clusters.filter((one) => one.state !== "owned")).toEqual([state()]);
    expect(await command({ kind: "retry", cluster: "c1" })).toMatchObject({ code: "conflict" });
    fleet.poisoned.clear();
    await command({ kind: "retry", cluster: "poison" });
    await supervise(world, 70);
    expect(state()).toMatchObject({ state: "owned", reason: undefined });
  });

  test("unrelated crashes of a cluster's owners do not count", async () => {
    const world = await settledFleet({ shards: 3 });
    for (let crash = 0; crash < 5; crash++) {
      world.fleet.writers("c1")[0].process.alive = false;
      await supervise(world, 40);
    }
    expect(world.reasons()).not.toContain("quarantine");
  });
});

describe("writes to the hub that hang while reads work", () => {
  test("a shard that alone has them is evicted, and stays out until they end", async () => {
    const { run, first, held, reasons, stateOf } = await settledFleet();
    first.hubWritesHang = true;
    await run(30);
    expect([held("s1"), reasons()]).toEqual([[], ["hub-lost"]]);
    await run(120);
    expect([held("s1"), stateOf("s1")]).toEqual([[], "stuck"]);
    first.hubWritesHang = false;
    await run(30);
    expect(held("s1")).not.toEqual([]);
  });

  test("nothing moves when all have them, though an idle peer has not noticed", async () => {
    const { fleet, run, reasons, before, stateOf } = await settledFleet();
    fleet.shards[1].busy = false;
    for (const shard of fleet.shards) shard.hubWritesHang = true;
    await run(120);
    for (const shard of fleet.shards) shard.hubWritesHang = false;
    await run(30);
    expect([fleet.owners(), reasons(), stateOf("s1")]).toEqual([before, [], "active"]);
    expect(fleet.shards.map(({ member }) => member.askedToTryHubWrites)).toEqual([false, false]);
  });
});
