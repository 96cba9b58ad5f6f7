import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parseYaml } from "@flotilla/yaml";
import { expect, test } from "vitest";
import { CHART } from "../../support/chart.ts";
import { configMap, deployment, ownerOf, waitFor, worldForTest } from "../../support/index.ts";
import {
  alertsOf,
  kedaQueries,
  queryValues,
  RULES,
  rulesOf,
  startPrometheus,
} from "../../support/prometheus.ts";

test("every dashboard query has data, the rules load, and a frozen shard raises its alert", async () => {
  const world = await worldForTest({ clusters: 2 });
  const { coordinator, shards, repoServer } = await world.flotilla.startFleet({ shards: 2 });
  const services = [coordinator, repoServer, ...shards];
  const prometheus = await startPrometheus(world, services);
  await world.repo.commit({ "web/all.yaml": configMap("web", {}) });
  // A set's metrics appear with the first set.
  const template = { metadata: { name: "web" }, spec: world.apps.manifest("web").spec };
  const spec = { generators: [{ list: { elements: [{}] } }], template };
  const set = { apiVersion: "argoproj.io/v1alpha1", kind: "ApplicationSet", metadata: { name: "set" }, spec };
  await world.objects.create(set, world.namespace);
  await world.apps.waitFor("web");

  const { panels } = JSON.parse(readFileSync(join(CHART, "monitoring/dashboard.json"), "utf8"));
  const queries = [
    ...panels.flatMap(({ targets }) => targets.map(({ expr }) => expr)),
    ...(await kedaQueries(world.namespace)),
  ];
  const valuesOf = (query) => queryValues(prometheus, query.replaceAll("$namespace", world.namespace));
  for (const query of queries) {
    await waitFor(`data for ${query}`, async () => {
      await world.apps.refresh("web");
      return (await valuesOf(query)).some(Number.isFinite);
    });
  }
  await waitFor("both scrapes", async () => (await valuesOf("argocd_app_info")).length === 2);
  expect(await valuesOf(panels.find(({ title }) => title === "Applications").targets[0].expr)).toEqual([1]);

  const written = parseYaml(readFileSync(RULES, "utf8")).groups[0].rules;
  expect((await rulesOf(prometheus)).map(({ name, health }) => [name, health])).toEqual(
    written.map(({ alert }) => [alert, "ok"]),
  );
  // On a metric that nobody exports, a rule would never fire, and `or vector(0)` would show 0 for ever.
  const exported = (
    await Promise.all(services.map(async (one) => (await one.fetch("/metrics")).text()))
  ).join("");
  for (const name of [...written.map(({ expr }) => expr), ...queries].join().match(/(flotilla|argocd)_\w+/g))
    expect(exported.includes(`# TYPE ${name.replace(/_(bucket|sum)$/, "")} `), name).toBe(true);

  const firing = async () =>
    (await alertsOf(prometheus))
      .filter(({ state }) => state === "firing")
      .map(({ labels }) => `${labels.alertname} ${labels.shard ?? labels.reason}`);
  expect(await firing()).toEqual([]);
  const owner = await ownerOf(coordinator, world.cluster.name);
  shards.find(({ name }) => name === owner).freeze();
  await waitFor("two alerts", async () => (await firing()).length > 1, { timeoutMs: 180_000 });
  expect(await firing()).toEqual([`FlotillaShardStuck ${owner}`, "FlotillaShardFailedOver shard-lost"]);
});

// These wait ten minutes or more before they fire, so the test stops at `pending`.
test("an alert starts when no repo-server answers, and when Argo CD's controller returns", async () => {
  const world = await worldForTest();
  const { coordinator, shards, repoServer } = await world.flotilla.startFleet();
  const prometheus = await startPrometheus(world, [coordinator, ...shards]);
  const pending = async () => (await alertsOf(prometheus)).map(({ labels }) => labels.alertname);
  const starts = (name) =>
    waitFor(name, async () => (await pending()).includes(name), { timeoutMs: 180_000 });
  await world.repo.commit({ "web/all.yaml": configMap("web", {}) });
  await world.apps.create("web");
  await world.apps.waitFor("web");
  await waitFor("no alert", async () => (await pending()).length === 0);

  await repoServer.stop();
  await world.apps.requestRefresh("web");
  await starts("FlotillaAppsNotCompared");
  await world.objects.create(deployment("argocd-application-controller"), world.namespace);
  await starts("FlotillaShardsHeld");
});
