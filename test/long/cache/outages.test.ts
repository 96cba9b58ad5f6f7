import { once } from "node:events";
import { createServer } from "node:https";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { CONFIG_MAP, crd, only, startCaches, tracked } from "../../support/cache.ts";
import {
  closeAfterTest,
  configMap,
  FaultProxy,
  namespaceManifest,
  startHub,
  waitFor,
  worldForTest,
} from "../../support/index.ts";

const plane = await startHub();
const { objects } = plane;
afterAll(() => plane.close());

async function proxied() {
  const proxy = await FaultProxy.start(plane.access);
  onTestFinished(() => proxy.close());
  return proxy;
}

const identify = ({ name, uid, resourceVersion }, data) => `${name} ${uid} ${resourceVersion} ${data.v}`;

test("after a restart and after a restore from an older backup, the cache equals a fresh list", async () => {
  const namespace = "history";
  await objects.create(namespaceManifest(namespace));
  const put = (name, v) => objects.apply(tracked(configMap(name, { v })), namespace);
  await Promise.all(["a", "b", "c"].map((name) => put(name, "1")));
  const proxy = await proxied();
  const { viewWhen } = startCaches({ auditBudget: 0 }).open(proxy.access, [namespace], only("ConfigMap"));
  async function expectFreshList() {
    const listed = (await objects.list("ConfigMap", namespace)).map(({ metadata, data }) =>
      identify(metadata, data),
    );
    const isEqual = ({ state, extra }) =>
      state === "fresh" &&
      extra
        .map((live) => identify(live, live.object.data))
        .sort()
        .join() === listed.join();
    await viewWhen(`the cache to hold ${listed}`, isEqual, { otherKinds: [CONFIG_MAP] });
    return listed;
  }
  const original = await expectFreshList();
  const backup = await plane.snapshot();

  const cutOff = proxy.refuse(503);
  await plane.apiServer.kill();
  await plane.apiServer.start();
  await objects.delete("ConfigMap", namespace, "a");
  await objects.delete("ConfigMap", namespace, "b");
  await Promise.all([put("b", "reborn"), put("c", "2"), put("d", "1")]);
  for (let count = 0; count < 300; count++) await put("d", `${count}`);
  cutOff.clear();
  expect(await expectFreshList()).not.toEqual(original);

  await backup.restore();
  expect(await expectFreshList()).toEqual(original);
  await put("c", "after the restore");
  await expectFreshList();
});

test("with one permit, CRDs coming and going and every watch relisting, all clusters finish", async () => {
  const proxies = await Promise.all([proxied(), proxied(), proxied()]);
  const shard = startCaches({ listSemaphore: 1 });
  const clusters = proxies.map((proxy) => shard.open(proxy.access, []));
  let mostAtOnce = 0;
  // The list of a kind that has gone is cancelled, and lingers in its proxy for a moment after its permit is back.
  const isUnanswered = ({ verb, group, open, status }) =>
    verb === "list" && group !== "loop.example.com" && open && !status;
  const openLists = () => proxies.flatMap((proxy) => proxy.seen(isUnanswered)).length;
  for (const proxy of proxies) {
    // The match sees every request as it arrives, and strikes none.
    proxy.hang(({ verb }) => {
      if (verb === "list") mostAtOnce = Math.max(mostAtOnce, openLists());
      return false;
    });
  }
  const hasKind = (kind) =>
    Promise.all(
      clusters.map(async ({ cache, signal }) =>
        Boolean((await cache.apis(signal)).catalog.find("loop.example.com", kind)),
      ),
    );
  await Promise.all(clusters.map(({ cache }) => cache.loaded));

  for (let round = 0; round < 5; round++) {
    await objects.apply(crd("loop.example.com", `Round${round}`));
    for (const proxy of proxies)
      expect(await waitFor("watches", () => proxy.expireWatches() || false)).toBeGreaterThan(0);
    await waitFor("the new kind", async () => (await hasKind(`Round${round}`)).every(Boolean));
    await objects.delete("CustomResourceDefinition", "", `round${round}s.loop.example.com`);
  }

  await waitFor("the last kind to go", async () => !(await hasKind("Round4")).some(Boolean));
  await waitFor(
    "every kind to be fresh",
    () => clusters.every(({ cache }) => cache.troubledKinds().length === 0),
    { timeoutMs: 180_000 },
  );
  expect([mostAtOnce, await shard.metric("flotilla_list_permits_held_peak")]).toEqual([1, 1]);
});

async function deployApp() {
  const world = await worldForTest({ plane: plane.access, clusters: 0 });
  // No fault proxy: the shard must meet the API server's own limit on streams.
  const cluster = await world.addCluster("wide", { clusterWide: true });
  const name = world.unique("app");
  await world.repo.commit({ [`${name}/app.yaml`]: configMap("settings", { v: "git" }) });
  await world.apps.create(name);
  const { shards } = await world.flotilla.startFleet();
  await world.apps.waitFor(name, { sync: "Synced", phase: "Succeeded" });
  return { world, name, namespace: cluster.namespace, shard: shards[0] };
}

test("a CRD whose conversion webhook fails does not stop an app, and a warning names it", async () => {
  const broken = crd("broken.example.com", "Gadget", ["v1", "v2"]);
  await objects.apply(broken);
  await waitFor("a gadget", () =>
    objects.create(
      { apiVersion: "broken.example.com/v1", kind: "Gadget", metadata: { name: "g" } },
      "default",
    ),
  );
  const webhook = createServer({ cert: plane.access.certificate, key: plane.access.key }, (_, response) =>
    response.writeHead(500).end(),
  );
  await once(closeAfterTest(webhook).listen(0, "127.0.0.1"), "listening");
  const clientConfig = {
    url: `https://127.0.0.1:${webhook.address().port}`,
    caBundle: btoa(plane.access.certificate),
  };
  const conversion = { strategy: "Webhook", webhook: { conversionReviewVersions: ["v1"], clientConfig } };
  await objects.apply({ ...broken, spec: { ...broken.spec, conversion } });
  onTestFinished(() => objects.apply(broken).then(() => {}));

  const { world, name } = await deployApp();
  await world.apps.waitFor(name, { sync: "Synced", condition: /Warning: .*Gadget\.broken\.example\.com/ });
});

test("with 300 CRDs every kind is fresh, and drift heals", async () => {
  for (let index = 0; index < 300; index++)
    await objects.apply(crd(`g${index % 30}.example.com`, `Kind${index}`));
  const { shard, namespace } = await deployApp();
  const kinds = (labels) => shard.metric("flotilla_cache_kinds", labels);
  const isAllFresh = async () =>
    (await kinds()) > 340 && (await kinds({ state: "fresh" })) === (await kinds());
  await waitFor("every kind to be fresh", isAllFresh, { timeoutMs: 300_000 });

  await objects.patch("ConfigMap", namespace, "settings", { data: { v: "by hand" } });
  const startMs = performance.now();
  await waitFor(
    "the edit to be undone",
    async () => (await objects.get("ConfigMap", namespace, "settings")).data.v === "git",
    { intervalMs: 20 },
  );
  console.log(
    `drift healed after ${Math.round(performance.now() - startMs)} ms, with ${await kinds()} kinds`,
  );
});
