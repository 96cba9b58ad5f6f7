import { ArgoAnnotation, ArgoFinalizer } from "@flotilla/proto";
import { describe, expect, it } from "vitest";
import { AUTOMATED, configMap, deployment, job, waitFor, worldForFile } from "../support/index.ts";
import { hook, inWave, Scenario, withOptions } from "../support/scenario.ts";

const world = await worldForFile({ clusters: 2 });
const wide = await world.addCluster("wide", { clusterWide: true });
const { shard } = await world.flotilla.startFleet({
  shard: { args: ["--metrics-app-labels", "example.com/team", "--metrics-app-conditions", "SyncError"] },
});

const MANUAL = { syncPolicy: {} };
const NO_SELF_HEAL = { syncPolicy: { automated: { prune: true } } };
const automatedWith = (...syncOptions) => ({ syncPolicy: { ...AUTOMATED, syncOptions } });
const syncedNames = ({ status }) => status.operationState.syncResult.resources.map(({ name }) => name);

/** Gives the controller time for something that it must not do, by watching it deploy another app. */
async function afterAnotherApp(name, cluster) {
  await (await Scenario.start(world, name, [configMap(name)], { cluster })).deployed();
}

describe.concurrent("sync options", () => {
  it("ApplyOutOfSyncOnly applies what changed, and still runs hooks", async () => {
    const version = (v) => [
      configMap("only-same"),
      configMap("only-changed", { v }),
      job("only-hook", { annotations: hook("PostSync") }),
    ];
    const run = await Scenario.start(world, "only", version("1"), automatedWith("ApplyOutOfSyncOnly=true"));
    expect(syncedNames(await run.deployed())).toHaveLength(3);
    const app = await run.deployed(await run.push(version("2")));
    expect(syncedNames(app)).toEqual(["only-changed", "only-hook"]);
  });

  it.each([
    ["foreground", { ownerWaits: true, childStays: false }],
    ["background", { ownerWaits: false, childStays: false }],
    ["orphan", { ownerWaits: false, childStays: true }],
  ])("PrunePropagationPolicy=%s", async (policy, { ownerWaits, childStays }) => {
    const [owner, child, kept] = ["owner", "child", "kept"].map((role) => `${policy}-${role}`);
    const options = automatedWith(`PrunePropagationPolicy=${policy}`);
    const run = await Scenario.start(world, policy, [configMap(owner), configMap(kept)], options);
    await run.deployed();
    await createHeldChild(run, owner, child);
    await run.push([configMap(kept)]);
    if (!ownerWaits) await run.gone("ConfigMap", owner);
    const { metadata } = await waitFor("the garbage collector", async () => {
      const found = await run.find("ConfigMap", child);
      return (found.metadata.deletionTimestamp || !found.metadata.ownerReferences) && found;
    });
    expect(metadata.deletionTimestamp === undefined).toBe(childStays);
    expect((await run.find("ConfigMap", owner)) !== undefined).toBe(ownerWaits);
  });

  it("a background cascade does not wait for dependants", async () => {
    const metadata = { finalizers: [ArgoFinalizer.resourcesBackground] };
    const run = await Scenario.start(world, "cascade", [configMap("cascade")], { metadata });
    await run.deployed();
    await createHeldChild(run, "cascade", "cascade-child");
    await world.apps.delete("cascade");
    await run.appGone();
    expect(await run.find("ConfigMap", "cascade")).toBeUndefined();
  });

  async function createHeldChild(run, owner, name) {
    const { uid } = (await run.find("ConfigMap", owner)).metadata;
    const ownerReferences = [
      { apiVersion: "v1", kind: "ConfigMap", name: owner, uid, blockOwnerDeletion: true },
    ];
    const metadata = { name, ownerReferences, finalizers: ["example.com/hold"] };
    await world.objects.create({ ...configMap(name), metadata }, run.cluster.namespace);
  }
});

