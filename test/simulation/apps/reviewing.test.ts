import {
  approvePatch,
  confirmPlan,
  detail,
  heldDeletion,
  plannedOperation,
  sparedResources,
  startPatch,
  syncOperation,
} from "@flotilla/control";
import { compactApplication } from "@flotilla/hub";
import { describe, expect, test } from "vitest";
import { PlanRequests } from "../../../services/shard/src/reconcile/plan-requests.ts";
import { modelPorts } from "./model/ports.ts";
import { configMaps, deployed } from "./stage.ts";

const web = (items, more = {}) => ({ apps: [{ name: "web", items, ...more }] });
const commit = (change) => ({ do: "commit", app: "web", ...change });
const drop = (items, more = {}) => commit({ drop: items.map(({ id }) => id), ...more });
const names = (refs) => refs.map(({ name }) => name).sort();
const appOf = (world) => world.hub.get("web");
const alive = (world, items) => items.filter(({ id }) => world.uid(id)).length;
const UNRELATED = { do: "commit", app: "other", put: [{ id: "ConfigMap/elsewhere" }] };
const REFRESH = { do: "refresh", app: "web" };

async function synced(setup) {
  return (await deployed(setup)).run(10, { do: "sync", app: "web" });
}

/** Asks the shard, as the coordinator does. */
async function ask(world, request = {}) {
  const [shard] = world.shards;
  const [record] = shard.records.values();
  const requests = new PlanRequests({ ...modelPorts(world, shard), queue: { add() {}, addAfter() {} } });
  const reply = requests.ask(record, { action: "sync", timeoutMs: 5_000, ...request });
  reply.catch(() => undefined);
  void requests.answer(record, { key: record.key, signal: shard.signal, waitFor: (_, work) => work });
  await world.run(1);
  return reply;
}

const planOf = async (world, request) => (await ask(world, request)).plan;

function request(world, operation) {
  world.hub.edit("web", (app) => ({
    operation: { ...startPatch(app, operation).operation, initiatedBy: { username: "admin" } },
    status: { ...app.status, operationState: undefined },
  }));
}

async function syncAsReviewed(world, reviewed) {
  const plan = await confirmPlan(appOf(world), reviewed, {}, (revisions) => planOf(world, { revisions }));
  request(world, plannedOperation(appOf(world), plan, { prune: true }));
}

function approve(world) {
  const { annotations } = approvePatch(appOf(world), heldDeletion(appOf(world)).id).metadata;
  for (const [name, value] of Object.entries(annotations)) world.hub.annotate("web", name, value);
}

describe("a plan", () => {
  const items = [...configMaps(3), { id: "ConfigMap/safe", options: "Prune=false" }];

  test("lists what changes, goes, stays and runs, and writes nothing", async () => {
    const world = await synced(web(items, { isManual: true }));
    const put = [
      { id: "ConfigMap/c0", value: 1 },
      { id: "ConfigMap/new" },
      { id: "Job/check", hook: "PostSync", generateName: "check-" },
      { id: "Job/migrate", hook: "PreSync" },
      { id: "Job/goodbye", hook: "PreDelete" },
    ];
    await world.run(5, drop(items.slice(2), { put }));
    const before = { app: appOf(world), created: world.created.length };
    const { plan, diffs } = await ask(world, { diffsAfter: "" });

    expect(plan).toMatchObject({
      revisions: ["1"],
      changes: [
        { name: "c0", change: "update" },
        { name: "new", change: "create" },
      ],
      deletions: [{ name: "c2" }],
      spared: [{ name: "safe", reason: "it has Prune=false" }],
      hooks: [
        { name: "migrate", type: "PreSync" },
        { name: "check-*", type: "PostSync" },
      ],
    });
    expect(diffs.map(({ name, change }) => `${change} ${name}`)).toEqual([
      "update c0",
      "prune c2",
      "create new",
      "prune safe",
    ]);
    expect(await planOf(world, { revisions: ["0"] })).toMatchObject({
      changes: [],
      deletions: [],
      hooks: [],
    });
    expect((await planOf(world, { revisions: ["1"] })).id).toBe(plan.id);
    expect({ app: appOf(world), created: world.created.length }).toEqual(before);
  });

  test("of a revision that does not render says why", async () => {
    const world = await synced(web(items, { isManual: true }));
    await expect(planOf(world, { revisions: ["7"] })).rejects.toMatchObject({
      code: "conflict",
      message: expect.stringMatching(/does not exist/),
    });
  });

  test.each([
    ["the shard has seen", false],
    ["nobody has seen", true],
  ])("is what a sync deploys, after a later commit that %s", async (_, isQuiet) => {
    const world = await synced(web(items, { isManual: true }));
    await world.run(5, drop([items[0]]));
    const reviewed = await planOf(world);
    await world.run(5, drop([items[1]], { isQuiet }));
    await syncAsReviewed(world, reviewed);
    await world.run(10);

    expect(world.status("web").operationState).toMatchObject({
      phase: "Succeeded",
      syncResult: { revision: "1" },
    });
    expect(items.map(({ id }) => world.uid(id) !== undefined)).toEqual([false, true, true, true]);
    expect(world.status("web").sync).toMatchObject({ status: "OutOfSync", revision: "2" });
  });

  test("of an automated app is refused once Git has moved", async () => {
    const world = await deployed(web(items, { noPrune: true }));
    await world.run(5, drop([items[0]]));
    const reviewed = await planOf(world);
    await world.run(5, drop([items[1]]));
    await expect(syncAsReviewed(world, reviewed)).rejects.toThrow(/Git has moved to 2/);
  });

  test("is refused once the same revision would change another object", async () => {
    const world = await synced(web(items, { isManual: true }));
    const reviewed = await planOf(world);
    await world.run(5, { do: "meddle", how: "edit", id: "ConfigMap/c1" });
    await expect(syncAsReviewed(world, reviewed)).rejects.toThrow(/other objects than those reviewed/);
  });

  test("limits the prune, also on a shard that takes over after a protection has gone", async () => {
    const world = await synced(web(items, { isManual: true }));
    await world.run(5, drop(items.slice(2), { put: [{ id: "Job/slow", hook: "PreSync", takesMs: 8_000 }] }));
    await syncAsReviewed(world, await planOf(world));
    await world.run(1);
    world.cluster.store.editMetadata("ConfigMap/safe", ({ annotations }) => ({
      annotations: { ...annotations, "argocd.argoproj.io/sync-options": "Validate=true" },
    }));
    await world.run(30, { do: "crash" });

    expect(world.status("web").operationState.phase).toBe("Succeeded");
    expect([world.uid("ConfigMap/c2"), world.uid("ConfigMap/safe")]).toEqual([undefined, expect.any(String)]);
  });
});

