import { expect, test } from "vitest";
import { closeAfterTest, deployment, startHub, waitFor, worldForTest } from "../../support/index.ts";
import { ownedBy } from "../../support/owners.ts";

/** The promise for lost events, on default settings. */
const UNAIDED = { timeoutMs: 120_000, intervalMs: 500 };

const { selector, template } = deployment("agent").spec;
const DAEMON_SET = {
  apiVersion: "apps/v1",
  kind: "DaemonSet",
  metadata: { name: "agent" },
  spec: { selector, template },
};
const POD = { apiVersion: "v1", kind: "Pod", metadata: { name: "ghost" }, spec: template.spec };

/** An app with a DaemonSet at 99 of 100 and a pod, in a cluster of its own behind a fault proxy. */
async function deploy(world, name) {
  const proxy = await world.faultProxy();
  const cluster = await world.addCluster(name, { via: proxy.access });
  const { objects, namespace } = cluster;
  await world.apps.create(name, { cluster, source: { path: "agent" } });
  await world.apps.waitFor(name, { sync: "Synced", phase: "Succeeded" });
  const setAvailable = (count) => {
    const scheduled = { desiredNumberScheduled: 100, currentNumberScheduled: 100, numberMisscheduled: 0 };
    const status = {
      ...scheduled,
      observedGeneration: 1,
      updatedNumberScheduled: count,
      numberReady: count,
      numberAvailable: count,
    };
    return objects.patch("DaemonSet", namespace, "agent", { status }, { subresource: "status" });
  };
  await objects.create(ownedBy(POD, await setAvailable(99)), namespace);
  const shown = async () =>
    (await world.tree(name)).nodes
      .map((node) => (node.kind === "Pod" ? node.name : node.health.status))
      .join();
  await waitFor("the pod and the rollout", async () => (await shown()) === "Progressing,ghost");
  return {
    proxy,
    shown,
    change: () => Promise.all([setAvailable(100), objects.delete("Pod", namespace, "ghost")]),
  };
}

async function loseAndRecover(world, fault, cure) {
  const name = `${fault}-${cure}`;
  const { proxy, shown, change } = await deploy(world, name);
  if (fault === "silent") {
    for (const resource of ["pods", "daemonsets"])
      await waitFor("a watch to silence", () => proxy.silenceWatches({ resource }) > 0);
  }
  const dropped = fault === "dropped" && proxy.dropEvents(({ type }) => type !== "BOOKMARK");
  await change();
  if (dropped) await waitFor("the events to be lost", () => dropped.hits >= 2);
  const startMs = performance.now();

  if (cure === "refreshed") await world.apps.refresh(name, "hard");
  else await waitFor("the tree to be right", async () => (await shown()) === "Healthy", UNAIDED);
  console.log(`${name}: right after ${Math.round(performance.now() - startMs)} ms`);
  expect(await shown()).toBe("Healthy");
  await world.apps.waitFor(name, { health: "Healthy" });
}

test("a lost deletion and a lost update are repaired unaided, and by a hard refresh", async () => {
  // No controller runs here, so only the test writes the DaemonSet's status.
  const plane = closeAfterTest(await startHub());
  const world = await worldForTest({ plane: plane.access, clusters: 0 });
  await world.repo.commit({ "agent/app.yaml": DAEMON_SET });
  const { shards } = await world.flotilla.startFleet();

  const cases = ["dropped", "silent"].flatMap((fault) =>
    ["unaided", "refreshed"].map((cure) => loseAndRecover(world, fault, cure)),
  );
  await Promise.all(cases);
  await waitFor(
    "the repairs to be counted",
    async () => (await shards[0].metric("flotilla_cache_repairs_total")) >= 4,
  );
});
