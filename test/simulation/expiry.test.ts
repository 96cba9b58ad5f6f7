import { expect, test } from "vitest";
import { settledFleet } from "./settled.ts";

const shardOf = (view, id) => view.shards.find((shard) => shard.id === id);
const kill = (shard) => {
  shard.process.alive = false;
};

/** Every view that a new coordinator gives in its first seconds, before it leads. */
async function viewsAfterRestart(fleet) {
  kill(fleet.leader);
  await fleet.timeline.advance(20_000);
  const restarted = fleet.startCoordinator();
  const views = [];
  for (let step = 0; step < 50; step++) {
    await fleet.timeline.advance(100);
    views.push(fleet.view(restarted));
  }
  return views;
}

test("a dead shard's figures expire with its heartbeats, before its lease does", async () => {
  const { fleet, run, first } = await settledFleet();
  first.queueDepth = 5;
  await run(2);
  const { clusters, queueDepth } = shardOf(fleet.view(), "s1");
  expect(queueDepth).toBe(5 * clusters.length);
  kill(first);
  await run(4);
  const expired = { expired: true, queueDepth: 0, oldestReadyMs: 0 };
  expect(shardOf(fleet.view(), "s1")).toMatchObject({ ...expired, state: "silent", clusters });
  expect(fleet.view().clusters.filter(({ shard }) => shard === "s1")).toMatchObject(
    clusters.map(() => ({ cache: undefined, queueDepth: 0, reason: "its shard s1 is silent" })),
  );
  await run(60);
  expect(shardOf(fleet.view(), "s1")).toMatchObject({ ...expired, state: "lost", clusters: [] });
});

test("the clusters of the last shard are unserved once its lease is over, and served when it wakes", async () => {
  const { fleet, run, first } = await settledFleet({ shards: 1, clusters: 1 });
  first.process.pause();
  await run(150);
  expect(fleet.view().clusters).toMatchObject([
    {
      state: "unassigned",
      reason: "its shard s1 is silent; no working shard can take it",
      remedy: "start a shard",
      shard: undefined,
      lastShard: "s1",
      cache: undefined,
      reachable: undefined,
    },
  ]);
  first.process.resume(() => 0);
  await run(2);
  expect(fleet.view().clusters).toMatchObject([{ state: "owned", shard: "s1", cache: "fresh" }]);
});

test("the remedy names a drained shard that could serve", async () => {
  const { fleet, run, command, first } = await settledFleet();
  await command({ kind: "drain", shardId: "s2" });
  await run(20);
  kill(first);
  await run(20);
  expect(fleet.view().clusters[0].remedy).toBe("undrain s2, or start another shard");
});

test("without the store no figure is shown, and the store is named as the cause", async () => {
  const { fleet, run } = await settledFleet();
  const { leader } = fleet;
  fleet.store.up = false;
  await run(20);
  const { shards, clusters } = fleet.view(leader);
  expect(shards.map(({ expired }) => expired)).toEqual([true, true]);
  expect(clusters[0]).toMatchObject({ state: "unassigned", remedy: expect.stringContaining("NATS") });
});

test.each([
  ["silent", 1],
  ["lost", 2],
])("a restarted coordinator never shows a %s shard or a dead leader as alive", async (state, shards) => {
  const { fleet, run, first } = await settledFleet({ shards });
  kill(first);
  await run(130);
  const views = (await viewsAfterRestart(fleet)).filter((view) => shardOf(view, "s1"));
  expect(views.length).toBeGreaterThan(40);
  for (const view of views) {
    expect([shardOf(view, "s1").state, view.leader]).toEqual([state, undefined]);
    expect(shardOf(view, "s1").heartbeatAgeMs).toBeGreaterThan(149_000);
    expect(shardOf(view, "s1").heartbeatAgeMs).toBeLessThan(158_000);
  }
});

test("a lost shard can be drained, and the drain stays in view after the shard has left it", async () => {
  const { fleet, run, command, first, held } = await settledFleet();
  kill(first);
  await run(30);
  expect(await command({ kind: "drain", shardId: "s1" })).toBeUndefined();
  expect(shardOf(fleet.view(), "s1")).toMatchObject({ state: "lost", drained: true });
  await run(620);
  expect([shardOf(fleet.view(), "s1"), fleet.view().drainedAndGone]).toEqual([undefined, ["s1"]]);
  fleet.startShard("s1");
  await run(60);
  expect([held("s1"), fleet.view().drainedAndGone]).toEqual([[], undefined]);
});

test("the view gives the refusal that a drain would get", async () => {
  const { fleet, run, command, first } = await settledFleet();
  expect(shardOf(fleet.view(), "s2").drainRefusal).toBeUndefined();
  kill(first);
  await run(30);
  const { message } = await command({ kind: "drain", shardId: "s2" });
  expect(shardOf(fleet.view(), "s2").drainRefusal).toBe(message);
});

test("work that waits for an unreachable cluster does not count as the shard's backlog", async () => {
  const { fleet, run, first } = await settledFleet({ shards: 1, clusters: 1 });
  first.queueDepth = 5;
  await run(2);
  expect(shardOf(fleet.view(), "s1").oldestReadyMs).toBeGreaterThan(0);
  fleet.down.add("c1");
  await run(2);
  expect(shardOf(fleet.view(), "s1")).toMatchObject({ queueDepth: 5, oldestReadyMs: 0 });
  expect(fleet.view().clusters[0].reachable).toBe(false);
});

test("a drain of a shard that has left suggests no other shard in its place", async () => {
  const { run, command, first } = await settledFleet();
  first.leave();
  await run(30);
  const { message } = await command({ kind: "drain", shardId: "s1" });
  expect(message).toBe('there is no shard "s1": it has left, or never joined; the fleet has s2');
});