describe("a large prune", () => {
  const items = configMaps(14);

  test("is held again after an approval that came too late for its hold", async () => {
    const world = await deployed(web(items));
    await world.run(1, drop(items.slice(2)));
    await world.run(10, commit({ put: items, isQuiet: true }), { do: "approve", app: "web" });
    expect(world.created).toHaveLength(14);
    expect(world.status("web").sync.status).toBe("Synced");

    await world.run(30, drop(items.slice(2)));
    expect(alive(world, items)).toBe(14);
    expect(heldDeletion(appOf(world)).message).toMatch(/12 of 14/);
  });

  test.each([
    ["is approved before the shard hears of the revert", true, [{ do: "approve", app: "web" }]],
    ["is not approved", false, []],
  ])(
    "that a rollout began, and that is reverted and %s, ends and deletes nothing",
    async (_, isQuiet, approval) => {
      const world = await synced(web(items, { isManual: true }));
      await world.run(5, drop(items.slice(2)), { do: "sync", app: "web", prune: true, asAutomation: true });
      expect(heldDeletion(appOf(world)).resources).toHaveLength(12);
      await world.run(30, commit({ put: items, isQuiet }), ...approval);
      expect([alive(world, items), appOf(world).operation, heldDeletion(appOf(world))]).toEqual([
        14,
        undefined,
        undefined,
      ]);
    },
  );

  test("keeps its approval while Git is away", async () => {
    const world = await deployed(web(items));
    await world.run(10, drop(items.slice(2)));
    await world.run(60, { do: "outage", of: "git", forMs: 20_000 }, { do: "approve", app: "web" });
    expect(alive(world, items)).toBe(2);
  });

  test("has one count everywhere, without the protected object, which is named afterwards", async () => {
    const all = [...configMaps(40), { id: "ConfigMap/safe", options: "Prune=false" }];
    const world = await deployed(web(all));
    await world.run(10, drop(all.slice(2)));
    const held = heldDeletion(appOf(world));

    expect(world.condition("web", "SyncError")).toMatch(/prune 38 of 40 /);
    expect(held.message).toMatch(/delete 38 of 40 /);
    expect(heldDeletion(compactApplication(appOf(world))).message).toBe(held.message);
    expect(held.resources).toHaveLength(38);
    expect((await planOf(world)).deletions).toEqual(held.resources);

    approve(world);
    await world.run(30);
    expect(alive(world, all)).toBe(3);
    expect(sparedResources(appOf(world))).toMatchObject([{ name: "safe", reason: "it has Prune=false" }]);
    await world.run(10, commit({ put: all.slice(40) }));
    expect(Object.keys(appOf(world).metadata.annotations)).toEqual(["flotilla/renderer"]);
  });
});

