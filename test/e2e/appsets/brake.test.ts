import { beforeAll, expect, test } from "vitest";
import { ApplicationSets, passesOf } from "../../support/application-sets.ts";
import { type Service, waitFor, worldForFile } from "../../support/index.ts";

const world = await worldForFile({ clusters: 0 });
const sets = new ApplicationSets(world);
const CLUSTERS = Array.from({ length: 10 }, (_, index) => `c${index}`);
const selecting = (matchLabels) => [{ clusters: { selector: { matchLabels } } }];
let coordinator: Service;

beforeAll(async () => {
  for (const name of CLUSTERS) await sets.register(name, { env: "prod", addons: "yes" });
  coordinator = await world.flotilla.start("coordinator");
});

test("removing one cluster of ten deletes its app unaided", async () => {
  // As users have it: each app points at its cluster and carries the resources finalizer.
  await sets.apply("edge", selecting({ env: "prod" }), {
    appSpec: { destination: { name: "{{.name}}", namespace: "edge" } },
    spec: { syncPolicy: {} },
  });
  const { "edge-c9": _, ...others } = await sets.waitForApps("edge", 10);
  const startMs = performance.now();
  await world.objects.delete("Secret", world.namespace, "c9");
  expect(await sets.waitForApps("edge", 9)).toEqual(others);
  const seconds = (performance.now() - startMs) / 1000;
  console.info(`from removing the cluster to its Application's deletion: ${seconds.toFixed(1)} s`);
  await sets.register("c9", { env: "prod", addons: "yes" });
  await sets.waitForApps("edge", 10);
});

test("four clusters that lose a label under eight sets are held, until it is back", async () => {
  const names = Array.from({ length: 8 }, (_, index) => `addon${index}`);
  const before = [];
  for (const name of names) await sets.apply(name, selecting({ addons: "yes" }));
  for (const name of names) before.push(await sets.waitForApps(name, 10));
  const label = (labels) => Promise.all(CLUSTERS.slice(0, 4).map((name) => sets.register(name, labels)));

  await label({ env: "prod" });
  for (const name of names)
    await sets.waitForCondition(name, "DeletionsHeld", /of 4 Applications.*all sets together/);
  expect(await coordinator.metric("flotilla_appset_deletions_held")).toBe(32);

  await label({ env: "prod", addons: "yes" });
  for (const name of names) await sets.waitForCondition(name, "ResourcesUpToDate");
  expect(await Promise.all(names.map((name) => sets.uids(name)))).toEqual(before);
});

test("a selector typo deletes nothing, and mending it clears the hold", async () => {
  await sets.apply("web", selecting({ env: "prod" }));
  const before = await sets.waitForApps("web", 10);
  await sets.apply("web", selecting({ env: "prdo" }));
  const message = await sets.waitForCondition("web", "DeletionsHeld");
  expect(message).toContain(Object.keys(before).join(", "));
  expect(await coordinator.metric("flotilla_appset_deletions_held", { name: "web" })).toBe(10);
  await waitFor("the Event", async () =>
    (await world.objects.list("Event", world.namespace)).some(
      (event) => event.reason === "DeletionsHeld" && event.message === message,
    ),
  );

  await sets.apply("web", selecting({ env: "prod" }));
  await sets.waitForCondition("web", "ResourcesUpToDate");
  expect(await sets.uids("web")).toEqual(before);
  expect(await coordinator.metric("flotilla_appset_deletions_held", { name: "web" })).toBe(0);
});

test("approval deletes what is held, and an approval of another list does not", async () => {
  await sets.apply("web", selecting({ env: "prdo" }));
  await sets.waitForCondition("web", "DeletionsHeld");
  const passes = await passesOf(coordinator, "web");
  await sets.annotate("web", { "flotilla/deletions-approved": "true" });
  await waitFor(
    "the approval to be dropped",
    async () =>
      (await passesOf(coordinator, "web")) > passes &&
      !(await sets.get("web")).metadata.annotations?.["flotilla/deletions-approved"],
  );
  expect(await world.flotilla.cli(["appset", "approve", "web"])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("--yes"),
  });
  expect(await world.flotilla.cli(["appset", "approve", "web", "--id", "0"])).toMatchObject({ code: 1 });
  expect(await sets.apps("web")).toHaveLength(10);

  expect(await world.flotilla.cli(["appset", "approve", "web", "--yes"])).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("  web-c9\n"),
  });
  await sets.waitForApps("web", 0);
  await sets.waitForCondition("web", "ResourcesUpToDate");
  expect(
    await coordinator.metric("argocd_appset_info", {
      name: "web",
      resource_update_status: "ApplicationSetUpToDate",
    }),
  ).toBe(1);
  expect(await coordinator.metric("argocd_appset_owned_applications", { name: "addon0" })).toBe(10);
});
