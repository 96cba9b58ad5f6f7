import { describe, expect, it } from "vitest";
import { configMap, deployment, job, service, worldForFile } from "../../support/index.ts";
import { CASCADING, hook, inWave, Scenario } from "../../support/scenario.ts";

const world = await worldForFile();
await world.flotilla.startFleet({ shard: { args: ["--sync-wave-delay", "0"] } });

const resultsOf = (app) =>
  app.status.operationState.syncResult.resources.map(({ name, hookPhase }) => `${name} ${hookPhase}`);

describe.concurrent("hooks", () => {
  it("sees the result of a Job that is deleted as soon as it completes", async () => {
    const brief = job("ttl", { annotations: hook("PreSync") });
    brief.spec.ttlSecondsAfterFinished = 0;
    const run = await Scenario.start(world, "ttl", [brief, configMap("ttl")]);
    expect(resultsOf(await run.deployed())[0]).toBe("ttl Succeeded");
    await run.gone("Job", "ttl");
  });

  it("keeps a HookSucceeded account until its Job is done, then removes both", async () => {
    const account = {
      apiVersion: "v1",
      kind: "ServiceAccount",
      metadata: { name: "account", annotations: hook("PreSync", "HookSucceeded", -1) },
    };
    const user = job("account", { annotations: hook("PreSync", "HookSucceeded"), simulate: "running" });
    const run = await Scenario.start(world, "account", [account, user, configMap("account")]);
    await run.waiting(/^waiting for completion of hook batch\/Job\/account/);
    expect((await run.find("ServiceAccount", "account")).metadata.deletionTimestamp).toBeUndefined();
    expect(await run.find("ConfigMap", "account")).toBeUndefined();
    await run.release("account");
    await run.deployed();
    await run.gone("ServiceAccount", "account");
    await run.gone("Job", "account");
  });

  it("stops a running Job on termination, does not retry, and can then delete the app", async () => {
    const manifests = [
      configMap("stop"),
      job("stop", { annotations: hook("PostSync"), simulate: "running" }),
    ];
    const run = await Scenario.start(world, "stop", manifests, CASCADING);
    await run.waiting(/completion of hook/);
    await run.terminate();
    const app = await run.until({ phase: "Failed" });
    expect(app.status.operationState.message).toBe("Operation terminated");
    expect(app.status.history).toBeUndefined();
    await run.gone("Job", "stop");
    await world.apps.delete("stop");
    await run.appGone();
    expect(await run.find("ConfigMap", "stop")).toBeUndefined();
  });

  it("runs SyncFail hooks after a failed hook, and nothing else", async () => {
    const manifests = [
      job("fails", { annotations: hook("PreSync", "HookFailed"), simulate: "fail" }),
      configMap("fails"),
      configMap("fails-alarm", {}, hook("SyncFail")),
    ];
    const run = await Scenario.start(world, "fails", manifests, { syncPolicy: {} });
    expect((await run.sync()).phase).toBe("Failed");
    expect(resultsOf(await run.app())).toEqual(["fails Failed", "fails-alarm Succeeded"]);
    expect((await run.find("ConfigMap", "fails-alarm")).metadata.finalizers).toBeUndefined();
    await run.gone("Job", "fails");
  });

  it("runs a named hook anew in each sync, and not in a self-heal", async () => {
    const run = await Scenario.start(world, "again", [
      job("again", { annotations: hook("PreSync") }),
      configMap("again", { a: "1" }),
    ]);
    await run.deployed();
    const first = (await run.find("Job", "again")).metadata.uid;
    await run.edit("ConfigMap", "again", { data: { a: "2" } });
    await run.until(
      (app) => app.status.operationState.operation.sync.autoHealAttemptsCount === 1 && !app.operation,
    );
    expect((await run.find("Job", "again")).metadata.uid).toBe(first);
    await run.sync();
    expect((await run.find("Job", "again")).metadata.uid).not.toBe(first);
  });
});

describe.concurrent("a newer commit", () => {
  it("is deployed unaided after the hook that the older one waits on", async () => {
    const gate = (simulate) => job("newer", { annotations: hook("PreSync"), simulate });
    const run = await Scenario.start(world, "newer", [gate("running"), configMap("newer", { v: "a" })], {
      syncPolicy: { automated: {} },
    });
    const { syncResult } = (await run.waiting(/completion of hook/)).status.operationState;
    const second = await run.push([gate(), configMap("newer", { v: "b" })]);
    expect((await run.app()).status.operationState.syncResult.revision).toBe(syncResult.revision);
    await run.release("newer");
    await run.deployed(second);
    expect((await run.find("ConfigMap", "newer")).data.v).toBe("b");
  });

  it("replaces endless retries", async () => {
    const onPort = (port) => [{ ...service("port"), spec: { ports: [{ port }] } }];
    const syncPolicy = { automated: {}, retry: { limit: -1, backoff: { duration: "1s", factor: 1 } } };
    const run = await Scenario.start(world, "port", onPort(70000), { syncPolicy });
    await run.waiting(/70000.*Retrying attempt #2/);
    await run.deployed(await run.push(onPort(80)));
  });

  it("replaces a sync that waits on health, unless it renders the same", async () => {
    const manifests = (simulate) => [deployment("stuck", { simulate }), configMap("stuck", {}, inWave(1))];
    const run = await Scenario.start(world, "stuck", manifests("unready"));
    const { syncResult } = (await run.waiting(/^waiting for healthy state of apps\/Deployment\/stuck: ./))
      .status.operationState;
    await run.push(manifests("unready"));
    expect((await run.app()).status.operationState.syncResult.revision).toBe(syncResult.revision);
    expect(await run.find("ConfigMap", "stuck")).toBeUndefined();
    await run.deployed(await run.push(manifests()));
  });
});
