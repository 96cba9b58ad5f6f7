import { ArgoAnnotation } from "@flotilla/proto";
import { expect, test } from "vitest";
import { CONFIG_MAP, namesOf, only, ownedBy, startCaches, tracked } from "../../support/cache.ts";
import { configMap, namespaceManifest, waitFor, worldForFile } from "../../support/index.ts";

const world = await worldForFile({ clusters: 0 });
const { objects } = world;
const REQUEST = { otherKinds: [CONFIG_MAP] };
let namespaces = 0;

/** A tracked parent with the children `kept`, `changed` and `deleted`, behind a fault proxy. */
async function setUp(flags = {}, proxyOptions = {}) {
  const namespace = world.unique(`n${namespaces++}`);
  await objects.create(namespaceManifest(namespace));
  const parent = await objects.create(tracked(configMap("parent")), namespace);
  const addChild = (name, data = { v: "1" }) =>
    objects.create(ownedBy(configMap(name, data), parent), namespace);
  for (const name of ["kept", "changed", "deleted"]) await addChild(name);
  const proxy = await world.faultProxy(proxyOptions);
  const shard = startCaches(flags);
  const cluster = shard.open(proxy.access, [namespace], only("ConfigMap"));
  await cluster.freshView(REQUEST);
  await waitFor("the watch", () =>
    proxy.seen({ verb: "watch" }).some(({ open, status }) => open && status === 200),
  );

  async function change() {
    await objects.patch("ConfigMap", namespace, "changed", { data: { v: "2" } });
    await objects.delete("ConfigMap", namespace, "deleted");
    await addChild("added");
  }
  return { ...cluster, namespace, proxy, shard, change, addChild };
}

const BEFORE = ["changed=1", "deleted=1", "kept=1", "parent=undefined"];
const AFTER = ["added=1", "changed=2", "kept=1", "parent=undefined"];
const treeOf = (view) => view.nodes.map(({ name, details }) => `${name}=${details?.data?.v}`).sort();
const isCurrent = (view) => view.state === "fresh" && treeOf(view).join() === AFTER.join();

test("lost events stay lost until a hard refresh", async () => {
  const { cache, proxy, change, view, signal } = await setUp({ auditBudget: 0 });
  const dropped = proxy.dropEvents(({ object }) =>
    ["changed", "deleted", "added"].includes(object.metadata.name),
  );
  await change();
  await waitFor("the events to be lost", () => dropped.hits === 3);
  expect(treeOf(await view(REQUEST))).toEqual(BEFORE);

  await cache.verify("app", signal);
  expect(treeOf(await view(REQUEST))).toEqual(AFTER);
});

test("the audit repairs lost events, wakes the app and counts them", async () => {
  const { proxy, change, viewWhen, wakes, shard } = await setUp({ auditIntervalMs: 200, auditBudget: 600 });
  proxy.dropEvents(() => true);
  wakes.length = 0;
  await change();
  await waitFor("the app to be woken", () => wakes.includes("app descendants"));
  await viewWhen("the repair", isCurrent, REQUEST);
  await waitFor(
    "the repairs to be counted",
    async () => (await shard.metric("flotilla_cache_repairs_total")) >= 3,
  );
  expect(await shard.metric("flotilla_cache_audit_requests_total")).toBeGreaterThan(0);
});

test("a silent watch is replaced", async () => {
  const { proxy, change, viewWhen } = await setUp({ auditBudget: 0, watchTimeoutMs: 1000 });
  await waitFor("a watch to silence", () => proxy.silenceWatches() > 0);
  await change();
  await viewWhen("the changes", isCurrent, REQUEST);
});

test("a new refresh timestamp on the cluster lists it again", async () => {
  const { cache, cluster, proxy, change, viewWhen } = await setUp({ auditBudget: 0 });
  proxy.silenceWatches();
  await change();
  cache.update({
    cluster: { ...cluster, annotations: { [ArgoAnnotation.refresh]: "2026-01-01T00:00:00Z" } },
  });
  await viewWhen("the changes", isCurrent, REQUEST);
});

