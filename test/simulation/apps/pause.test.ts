import { kubeTime, UNWATCHED_PAUSE_ID } from "@flotilla/proto";
import { expect, test } from "vitest";
import { configMaps, deployed } from "./stage.ts";

const [A, B] = [{ id: "ConfigMap/a" }, { id: "ConfigMap/b", wave: 1 }];
const web = (items = [A, B], more = {}) => deployed({ apps: [{ name: "web", items, ...more }] });
const commit = (put, drop) => ({ do: "commit", app: "web", put, drop });
const contentOf = (world, { id }) => world.cluster.get(id)?.data.value;

function setPauses(world, ...scopes) {
  world.pauses = scopes.map((scope) => ({
    id: "p",
    by: "ops",
    reason: "why not",
    at: kubeTime(world.nowMs),
    ...scope,
  }));
  for (const record of world.shards[0].records.values()) record.wake();
}

/** Pauses the fleet, and returns the writes that reach the cluster from then on. */
function pause(world) {
  const writes = [];
  setPauses(world, { scope: "fleet" });
  world.cluster.store.changes.add(({ id }) => writes.push(id));
  return writes;
}

test.each([
  ["a commit", commit([{ ...A, value: 1 }])],
  ["a removal", commit([], [A.id])],
  ["a hand edit", { do: "meddle", how: "edit", id: A.id }],
  [
    "a sync that a rollout asks for",
    commit([{ ...A, value: 1 }]),
    { do: "sync", app: "web", asAutomation: true },
  ],
])("under a pause, %s is compared and writes nothing, also on another shard", async (_, ...actions) => {
  const world = await web();
  const writes = pause(world);
  await world.run(0, ...actions);
  writes.length = 0;
  await world.run(60);
  await world.run(600, { do: "crash" });
  expect(writes).toEqual([]);
  expect(world.status("web").sync.revision).toBe(world.git.head);
  expect(world.condition("web", "PausedWarning")).toBe("automation is paused for the fleet by ops: why not");

  setPauses(world);
  await world.run(20);
  expect(writes).not.toEqual([]);
  expect(world.status("web")).toMatchObject({
    sync: { status: "Synced" },
    operationState: { phase: "Succeeded" },
  });
  expect(world.status("web").conditions).toBeUndefined();
});

test.each([
  [{ scope: "project", target: "default" }, "0"],
  [{ scope: "project", target: "other" }, "1"],
  [{ scope: "clusters", target: "!env" }, "0"],
  [{ scope: "clusters", target: "env=prod" }, "1"],
  [{ scope: "unreadable" }, "0"],
  [{ scope: "unreadable", id: UNWATCHED_PAUSE_ID }, "0"],
])("under the pause %j, the commit of 1 leaves %s", async (scope, value) => {
  const world = await web();
  setPauses(world, scope);
  await world.run(20, commit([{ ...A, value: 1 }]));
  expect(contentOf(world, A)).toBe(value);
  expect(world.condition("web", "PausedWarning") !== undefined).toBe(value === "0");
});

test("a failing watch of the pauses rewrites no app that has nothing to do", async () => {
  const world = await web();
  const { resourceVersion } = world.hub.get("web").metadata;
  setPauses(world, { scope: "unreadable", id: UNWATCHED_PAUSE_ID });
  await world.run(5);
  expect(world.hub.get("web").metadata.resourceVersion).toBe(resourceVersion);
});

test("a pause stops a sync in the middle of a wave, and it goes on from there", async () => {
  const world = await web([A]);
  let created = 0;
  world.cluster.store.changes.add(
    ({ before }) => !before && ++created === 10 && setPauses(world, { scope: "fleet" }),
  );
  await world.run(60, commit(configMaps(30)));
  // Those that were already on their way still land.
  expect(created).toBeLessThanOrEqual(12);
  expect(world.status("web").operationState).toMatchObject({
    phase: "Running",
    message: expect.stringMatching(/paused/),
  });
  setPauses(world);
  await world.run(20);
  expect([created, world.status("web").operationState.phase]).toEqual([30, "Succeeded"]);
});

test("a commit that is reverted during the pause does not go on to its next wave", async () => {
  const world = await web();
  await world.run(
    1,
    commit([
      { ...A, value: 1 },
      { ...B, value: 1 },
    ]),
  );
  const writes = pause(world);
  await world.run(30);
  await world.run(30, commit([A, B]));
  expect([contentOf(world, A), contentOf(world, B), writes]).toEqual(["1", "0", []]);
  setPauses(world);
  await world.run(20);
  expect(world.cluster.store.statesSince(B.id, 0).map((one) => one?.data.value)).not.toContain("1");
  expect(contentOf(world, A)).toBe("0");
});

test("a sync by hand goes ahead during a pause, and so does a deletion", async () => {
  const world = await web();
  pause(world);
  await world.run(20, commit([{ ...B, value: 1 }]), { do: "sync", app: "web" });
  expect(contentOf(world, B)).toBe("1");
  await world.run(20, { do: "deleteApp", app: "web" });
  expect([world.hub.get("web"), world.cluster.get(A.id)]).toEqual([undefined, undefined]);
});

test.each([
  ["an automated sync", { automated: true }],
  ["an earlier sync by hand", { username: "admin" }],
])("the retries of %s wait, and it can be terminated", async (_, initiatedBy) => {
  const world = await web([A, { id: "Job/check", hook: "PreSync", isBroken: true }], { isManual: true });
  world.hub.edit("web", () => ({ operation: { sync: {}, initiatedBy, retry: { limit: -1 } } }));
  await world.run(3);
  const writes = pause(world);
  await world.run(600);
  expect(world.status("web").operationState).toMatchObject({
    retryCount: 1,
    message: expect.stringMatching(/paused/),
  });
  expect(writes).toEqual([]);
  await world.run(5, { do: "terminate", app: "web" });
  expect(world.status("web").operationState.phase).toBe("Failed");
});

test("an app whose sync is held by a pause can be deleted", async () => {
  const world = await web();
  await world.run(
    1,
    commit([
      { ...A, value: 1 },
      { ...B, value: 1 },
    ]),
  );
  pause(world);
  await world.run(10);
  await world.run(20, { do: "deleteApp", app: "web" });
  expect(world.hub.get("web")).toBeUndefined();
});
