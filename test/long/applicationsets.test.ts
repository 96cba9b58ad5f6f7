import { expect, test } from "vitest";
import { ApplicationSets, listOf } from "../support/application-sets.ts";
import { waitFor, worldForTest } from "../support/index.ts";

const CLUSTERS = Array.from({ length: 10 }, (_, index) => `c${index}`);
const PROD = [{ clusters: { selector: { matchLabels: { env: "prod" } } } }];

async function tenClusters(args = []) {
  const world = await worldForTest({ clusters: 0 });
  const sets = new ApplicationSets(world);
  const hub = await world.faultProxy();
  const kubeconfig = await world.kubeconfigFor(hub.access);
  const start = () => world.flotilla.start("coordinator", { kubeconfig, args });
  for (const name of CLUSTERS) await sets.register(name, { env: "prod" });
  const coordinator = await start();
  await sets.apply("web", PROD);
  return { world, sets, hub, start, coordinator, before: await sets.waitForApps("web", 10) };
}

const FAULTS = {
  resets: (hub) => {
    const fault = hub.loseReplies({});
    hub.cut();
    return fault;
  },
  throttles: (hub) => {
    const fault = hub.refuse(429, {}, { retryAfterSeconds: 1 });
    hub.expireWatches();
    return fault;
  },
  hangs: (hub) => {
    const fault = hub.hang();
    hub.expireWatches();
    return fault;
  },
};

test.each(Object.keys(FAULTS))("a hub that %s costs no Application, and the set recovers", async (kind) => {
  const { sets, hub, before } = await tenClusters(["--appset-brake=false", "--appset-settle", "0s"]);
  const fault = FAULTS[kind](hub);
  await sets.annotate("web", { "argocd.argoproj.io/application-set-refresh": "true" });
  await sets.register("added", { env: "prod" });
  await waitFor("the fault to strike repeatedly", () => fault.hits >= 12, { timeoutMs: 120_000 });
  hub.heal();
  expect(await sets.waitForApps("web", 11)).toMatchObject(before);
  await sets.waitForCondition("web", "ResourcesUpToDate");
  expect(hub.seen({ verb: "delete" })).toEqual([]);
});

test("a deletion waits for as long as the hub cannot confirm it", async () => {
  const { world, sets, hub } = await tenClusters(["--appset-settle", "0s"]);
  const fault = hub.refuse(503, { verb: "list", resource: "secrets" });
  await world.objects.delete("Secret", world.namespace, "c0");
  await sets.waitForCondition("web", "ErrorOccurred", /cannot list the cluster Secrets/);
  expect(await sets.apps("web")).toHaveLength(10);
  fault.clear();
  await sets.waitForApps("web", 9);
});

test("a watch that missed a label's return deletes nothing", async () => {
  const { sets, hub, before } = await tenClusters();
  await sets.register("c0", {});
  await sets.register("added", { env: "prod" });
  await sets.waitForApps("web", 11);
  const lists = () => hub.seen({ verb: "list", resource: "secrets" }).length;
  const listed = lists();
  const lost = hub.dropEvents(({ object }) => object.metadata.name === "c0");
  await sets.register("c0", { env: "prod" });
  await waitFor("the second generation", () => lists() > listed);
  await sets.refresh("web");
  expect(lost.hits).toBe(1);
  expect(await sets.uids("web")).toMatchObject(before);
});

test("a leader killed in the middle of a pass costs no Application, and the standby finishes it", async () => {
  const { sets, hub, start, coordinator, before } = await tenClusters([
    "--appset-brake=false",
    "--appset-settle",
    "0s",
  ]);
  await (await start()).ready();
  let creates = 0;
  const stalled = hub.hang(
    ({ verb, resource }) => verb === "create" && resource === "applications" && ++creates > 10,
  );
  const more = Array.from({ length: 30 }, (_, index) => `more${index}`);
  await sets.apply("web", [...PROD, listOf(...more)]);
  await waitFor("the pass to stall", () => stalled.hits > 0);
  const halfway = await sets.waitForApps("web", 20);
  await coordinator.kill();
  hub.heal();
  expect(await sets.waitForApps("web", 40)).toMatchObject({ ...halfway, ...before });
  await sets.waitForCondition("web", "ResourcesUpToDate");
  expect(hub.seen({ verb: "delete", resource: "applications" })).toEqual([]);
});

test("the fleet's count of deletions, and a hold, outlive the leader", async () => {
  const { world, sets, start, coordinator } = await tenClusters();
  for (const name of ["a", "b", "c", "d"]) await sets.apply(name, PROD);
  const names = ["web", "a", "b", "c", "d"];
  for (const name of names) await sets.waitForApps(name, 10);
  await world.objects.delete("Secret", world.namespace, "c0");
  for (const name of names) await sets.waitForApps(name, 9);

  await coordinator.kill();
  await world.objects.delete("Secret", world.namespace, "c1");
  const second = await start();
  for (const name of names) await sets.waitForCondition(name, "DeletionsHeld", /would delete 10 within 5m/);

  await second.kill();
  await world.objects.delete("ConfigMap", world.namespace, "flotilla-appset-deletions");
  await start();
  await sets.refresh("web");
  await sets.waitForCondition("web", "DeletionsHeld");
  expect(await world.apps.list()).toHaveLength(45);
});
