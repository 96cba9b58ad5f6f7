import { managedResourcesKey } from "@flotilla/proto";
import { expect, it } from "vitest";
import { flushRedis } from "../../support/api-clients.ts";
import { configMap, deployment, service, waitFor, worldForFile } from "../../support/index.ts";
import { inWave, Scenario, withOptions } from "../../support/scenario.ts";

const world = await worldForFile({ clusters: 0 });
const [hubProxy, clusterProxy] = [await world.faultProxy(), await world.faultProxy()];
await world.addCluster("proxied", { via: clusterProxy.access });
const args = ["--stale-after", "1s", "--sync-wave-delay", "0"];
const { coordinator, shard, repoServer } = await world.flotilla.startFleet({
  shard: { kubeconfig: await world.kubeconfigFor(hubProxy.access), args },
});

const isWrite = ({ method }) => method !== "GET";
const patchesOf = (name) => hubProxy.seen({ resource: "applications", verb: "patch", name }).length;

async function threeLookups() {
  const lookups = () => repoServer.metric("flotilla_repo_call_seconds_count", { method: "resolveRevision" });
  const before = (await lookups()) ?? 0;
  await waitFor("three lookups", async () => (await lookups()) >= before + 3);
}

it("syncs in two patches, and heals a hand edit without asking Git", async () => {
  const run = await Scenario.start(world, "cheap", [configMap("cheap", { a: "1" })]);
  await run.deployed();
  expect(patchesOf("cheap")).toBe(2);
  const lookups = world.git.requests.advertisements;
  await run.edit("ConfigMap", "cheap", { data: { a: "2" } });
  await run.until(
    ({ operation, status }) => !operation && status.operationState.operation.sync.autoHealAttemptsCount === 1,
  );
  expect(patchesOf("cheap")).toBe(4);
  expect(world.git.requests.advertisements).toBe(lookups);
});

it("follows Pod churn in the tree without patching the app", async () => {
  const run = await Scenario.start(world, "churn", [deployment("churn")]);
  await run.until(
    (app) => app.status?.health?.status === "Healthy" && app.status.summary?.images !== undefined,
  );
  const patches = patchesOf("churn");
  const [pod] = await world.objects.list("Pod", world.cluster.namespace, "app=churn");
  await run.edit("Pod", pod.metadata.name, { metadata: { labels: { mood: "new" } } });
  await waitFor("the label", async () =>
    (await world.tree("churn")).nodes.some((node) => node.networkingInfo?.labels?.mood),
  );
  expect(patchesOf("churn")).toBe(patches);
});

it("rewrites both views when Redis returns empty", async () => {
  await (await Scenario.start(world, "views", [configMap("views")])).deployed();
  await world.redis.restart();
  await waitFor("the tree", () => world.tree("views"));
  expect(await world.view(managedResourcesKey("views", "gzip"))).toMatchObject([
    { kind: "ConfigMap", name: "views" },
  ]);
});

it("finishes a sync whose writes are answered by nobody", async () => {
  const faults = [
    hubProxy.loseReplies({ resource: "applications", verb: "patch" }, { times: 2 }),
    clusterProxy.loseReplies(isWrite, { times: 1 }),
  ];
  const run = await Scenario.start(world, "lossy", [
    configMap("lossy-a"),
    configMap("lossy-b", {}, inWave(1)),
  ]);
  expect((await run.deployed()).status.history).toHaveLength(1);
  expect(faults.map(({ hits }) => hits)).toEqual([2, 1]);
});

it("shows a stale app as Unknown and prunes nothing until the cluster can be read again", async () => {
  const run = await Scenario.start(world, "stale", [service("stale-a"), service("stale-b")]);
  await run.deployed();
  const fault = clusterProxy.refuse(
    500,
    ({ resource, verb }) => resource === "services" && ["list", "watch"].includes(verb),
  );
  clusterProxy.expireWatches({ resource: "services" });
  await run.until({ health: "Unknown", condition: /^StaleCacheWarning/ });
  await run.push([service("stale-a")]);
  await world.apps.requestSync("stale", { prune: true });
  await run.waiting(/^waiting for fresh data before pruning/);
  expect(clusterProxy.seen({ verb: "delete", name: "stale-b" })).toEqual([]);
  fault.clear();
  await run.gone("Service", "stale-b");
  await run.until({ sync: "Synced", health: "Healthy" });
});