describe.concurrent("SkipDryRunOnMissingResource, for a cluster-scoped kind that an operator installs", () => {
  async function installLate(label, project) {
    const name = world.unique(label);
    const group = `${name}.example.com`;
    const kind = `Late${label}`;
    const annotations = { ...withOptions("SkipDryRunOnMissingResource=true"), ...inWave(1) };
    const manifests = [
      deployment(label, { simulate: "unready" }),
      { apiVersion: `${group}/v1`, kind, metadata: { name: "policy", annotations } },
      configMap(label, {}, inWave(2)),
    ];
    await world.project(label, project);
    const run = await Scenario.start(world, name, manifests, {
      ...MANUAL,
      cluster: wide,
      spec: { project: label },
    });
    await world.apps.requestSync(name);
    await run.waiting(/healthy state of apps\/Deployment/);
    const schema = { openAPIV3Schema: { type: "object" } };
    await world.objects.create({
      apiVersion: "apiextensions.k8s.io/v1",
      kind: "CustomResourceDefinition",
      metadata: { name: `lates.${group}` },
      spec: {
        group,
        scope: "Cluster",
        names: { kind, plural: "lates" },
        versions: [{ name: "v1", served: true, storage: true, schema }],
      },
    });
    await run.release(label);
    return run;
  }

  it("goes on to the next wave", async () => {
    expect(syncedNames(await (await installLate("allowed", {})).deployed())).toEqual([
      "allowed",
      "policy",
      "allowed",
    ]);
  });

  it("is judged by the project as cluster-scoped", async () => {
    const run = await installLate("denied", { clusterResourceWhitelist: [] });
    const { status } = await run.until({ phase: "Failed" });
    expect(status.operationState.message).toMatch(/Latedenied is not permitted/);
  });
});

describe.concurrent("automation", () => {
  it("runs a HookSucceeded hook again for the commit that replaces a stuck sync", async () => {
    const version = (image, simulate) => [
      job("migrate", { image, annotations: hook("PreSync", "HookSucceeded") }),
      deployment("stuck", { image, simulate }),
      configMap("stuck", {}, inWave(1)),
    ];
    const run = await Scenario.start(world, "stuck", version("example.com/app:1", "unready"));
    await run.waiting(/healthy state of apps\/Deployment/);
    const { status } = await run.deployed(await run.push(version("example.com/app:2")));
    expect(status.operationState.retryCount).toBeUndefined();
    await run.gone("Job", "migrate");
  });

  it("does not let a refreshing retry empty the app", async () => {
    const retry = { limit: -1, refresh: true, backoff: { duration: "1s", factor: 1 } };
    const version = (data) => [configMap("retry-kept"), configMap("retry", data)];
    const run = await Scenario.start(world, "retry", version({ "bad key": "" }), {
      syncPolicy: { ...AUTOMATED, retry },
      metadata: { labels: { "example.com/team": "a" } },
    });
    await run.waiting(/Retrying attempt/);
    await run.commit([]);
    await run.waiting(/wipe out all resources/);
    expect((await run.find("ConfigMap", "retry-kept")).metadata.deletionTimestamp).toBeUndefined();
    await run.deployed(await run.commit(version({})));
    expect(await shard.metric("argocd_app_labels", { name: "retry", label_example_com_team: "a" })).toBe(1);
    await run.push([]);
    await run.until({ condition: /^SyncError/ });
    expect(await shard.metric("argocd_app_condition", { name: "retry", condition: "SyncError" })).toBe(1);
  });

  it("takes only commits under manifest-generate-paths for new revisions", async () => {
    const repo = await world.git.createRepository("paths");
    const first = await repo.commit({ "paths/all.yaml": configMap("paths", { v: "1" }) });
    await world.apps.create("paths", {
      ...NO_SELF_HEAL,
      source: { repoURL: repo.url },
      metadata: { annotations: { [ArgoAnnotation.manifestGeneratePaths]: ".;/shared" } },
    });
    const value = async () => (await world.objects.get("ConfigMap", world.cluster.namespace, "paths")).data.v;
    await world.apps.waitFor("paths", { sync: "Synced", phase: "Succeeded" });
    await world.objects.patch("ConfigMap", world.cluster.namespace, "paths", { data: { v: "by hand" } });
    await world.apps.waitFor("paths", { sync: "OutOfSync" });

    const outside = await repo.commit({ "README.md": "elsewhere" });
    const { status } = await world.apps.refresh("paths");
    expect([status.sync.revision, status.operationState.syncResult.revision]).toEqual([outside, first]);
    expect(await value()).toBe("by hand");

    const inside = await repo.commit({ "shared/note.txt": "inside" });
    await world.apps.refresh("paths");
    await world.apps.waitFor("paths", { sync: "Synced", revision: inside });
    expect(await value()).toBe("1");
  });

  it("remembers on the Application that its destination changed", async () => {
    await world.project("moving");
    const run = await Scenario.start(world, "moving", [configMap("moving")], {
      ...NO_SELF_HEAL,
      spec: { project: "moving" },
    });
    await run.deployed();
    const closed = { kind: "deny", schedule: "* * * * *", duration: "1h", applications: ["*"] };
    await world.project("moving", { syncWindows: [closed] });
    await afterAnotherApp("moving-witness");
    const { server, namespace } = world.clusters[1];
    await world.apps.patch("moving", { spec: { destination: { server, namespace } } });
    expect((await run.until({ sync: "OutOfSync" })).status.operationState.syncResult).toBeUndefined();
    await world.project("moving");
    await waitFor("the object at the new destination", () =>
      world.objects.find("ConfigMap", namespace, "moving"),
    );
  });
});

