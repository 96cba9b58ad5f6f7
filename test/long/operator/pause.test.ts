import { PAUSES_CONFIG_MAP } from "@flotilla/proto";
import { afterAll, expect, test } from "vitest";
import { onApplications, tokenWith } from "../../support/api-clients.ts";
import { ApplicationSets, listOf } from "../../support/application-sets.ts";
import { launchBrowser } from "../../support/browser.ts";
import { renderChart } from "../../support/chart.ts";
import { configMap, waitFor, worldForFile, worldForTest } from "../../support/index.ts";
import { Views } from "./views.ts";

const browser = await launchBrowser();
afterAll(() => browser.close());
const world = await worldForFile({ clusters: 0 });
const [hubProxy, prodProxy] = [await world.faultProxy(), await world.faultProxy()];
const prod = await world.addCluster("prod", { via: prodProxy.access, labels: { env: "prod" } });
const dev = await world.addCluster("dev", { labels: { env: "dev" } });
const { apps, repo, objects, namespace } = world;
await world.project("billing");

const APPS = { shop: prod, lab: dev, invoices: dev };
let version = 0;
/** Commits a new version of every app, and waits until each has been compared with it. */
async function release() {
  const data = { version: String(++version) };
  await repo.commit(
    Object.fromEntries(Object.keys(APPS).map((name) => [`${name}/all.yaml`, configMap(name, data)])),
  );
  if (version > 1) await Promise.all(Object.keys(APPS).map((name) => apps.refresh(name)));
}
const isCurrent = async (name) =>
  (await objects.find("ConfigMap", APPS[name].namespace, name))?.data.version === String(version);
const deployed = (...names) =>
  Promise.all(names.map((name) => waitFor(`${name} to be deployed`, () => isCurrent(name))));
/** The shard has decided on the new commit, and has started nothing. */
async function held(...names) {
  for (const name of names) {
    await apps.waitFor(name, { sync: "OutOfSync", condition: /^PausedWarning/ });
    expect([(await apps.refresh(name)).operation, await isCurrent(name)]).toEqual([undefined, false]);
  }
}

await release();
for (const [name, cluster] of Object.entries(APPS))
  await apps.create(name, { cluster, spec: { project: name === "invoices" ? "billing" : "default" } });
const shard = { kubeconfig: await world.kubeconfigFor(hubProxy.access) };
const { coordinator } = await world.flotilla.startFleet({ shard });
await deployed(...Object.keys(APPS));
const views = new Views(world, coordinator, browser);

test("a pause of the fleet shows who and why in every view, outlives NATS, and leaves nothing behind", async () => {
  const role = (await renderChart()).find(
    ({ kind, metadata }) => kind === "Role" && metadata.name.endsWith("-operator"),
  );
  const operator = {
    KUBECONFIG: await world.kubeconfigFor({ token: await tokenWith(world, "oncall", role.rules) }),
  };
  expect(await views.ok(["pause", "--reason", "disk <b>full</b>", "--timeout", "60"], operator)).toContain(
    "Confirmed for 3 apps",
  );
  await release();
  await held(...Object.keys(APPS));
  const cause = /paused for the fleet by system:serviceaccount:\w+:oncall: disk <b>full<\/b>/;
  const page = await views.expectCause("shop", cause);
  expect(await views.ok("fleet status", views.withServer)).toMatch(cause);
  await (await views.open("/")).getByText(cause).waitFor();
  const by = `system:serviceaccount:${namespace}:oncall`;
  expect(await coordinator.metric("flotilla_pause", { scope: "fleet", by, reason: "disk <b>full</b>" })).toBe(
    1,
  );
  expect(await coordinator.metric("flotilla_app_paused", { name: "shop", cluster: "prod" })).toBe(1);

  const byHand = await views.ok("app sync lab");
  expect(byHand.match(/is paused/g)).toHaveLength(1);
  expect(byHand).toMatch(/A sync by hand goes ahead, although automation is paused/);
  await deployed("lab");
  await world.nats.kill();
  expect(await views.ok("why shop")).toMatch(cause);
  await world.nats.restart();
  await release();
  await held(...Object.keys(APPS));

  await views.ok("resume", operator);
  await deployed(...Object.keys(APPS));
  await views.expectClear("shop", page);
  expect(await objects.find("ConfigMap", namespace, PAUSES_CONFIG_MAP)).toBeUndefined();
});

test("pauses of clusters and of a project cover only those, and end one by one or by themselves", async () => {
  const token = await tokenWith(world, "no-secrets", [
    onApplications("list"),
    { apiGroups: [""], resources: ["configmaps"], verbs: ["get", "create", "patch", "delete"] },
  ]);
  const limited = { KUBECONFIG: await world.kubeconfigFor({ token }) };
  expect(await views.cli("pause -l env=prdo --reason typo --timeout 1", limited)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("No app shows the pause"),
  });
  await views.ok("resume -l env=prdo", limited);
  expect(await views.ok("pause -l env=prod --reason sale --timeout 60", limited)).toContain(
    "It shows on 1 app",
  );
  await views.ok("pause --project billing --reason audit");
  await release();
  await deployed("lab");
  await held("shop", "invoices");
  expect(await views.cli("resume")).toMatchObject({
    code: 1,
    stdout: expect.stringContaining("resume --project billing"),
  });
  await views.ok(["resume", "-l", "env in (prod)"]);
  await deployed("shop");
  await held("invoices");
  expect(await views.ok("pause --project billing --reason audit --for 3s --timeout 0")).toMatch(/until 20/);
  await deployed("invoices");
  expect(await views.ok("resume --all")).toContain("Nothing is paused");
  expect(await objects.find("ConfigMap", namespace, PAUSES_CONFIG_MAP)).toBeUndefined();
});