it("at rest, writes nothing to the cluster or the hub", async () => {
  const resting = [deployment("rest"), service("rest"), configMap("rest")];
  const run = await Scenario.start(world, "rest", [
    ...resting,
    configMap("rest-kept", {}, withOptions("Prune=false")),
  ]);
  await run.deployed();
  const revision = await run.push(resting);
  await run.until(
    (app) =>
      !app.operation &&
      app.status.history.at(-1).revision === revision &&
      app.status.health.status === "Healthy" &&
      !!app.status.summary.images,
  );
  await world.configure({ "timeout.reconciliation": "1s", "timeout.reconciliation.jitter": "0s" });
  const [writes, patches] = [clusterProxy.seen(isWrite).length, patchesOf("rest")];
  const { status } = await run.app();
  await threeLookups();
  expect((await run.app()).status).toEqual(status);
  expect([clusterProxy.seen(isWrite).length, patchesOf("rest")]).toEqual([writes, patches]);
});

it("renders no Synced app while its repository stands still, and finds a commit without a refresh", async () => {
  await world.configure({ "timeout.reconciliation": "1s", "timeout.reconciliation.jitter": "0s" });
  const revision = await world.repo.commit({ "polled/a.yaml": JSON.stringify(configMap("polled")) });
  await world.apps.create("polled");
  await world.apps.waitFor("polled", { sync: "Synced", phase: "Succeeded", revision });
  const reconciles = () => shard.metric("argocd_app_reconcile_count");
  await world.apps.delete("rest");
  await waitFor("a time without reconciles", async () => {
    const before = await reconciles();
    await threeLookups();
    return before > 0 && (await reconciles()) === before;
  });
  expect(await shard.metric("flotilla_oldest_lookup_age_seconds")).toBeLessThan(60);
  const why = await coordinator.json(`/api/v1/apps/${world.namespace}/polled/why`);
  expect(why.lookupAgeMs).toBeLessThan(60_000);
  await flushRedis(world);
  await waitFor("the tree to be written again", () => world.tree("polled"));
  const next = await world.repo.commit({ "polled/b.yaml": JSON.stringify(configMap("polled-b")) });
  await world.apps.waitFor("polled", { sync: "Synced", revision: next });
});

it("keeps its status and heals drift while Git is down, but prunes nothing", async () => {
  await world.configure({ "timeout.reconciliation": "2s", "timeout.reconciliation.jitter": "0s" });
  const run = await Scenario.start(world, "outage", [configMap("outage", { a: "1" })]);
  await run.deployed();
  world.git.fault = 503;
  await waitFor("a failed lookup", () => /"app":"[^"]*\/outage".*cannot render/.test(shard.logs(200)));
  const id = `outage:/ConfigMap:${world.cluster.namespace}/newer`;
  await world.objects.create(
    configMap("newer", {}, { "argocd.argoproj.io/tracking-id": id }),
    world.cluster.namespace,
  );
  await run.until({ sync: "OutOfSync" });
  await run.edit("ConfigMap", "outage", { data: { a: "2" } });
  await waitFor("the heal", async () => (await run.find("ConfigMap", "outage")).data.a === "1");
  expect((await world.apps.refresh("outage")).status).toMatchObject({
    sync: { status: "Unknown" },
    conditions: [{ type: "ComparisonError" }],
  });
  expect(clusterProxy.seen({ verb: "delete", name: "newer" })).toEqual([]);
  world.git.fault = undefined;
  await run.gone("ConfigMap", "newer");
});
