import { describe, expect, test } from "vitest";
import {
  createHeldApps,
  disturbedSync,
  hookPod,
  releaseHook,
  WATCH_FAULTS,
} from "../../support/held-sync.ts";
import { configMap, runFlotilla, waitFor, worldForFile } from "../../support/index.ts";

const world = await worldForFile();
const cli = (...args) => world.flotilla.cli(args);
await createHeldApps(world, [...Object.keys(WATCH_FAULTS), "failing", "slow", "replaced", "ended"]);
await world.repo.commit({ "plain/config.yaml": configMap("plain") });
await world.flotilla.startFleet();

async function through(proxy, ...args) {
  const kubeconfig = await world.kubeconfigFor(proxy.access);
  return runFlotilla([...args, "--kubeconfig", kubeconfig, "--namespace", world.namespace]);
}

describe.concurrent("flotilla app sync", () => {
  test.each(Object.keys(WATCH_FAULTS))("returns the result despite a fault: %s", async (name) => {
    const result = await disturbedSync(world, name, WATCH_FAULTS[name]);
    expect(result).toMatchObject({ code: 0, stderr: "" });
    expect(result.hits).toBeGreaterThan(0);
    expect(result.stdout).toContain(`${name}: ConfigMap ${world.cluster.namespace}/${name} Synced`);
    expect(result.stdout).toMatch(/: Succeeded at [0-9a-f]{7}\n$/);
  });

  test("exits with 1 and the reason when the sync fails", async () => {
    const command = cli("app", "sync", "failing");
    await releaseHook(world, "failing", "fail");
    const { code, stderr } = await command;
    expect(code).toBe(1);
    expect(stderr).toMatch(/^flotilla: failing: sync failed: .*backoff limit.*failing-gate.*\n$/);
  });

  test("says what it was waiting for when it times out, and waits its turn behind that operation", async () => {
    expect(await cli("app", "sync", "slow", "--async")).toMatchObject({ code: 0 });
    await world.apps.waitFor("slow", (app) => app.status?.operationState?.message?.includes("slow-gate"));
    const waited = await cli("app", "wait", "slow", "--timeout", "5");
    expect(waited.code).toBe(3);
    expect(waited.stderr).toMatch(/^flotilla: slow: timed out after 5s: waiting for .*slow-gate.*\n$/);

    const proxy = await world.faultProxy();
    const second = through(proxy, "app", "sync", "slow", "--strategy", "apply", "-o", "json");
    await waitFor("the second command to wait", () => proxy.seen({ verb: "watch" })[0]);
    await releaseHook(world, "slow", "fail");
    const { code, stdout, stderr } = await second;
    expect(stderr).toContain("waiting its turn");
    expect(code).toBe(0);
    expect(JSON.parse(stdout).status.operationState.operation.sync.syncStrategy).toEqual({ apply: {} });
  });

  test("reports its own failure although a later operation has succeeded meanwhile", async () => {
    const proxy = await world.faultProxy();
    const command = through(proxy, "app", "sync", "replaced");
    await hookPod(world, "replaced");
    await waitFor("the command's watch", () => proxy.seen({ verb: "watch" })[0]);
    const blind = proxy.refuse(503);
    proxy.silenceWatches();
    await releaseHook(world, "replaced", "fail");
    await world.apps.waitFor("replaced", { phase: "Failed" });
    const later = await world.apps.sync("replaced", { syncStrategy: { apply: {} } });
    expect(later.status.operationState.phase).toBe("Succeeded");
    blind.clear();
    expect(await command).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/sync failed: .*replaced-gate/),
    });
  });

  test("syncs once when the answer to its request is lost", async () => {
    await world.apps.create("plain", { syncPolicy: {} });
    await world.apps.waitFor("plain", { sync: "OutOfSync" });
    const proxy = await world.faultProxy();
    const lost = proxy.loseReplies({ verb: "patch" }, { times: 1 });
    expect(await through(proxy, "app", "sync", "plain")).toMatchObject({ code: 0 });
    expect(lost.hits).toBe(1);
    expect((await world.apps.get("plain")).status.history).toHaveLength(1);
  });

  test("fails when someone terminates its operation", async () => {
    const command = cli("app", "sync", "ended");
    await hookPod(world, "ended");
    expect(await cli("app", "terminate", "ended")).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(/terminated\n$/),
    });
    expect(await command).toMatchObject({ code: 1, stderr: expect.stringContaining("Operation terminated") });
  });
});
