import { DAEMON_SET_ANNOTATION } from "@flotilla/engine";
import { afterAll, describe, expect, it } from "vitest";
import { configMap, deployment, startHub, waitFor, worldForFile } from "../support/index.ts";
import { inWave, Scenario } from "../support/scenario.ts";

// With no controller manager, the tests write the DaemonSets' status themselves.
const plane = await startHub({ workloads: false });
afterAll(() => plane.close());
const world = await worldForFile({ plane: plane.access });
const { shard } = await world.flotilla.startFleet();

function manifests(name, image, next) {
  const { selector, template } = deployment(name, { image }).spec;
  return [
    { apiVersion: "apps/v1", kind: "DaemonSet", metadata: { name }, spec: { selector, template } },
    configMap(name, { next }, inWave(1)),
  ];
}

async function report({ name, cluster }, observedGeneration, { available, desired, updated = desired }) {
  const status = {
    observedGeneration,
    desiredNumberScheduled: desired,
    currentNumberScheduled: desired,
    updatedNumberScheduled: updated,
    numberAvailable: available,
    numberReady: available,
  };
  await world.objects.patch("DaemonSet", cluster.namespace, name, { status }, { subresource: "status" });
}

async function rolledOut(name, counts) {
  const run = await Scenario.start(world, name, manifests(name, "example.com/agent:1", "1"));
  await run.waiting(/healthy state of apps\/DaemonSet/);
  await report(run, 1, counts);
  return run;
}

/** Longer than the delay between waves, so a wave that was going to start would have. */
async function expectHeld(run, reason, next) {
  await run.waiting(reason);
  const sinceMs = Date.now();
  while (Date.now() - sinceMs < 5_000) await world.apps.refresh(run.name);
  expect((await run.app()).status.operationState.message).toMatch(reason);
  expect((await run.find("ConfigMap", run.name))?.data.next).toBe(next);
}

/** Prints how long after `cause` began the next wave's object was seen. A loaded machine must not fail the test. */
async function timeNextWave(run, next, label, cause) {
  const sinceMs = performance.now();
  await cause();
  await waitFor("the next wave", async () => (await run.find("ConfigMap", run.name))?.data.next === next);
  console.log(`From ${label} to the next wave's object: ${Math.round(performance.now() - sinceMs)} ms`);
}

describe("a wave behind a DaemonSet", () => {
  it("starts at 437 of 465", async () => {
    const run = await rolledOut("most", { available: 0, desired: 465 });
    await expectHeld(run, /0 of 465/, undefined);
    await timeNextWave(run, "1", "437 of 465", () => report(run, 1, { available: 437, desired: 465 }));
    await run.deployed();
  });

  it("starts at 437 of 465 that is reported during the delay between waves", async () => {
    const run = await Scenario.start(world, "early", manifests("early", "example.com/agent:1", "1"));
    await run.exists("DaemonSet", "early");
    await timeNextWave(run, "1", "437 of 465, during the wave delay", () =>
      report(run, 1, { available: 437, desired: 465 }),
    );
  });

  it("does not start at 0 of 400 in a first rollout", async () => {
    await expectHeld(await rolledOut("none", { available: 0, desired: 400 }), /0 of 400/, undefined);
  });

  it("starts at 100 of 500 once the generation has finished, even on another shard, but not on a new one", async () => {
    const run = await rolledOut("grown", { available: 100, desired: 100 });
    expect((await run.deployed()).metadata.annotations[DAEMON_SET_ANNOTATION]).toContain('"finished":true');
    await report(run, 1, { available: 100, desired: 500 });
    await shard.kill();
    await world.flotilla.start("shard");
    await run.deployed(await run.push(manifests("grown", "example.com/agent:1", "1b")));
    await timeNextWave(run, "2", "a commit at a finished 100 of 500", () =>
      run.push(manifests("grown", "example.com/agent:1", "2")),
    );
    await run.deployed();

    await run.push(manifests("grown", "example.com/agent:broken", "3"));
    await run.waiting(/healthy state of apps\/DaemonSet/);
    await report(run, 2, { available: 100, desired: 500 });
    await expectHeld(run, /100 of 500/, "2");

    const corrective = await run.commit(manifests("grown", "example.com/agent:2", "4"));
    await run.until(
      (app) =>
        app.status.operationState.syncResult.revision === corrective &&
        /^waiting/.test(app.status.operationState.message),
    );
    await report(run, 3, { available: 480, desired: 500 });
    await run.deployed(corrective);
    expect((await run.find("ConfigMap", "grown")).data.next).toBe("4");
  });
});