it("deploys several sources, with values from a reference, and rolls them back together", async () => {
  const [charts, values] = await Promise.all(
    ["charts", "values"].map((name) => world.git.createRepository(name)),
  );
  const template = "{apiVersion: v1, kind: ConfigMap, metadata: {name: multi}, data: {v: '{{ .Values.v }}'}}";
  const chart = await charts.commit({
    "web/Chart.yaml": "apiVersion: v2\nname: web\nversion: 1.0.0\n",
    "web/templates/map.yaml": template,
  });
  const first = await values.commit({ "prod.yaml": "v: one", "extra/a.yaml": configMap("multi-extra") });
  const sources = [
    { repoURL: charts.url, targetRevision: "main", path: "web", helm: { valueFiles: ["$values/prod.yaml"] } },
    { repoURL: values.url, targetRevision: "main", ref: "values" },
    { repoURL: values.url, targetRevision: "main", path: "extra" },
  ];
  const find = (name) => world.objects.find("ConfigMap", world.cluster.namespace, name);
  await world.apps.create("multi", { spec: { sources } });
  const { status } = await world.apps.waitFor("multi", { sync: "Synced", phase: "Succeeded" });
  expect(status.sync.revisions).toEqual([chart, first, first]);
  expect(status.sourceTypes).toEqual(["Helm", "", "Directory"]);
  expect((await find("multi")).data.v).toBe("one");

  await values.commit({ "prod.yaml": "v: two", "extra/a.yaml": configMap("multi-renamed") });
  await world.apps.refresh("multi");
  await world.apps.waitFor(
    "multi",
    (app) => app.status.history.length === 2 && app.status.sync.status === "Synced",
  );
  expect([(await find("multi")).data.v, await find("multi-extra")]).toEqual(["two", undefined]);

  await world.apps.patch("multi", { spec: { syncPolicy: null } });
  await world.apps.sync("multi", { sources, revisions: status.history[0].revisions });
  expect((await find("multi")).data.v).toBe("one");
  expect(await find("multi-extra")).toBeDefined();
});

describe("skip-reconcile", () => {
  const SKIP = ArgoAnnotation.skipReconcile;

  it("leaves an annotated app alone until the annotation goes", async () => {
    const run = await Scenario.start(world, "skip", [configMap("skip")], {
      metadata: { annotations: { [SKIP]: "true" } },
    });
    await afterAnotherApp("skip-witness");
    expect([(await run.app()).status, await run.find("ConfigMap", "skip")]).toEqual([undefined, undefined]);
    await run.annotate({ [SKIP]: null });
    await run.deployed();
  });

  it("leaves the apps of an annotated cluster alone", async () => {
    const cluster = world.clusters[1];
    const annotate = (value) =>
      world.objects.patch("Secret", world.namespace, cluster.name, {
        metadata: { annotations: { [SKIP]: value } },
      });
    const run = await Scenario.start(world, "skip-all", [configMap("skip-all", { v: "git" })], { cluster });
    await run.deployed();
    await annotate("true");
    await afterAnotherApp("skip-all-witness-1");
    await run.edit("ConfigMap", "skip-all", { data: { v: "by hand" } });
    await afterAnotherApp("skip-all-witness-2");
    expect((await run.find("ConfigMap", "skip-all")).data.v).toBe("by hand");
    await annotate(null);
    await waitFor("the heal", async () => (await run.find("ConfigMap", "skip-all")).data.v === "git");
  });
});
