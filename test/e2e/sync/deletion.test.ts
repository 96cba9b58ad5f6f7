import { ArgoAnnotation, ArgoFinalizer, kubeTime } from "@flotilla/proto";
import { describe, expect, it } from "vitest";
import { configMap, job, waitFor, worldForFile } from "../../support/index.ts";
import { CASCADING, hook, inWave, Scenario, withOptions } from "../../support/scenario.ts";

const world = await worldForFile();
const hub = await world.addCluster("hub", { fields: { namespaces: world.namespace } });
await world.flotilla.startFleet({ shard: { args: ["--sync-wave-delay", "0"] } });

describe.concurrent("deleting an app", () => {
  it("deletes nothing without the finalizer", async () => {
    const run = await Scenario.start(world, "plain", [configMap("plain")]);
    await run.deployed();
    await world.apps.delete("plain");
    await run.appGone();
    expect(await run.find("ConfigMap", "plain")).toBeDefined();
  });

  it("frees the running hook of an app that is deleted without the finalizer", async () => {
    const run = await Scenario.start(world, "abrupt", [
      job("abrupt", { annotations: hook("PreSync"), simulate: "running" }),
      configMap("abrupt"),
    ]);
    await run.waiting(/completion of hook/);
    await world.apps.delete("abrupt");
    await waitFor("the finalizer to go", async () => !(await run.find("Job", "abrupt")).metadata.finalizers);
  });

  it("spares a copy, through prune and deletion, and what is marked to be kept", async () => {
    const kept = [
      configMap("kept", {}, withOptions("Delete=false")),
      configMap("kept-helm", {}, { "helm.sh/resource-policy": "keep" }),
    ];
    const run = await Scenario.start(
      world,
      "copy",
      [configMap("original"), configMap("pruned"), ...kept],
      CASCADING,
    );
    await run.deployed();
    const { annotations } = (await run.find("ConfigMap", "original")).metadata;
    await world.objects.create(configMap("copy", {}, annotations), world.cluster.namespace);
    await run.until((app) =>
      app.status.resources.some(({ name, status }) => name === "copy" && status === undefined),
    );
    await run.deployed(await run.push([configMap("original"), ...kept]));
    await world.apps.delete("copy");
    await run.appGone();
    const left = await Promise.all(
      ["original", "pruned", "copy", "kept", "kept-helm"].map((name) => run.find("ConfigMap", name)),
    );
    expect(left.map((object) => object?.metadata.name)).toEqual([
      undefined,
      undefined,
      "copy",
      "kept",
      "kept-helm",
    ]);
    await waitFor("the tree to go", async () => !(await world.tree("copy")));
  });

  it("runs PreDelete hooks, then the waves from the highest, then PostDelete hooks", async () => {
    const manifests = [
      job("before", { annotations: hook("PreDelete", "HookSucceeded"), simulate: "running" }),
      configMap("low"),
      configMap("high", {}, inWave(1)),
      job("after", { annotations: hook("PostDelete") }),
    ];
    const run = await Scenario.start(world, "staged", manifests, CASCADING);
    expect((await run.deployed()).metadata.finalizers).toContain(ArgoFinalizer.postDeleteCleanup);
    await run.edit("ConfigMap", "high", { metadata: { finalizers: ["example.com/hold"] } });
    await world.apps.delete("staged");
    await run.exists("Job", "before");
    await world.apps.refresh("staged");
    expect((await run.find("ConfigMap", "high")).metadata.deletionTimestamp).toBeUndefined();
    await run.release("before");
    await waitFor(
      "the high wave's deletion",
      async () => (await run.find("ConfigMap", "high")).metadata.deletionTimestamp,
    );
    await world.apps.refresh("staged");
    expect((await run.find("ConfigMap", "low")).metadata.deletionTimestamp).toBeUndefined();
    expect(await run.find("Job", "after")).toBeUndefined();
    await run.edit("ConfigMap", "high", { metadata: { finalizers: null } });
    await run.appGone();
    await run.gone("Job", "before");
    expect(await run.find("ConfigMap", "low")).toBeUndefined();
    expect((await run.find("Job", "after")).metadata.finalizers).toBeUndefined();
  });

  it("runs a failed PreDelete hook again, and deletes nothing meanwhile", async () => {
    const manifests = (simulate) => [
      job("guard", { annotations: hook("PreDelete"), simulate }),
      configMap("guard"),
    ];
    const run = await Scenario.start(world, "guard", manifests("fail"), CASCADING);
    await run.deployed();
    await world.apps.delete("guard");
    await run.until({ condition: /^DeletionError: a PreDelete hook failed/ });
    expect(await run.find("ConfigMap", "guard")).toBeDefined();
    await run.push(manifests());
    await run.appGone();
  });

  it("waits for Delete=confirm", async () => {
    const run = await Scenario.start(
      world,
      "confirm",
      [configMap("confirm", {}, withOptions("Delete=confirm"))],
      CASCADING,
    );
    await run.deployed();
    await world.apps.delete("confirm");
    await run.until({ condition: /confirmation to delete \/ConfigMap\/confirm/ });
    await run.annotate({ [ArgoAnnotation.deletionApproved]: kubeTime(Date.now()) });
    await run.appGone();
  });

  it("cascades through an app of apps", async () => {
    await world.repo.commit({ "child/all.yaml": configMap("grandchild") });
    const run = await Scenario.start(world, "parent", [world.apps.manifest("child", CASCADING)], {
      ...CASCADING,
      cluster: { ...hub, namespace: world.namespace },
    });
    await run.deployed();
    await world.apps.waitFor("child", { sync: "Synced", phase: "Succeeded" });
    expect((await world.apps.refresh("parent")).status.sync.status).toBe("Synced");
    await world.apps.delete("parent");
    await run.appGone();
    expect(await world.objects.find("ConfigMap", world.cluster.namespace, "grandchild")).toBeUndefined();
  });
});
