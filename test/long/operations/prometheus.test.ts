import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseYaml } from "@flotilla/yaml";
import { expect, test } from "vitest";
import { CHART } from "../../support/chart.ts";
import {
  configMap,
  findProgram,
  freePort,
  LOOPBACK,
  Service,
  scratchFolder,
  waitFor,
  worldForTest,
} from "../../support/index.ts";

const RULES = join(CHART, "monitoring/alerts.yaml");

async function startPrometheus(world, services) {
  const [folder, port] = [scratchFolder("prometheus"), await freePort()];
  const targets = services.map(({ address, name }) => ({
    targets: [address],
    labels: { pod: name, namespace: world.namespace },
  }));
  const config = {
    global: { scrape_interval: "2s", evaluation_interval: "2s" },
    rule_files: [RULES],
    scrape_configs: [{ job_name: "flotilla", static_configs: targets }],
  };
  writeFileSync(join(folder, "config.yaml"), JSON.stringify(config));
  const args = [
    `--config.file=${folder}/config.yaml`,
    `--storage.tsdb.path=${folder}/data`,
    `--web.listen-address=${LOOPBACK}:${port}`,
  ];
  const command = await findProgram("prometheus");
  return world
    .adopt(new Service({ name: "prometheus", scheme: "http", port, folder, command, args }))
    .start();
}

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
  const queries = panels.flatMap(({ targets }) => targets);
  for (const { expr } of queries) {
    await waitFor(`data for ${expr}`, async () => {
      await world.apps.refresh("web");
      const { data } = await prometheus.json(`/api/v1/query?query=${encodeURIComponent(expr)}`);
      return data.result.some(({ value }) => Number.isFinite(Number(value[1])));
    });
  }

  const written = parseYaml(readFileSync(RULES, "utf8")).groups[0].rules;
  const loaded = async () => (await prometheus.json("/api/v1/rules")).data.groups[0].rules;
  expect((await loaded()).map(({ name, health }) => [name, health])).toEqual(
    written.map(({ alert }) => [alert, "ok"]),
  );
  // On a metric that nobody exports, a rule would never fire, and `or vector(0)` would show 0 for ever.
  const exported = (
    await Promise.all(services.map(async (one) => (await one.fetch("/metrics")).text()))
  ).join("");
  for (const name of [...written, ...queries].flatMap(({ expr }) => expr.match(/(flotilla|argocd)_\w+/g)))
    expect(exported.includes(`# TYPE ${name.replace(/_(bucket|sum)$/, "")} `), name).toBe(true);

  const firing = async () =>
    (await loaded()).flatMap(({ alerts }) => alerts).filter(({ state }) => state === "firing");
  expect(await firing()).toEqual([]);
  shards[0].freeze();
  await waitFor("an alert", async () => (await firing()).length > 0, { timeoutMs: 180_000 });
  expect((await firing()).map(({ labels }) => [labels.alertname, labels.shard])).toEqual([
    ["FlotillaShardStuck", "shard-1"],
  ]);
});