test.each([
  ["pause", 2, /--reason/],
  ["pause prod --reason r", 2, /choose clusters with -l/],
  ["pause --reason r --until 2001-01-01T00:00:00Z", 2, /ended already/],
  ["pause --reason r --until tomorrow", 2, /a time with its zone/],
  ["pause --reason r -l env=prod --project billing", 2, /cannot be used with/],
  ["pause --reason r -l env=prd", 4, /no cluster .* matches env=prd/],
  ["pause --reason r --project biling", 4, /no project "biling"/],
])("%s is refused", async (line, code, message) => {
  expect(await views.cli(line)).toMatchObject({ code, stderr: expect.stringMatching(message) });
  expect(await objects.find("ConfigMap", namespace, PAUSES_CONFIG_MAP)).toBeUndefined();
});

test("a record that cannot be read pauses everything, and so does a watch that fails", async () => {
  await objects.create(configMap(PAUSES_CONFIG_MAP, { odd: "{" }), namespace);
  await apps.waitFor("shop", { condition: /^PausedWarning/ });
  await release();
  await held("shop", "lab");
  await views.expectCause("shop", /the record odd in ConfigMap flotilla-pauses cannot be read/, "error");
  await views.ok("resume --record odd");
  await deployed(...Object.keys(APPS));

  hubProxy.refuse(403, { resource: "configmaps" });
  hubProxy.cut();
  await waitFor("the shard to notice", () =>
    world.processes.some((one) => one.logs().includes("cannot be watched")),
  );
  await release();
  await held("shop");
  hubProxy.heal();
  await deployed(...Object.keys(APPS));
});

test("a running sync stops writing, and finishes after the pause", async () => {
  const all = Array.from({ length: 400 }, (_, index) => configMap(`many-${index}`));
  const created = async () =>
    (await objects.list("ConfigMap", prod.namespace)).filter(({ metadata }) =>
      metadata.name.startsWith("many-"),
    ).length;
  await repo.commit({ "many/all.yaml": all });
  prodProxy.delay(700, { verb: "create" });
  await apps.create("many", { cluster: prod });
  await waitFor("the first objects", async () => (await created()) > 0);
  await views.ok("pause -l env=prod --reason stop --timeout 0");
  const atPause = await created();
  await apps.waitFor("many", ({ status }) => /is paused/.test(status?.operationState?.message));
  const atRest = await created();
  // Sixteen are written at once, so two seconds are three rounds.
  expect(atRest - atPause).toBeLessThanOrEqual(48);
  await apps.refresh("many");
  expect([await created(), atRest < all.length]).toEqual([atRest, true]);
  prodProxy.heal();
  await views.ok("resume --all");
  await apps.waitFor("many", { sync: "Synced", phase: "Succeeded" });
});

test("an ApplicationSet leaves alone the Applications that a pause covers, and says so", async () => {
  const sets = new ApplicationSets(world);
  const apply = (path, ...names) =>
    sets.apply("team", [listOf(...names)], {
      appSpec: {
        source: { repoURL: repo.url, targetRevision: "main", path },
        destination: { name: '{{ splitList "-" .name | first }}', namespace: "unused" },
      },
    });
  const paths = async () =>
    Object.fromEntries(
      (await sets.apps("team")).map(({ metadata, spec }) => [metadata.name, spec.source.path]),
    );
  await apply("shop", "prod-a", "prod-b", "dev-a");
  await sets.waitForApps("team", 3);
  await views.ok("pause -l env=prod --reason sale --timeout 60");
  await apply("lab", "prod-a", "prod-c", "dev-a", "dev-b");
  await sets.waitForCondition(
    "team",
    "Paused",
    /Changes to team-prod-a, team-prod-b, team-prod-c wait, .*: sale/,
  );
  expect(await paths()).toEqual({
    "team-prod-a": "shop",
    "team-prod-b": "shop",
    "team-dev-a": "lab",
    "team-dev-b": "lab",
  });
  await views.ok("resume -l env=prod");
  await expect
    .poll(paths, { timeout: 90_000 })
    .toEqual({ "team-prod-a": "lab", "team-prod-c": "lab", "team-dev-a": "lab", "team-dev-b": "lab" });
});

test("a shard of the last release ignores a pause, and both the command and why say that it is unconfirmed", async () => {
  const mixed = await worldForTest();
  await mixed.repo.commit({ "old/all.yaml": configMap("old") });
  await mixed.apps.create("old");
  const fleet = await mixed.flotilla.startFleet({ shard: { build: "released" } });
  await mixed.apps.waitFor("old");
  const { stderr } = await mixed.flotilla.cli(["pause", "--reason", "upgrade", "--timeout", "2"]);
  expect(stderr).toMatch(/Not yet confirmed for 1 of 1 app \(old\).*earlier release/);
  const revision = await mixed.repo.commit({ "old/all.yaml": configMap("old", { v: "2" }) });
  await mixed.apps.refresh("old");
  await mixed.apps.waitFor("old", { sync: "Synced", revision });
  expect((await mixed.flotilla.cli(["why", "old"])).stdout).toContain("has not confirmed the pause");

  await fleet.shard.stop();
  await mixed.flotilla.start("shard");
  await mixed.apps.waitFor("old", { condition: /^PausedWarning: .*upgrade/ });
  expect((await mixed.flotilla.cli(["why", "old"])).stdout).not.toContain("has not confirmed");
});