test.each([429, 401, 503])(
  "during a storm of %i the view is stale, and afterwards it is right",
  async (status) => {
    const { cache, proxy, change, viewWhen } = await setUp({ auditBudget: 0 });
    const storm = proxy.refuse(status, {}, { retryAfterSeconds: 1 });
    proxy.cut();
    await change();
    const stale = await viewWhen("staleness", ({ message }) => message?.includes(`${status}`), REQUEST);
    expect(stale.state).toBe("stale");
    expect(treeOf(stale)).toEqual(BEFORE);
    await waitFor("the cluster to be stale", () => cache.status().state === "stale");
    storm.clear();
    await viewWhen("recovery", isCurrent, REQUEST);
  },
);

test.each([{ http1Only: false }, { http1Only: true }])(
  "an expired watch is followed by a list: %o",
  async (options) => {
    const { proxy, change, viewWhen } = await setUp({ auditBudget: 0 }, options);
    const dropped = proxy.dropEvents(() => true);
    await change();
    await waitFor("the events to be lost", () => dropped.hits >= 3);
    expect(proxy.expireWatches()).toBe(1);
    await viewWhen("the changes", isCurrent, REQUEST);
    expect(new Set(proxy.requests.map(({ httpVersion }) => httpVersion))).toEqual(
      new Set([options.http1Only ? "1.1" : "2.0"]),
    );
  },
);

test("a list whose continue token expires starts again, and no view sees half of it", async () => {
  const { proxy, change, view, viewWhen } = await setUp({ auditBudget: 0, listPageSize: 2 });
  proxy.silenceWatches();
  await change();
  const expiry = proxy.refuse(410, ({ query }) => query.has("continue"));
  proxy.expireWatches();
  await waitFor("two attempts", () => expiry.hits >= 2);
  const during = await view(REQUEST);
  expect([during.state, treeOf(during)]).toEqual(["stale", BEFORE]);
  expiry.clear();
  await viewWhen("the changes", isCurrent, REQUEST);
});

test("a page that is too large is read in parts", async () => {
  const { namespace, proxy, addChild } = await setUp();
  for (let index = 0; index < 12; index++)
    await addChild(`big-${index}`, { v: "1", filler: "x".repeat(50_000) });
  const { freshView } = startCaches({ listPageBytes: 200_000 }).open(
    proxy.access,
    [namespace],
    only("ConfigMap"),
  );
  const view = await freshView(REQUEST);
  expect(namesOf(view.nodes).filter((name) => name.startsWith("big"))).toHaveLength(12);
  expect(proxy.seen({ verb: "list" }).some(({ query }) => Number(query.get("limit")) < 4)).toBe(true);
});

test("at the memory budget a list that would grow the cache fails and says why", async () => {
  const { namespace, proxy } = await setUp();
  const gauge = { budgetBytes: 1, ratio: () => 0.95, collectGarbage() {} };
  const { caches, open } = startCaches({ listPageSize: 1 }, gauge);
  const request = { desired: [{ ...CONFIG_MAP, namespace, name: "kept" }] };
  const view = await open(proxy.access, [namespace], only("ConfigMap")).viewWhen(
    "a failure",
    ({ state }) => state === "failed",
    request,
  );
  expect(view.message).toContain("memory budget");
  expect(caches.memory.pressure().level).toBe("critical");
});

test("a cluster that answers no list leaves permits for its neighbour", async () => {
  const { namespace } = await setUp();
  const [sick, healthy] = [await world.faultProxy(), await world.faultProxy()];
  const hung = sick.hang({ verb: "list" });
  const shard = startCaches({ listSemaphore: 2, listPageTimeoutMs: 600_000 });
  void shard
    .open(sick.access, [namespace])
    .view({ everyKind: true })
    .catch(() => {});
  await waitFor(
    "lists to queue",
    async () => hung.hits > 0 && (await shard.metric("flotilla_list_permits_waiting")) > 5,
  );

  await shard.open(healthy.access, [namespace]).freshView({ everyKind: true });
  expect(hung.hits).toBe(1);
});