describe("a confirmation", () => {
  test("that follows a revert deletes nothing", async () => {
    const asks = { id: "PersistentVolumeClaim/data", options: "Prune=confirm" };
    const world = await deployed(web([...configMaps(1), asks]));
    const uid = world.uid(asks.id);
    await world.run(2, drop([asks]));
    await world.run(0, commit({ put: [asks], isQuiet: true }));
    approve(world);
    await world.run(30);
    expect(world.uid(asks.id)).toBe(uid);
  });

  test("of an app's deletion lists all that goes, and all that stays", async () => {
    const items = [
      ...configMaps(2),
      { id: "ConfigMap/asks", options: "Delete=confirm" },
      { id: "ConfigMap/stays", options: "Delete=false" },
    ];
    const world = await deployed(web(items));
    const { deletions } = await planOf(world, { action: "delete" });
    await world.run(10, { do: "deleteApp", app: "web" });
    const held = heldDeletion(appOf(world));

    expect(names(held.resources)).toEqual(["asks", "c0", "c1"]);
    expect(held).toMatchObject({
      resources: deletions,
      deletesApp: true,
      spared: [{ name: "stays", reason: "it has Delete=false" }],
    });
    expect(heldDeletion(compactApplication(appOf(world))).message).toBe(held.message);
    approve(world);
    await world.run(20);
    expect([appOf(world), alive(world, items)]).toEqual([undefined, 1]);
  });

  test("of a prune lists what the waiting sync deletes, whatever Git says by now", async () => {
    const [kept, plain, later] = configMaps(3);
    const asks = { id: "ConfigMap/asks", options: "Prune=confirm" };
    const world = await synced(web([kept, plain, later, asks], { isManual: true }));
    await world.run(10, drop([plain, asks]), { do: "sync", app: "web", prune: true });
    await world.run(10, drop([later], { put: [asks] }));

    expect(names(heldDeletion(appOf(world)).resources)).toEqual(["asks", "c1"]);
    approve(world);
    await world.run(10);
    expect([kept, plain, later, asks].map(({ id }) => world.uid(id) !== undefined)).toEqual([
      true,
      false,
      true,
      false,
    ]);
  });
});

describe("an automated sync that was terminated", () => {
  const slow = { id: "Job/migrate", hook: "PreSync", takesMs: 600_000 };
  const runs = (world) => world.created.filter((id) => id === slow.id).length;

  async function stopped() {
    const world = await deployed(web(configMaps(1)));
    await world.run(5, commit({ put: [slow, { id: "ConfigMap/new" }] }));
    await world.run(15, UNRELATED, REFRESH);
    await world.run(30, { do: "terminate", app: "web" });
    return world;
  }

  test("stays stopped through other commits, a failover and a dry run, until its manifests change", async () => {
    const world = await stopped();
    expect(runs(world)).toBe(1);
    await world.run(30, UNRELATED, REFRESH, { do: "crash" });
    request(world, syncOperation(appOf(world), { dryRun: true }));
    await world.run(400);
    expect(runs(world)).toBe(1);
    expect(world.condition("web", "SyncError")).toMatch(/terminated; auto-sync stays stopped until/);

    await world.run(10, commit({ put: [{ id: "ConfigMap/c0", value: 2 }] }));
    expect(runs(world)).toBe(2);
  });

  test("runs when someone syncs", async () => {
    const world = await stopped();
    await world.run(10, { do: "sync", app: "web" });
    expect(runs(world)).toBe(2);
  });
});

describe("a dry run after a failed sync", () => {
  const items = [{ id: "ConfigMap/c0" }, { id: "Job/migrate", hook: "PreSync", isBroken: true }];
  const dryRun = { sync: { dryRun: true } };

  test.each([
    ["Flotilla", (world) => request(world, dryRun)],
    [
      "argocd-server",
      (world) =>
        world.hub.edit("web", ({ status }) => ({
          operation: dryRun,
          status: { ...status, operationState: undefined },
        })),
    ],
  ])("that %s requests keeps the failure, and starts no automated sync", async (_, start) => {
    const world = await (await deployed(web(items))).run(120);
    const { message } = world.status("web").operationState;
    const created = world.created.length;
    for (const _ of [1, 2]) {
      start(world);
      await world.run(30);
    }

    const { lastOperation } = detail(appOf(world));
    expect(lastOperation).toMatchObject({
      dryRun: true,
      results: [{ name: "migrate", outcome: "NotRun" }, { outcome: "WouldApply" }],
      earlierFailure: {
        phase: "Failed",
        message,
        revisions: ["0"],
        results: [{ name: "migrate", outcome: "Failed" }],
      },
    });
    expect(world.condition("web", "SyncError")).toMatch(/^Failed last sync attempt/);
    expect(world.created).toHaveLength(created);
  });
});
