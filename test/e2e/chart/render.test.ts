import { readFileSync } from "node:fs";
import { parseYaml } from "@flotilla/yaml";
import { expect, test } from "vitest";
import { generatedFiles } from "../../../scripts/generated-files.ts";
import { CHART, renderChart } from "../../support/chart.ts";

const pick = (objects, kind, component) =>
  objects.find((one) => one.kind === kind && one.metadata.name === `fleet-flotilla-${component}`);
const set = (...pairs) => pairs.flatMap((pair) => ["--set", pair]);

test("the CRDs, the settings page and NOTICE are what `npm run generate` writes", () => {
  for (const [path, text] of generatedFiles()) expect(readFileSync(path, "utf8"), path).toBe(text);
});

test("beside Argo CD, the pods use its Redis under a name that its NetworkPolicy admits", async () => {
  const objects = await renderChart("--values", `${CHART}/values-beside-argocd.yaml`);
  expect(pick(objects, "Deployment", "redis")).toBeUndefined();
  for (const [kind, component] of [
    ["StatefulSet", "shard"],
    ["Deployment", "coordinator"],
    ["Deployment", "repo-server"],
  ]) {
    const { metadata, spec } = pick(objects, kind, component);
    expect(spec.template.metadata.labels["app.kubernetes.io/name"]).toBe("argocd-application-controller");
    // Else Flotilla would take its own workload for Argo CD's controller, and never write.
    expect(metadata.labels["app.kubernetes.io/name"]).toBe("flotilla");
    expect(spec.template.spec.containers[0].args).toContain("--redis=redis://argocd-redis:6379");
  }
});

test("shards mount the volume of health scripts, which an init container can fill", async () => {
  const fill = {
    name: "fill",
    image: "example.com/scripts",
    volumeMounts: [{ name: "health-scripts", mountPath: "/to" }],
  };
  const shard = {
    healthScripts: { volume: { emptyDir: {} }, path: "checks/" },
    initContainers: [fill],
    extraVolumes: [{ name: "other", emptyDir: {} }],
  };
  const flags = Object.entries(shard).flatMap(([key, value]) => [
    "--set-json",
    `shard.${key}=${JSON.stringify(value)}`,
  ]);
  const { containers, initContainers, volumes } = pick(await renderChart(...flags), "StatefulSet", "shard")
    .spec.template.spec;
  expect(initContainers).toMatchObject([fill]);
  expect(volumes).toEqual(
    expect.arrayContaining([{ name: "health-scripts", emptyDir: {} }, ...shard.extraVolumes]),
  );
  const { mountPath } = containers[0].volumeMounts.find(({ name }) => name === "health-scripts");
  expect(containers[0].args).toContain(`--health-scripts=${mountPath}/checks`);
});

test("an autoscaler takes over the replica count and scales in one shard at a time", async () => {
  const hpa = await renderChart(...set("shard.autoscaling.mode=hpa"));
  expect(pick(hpa, "StatefulSet", "shard").spec.replicas).toBeUndefined();
  const { behavior } = pick(hpa, "HorizontalPodAutoscaler", "shard").spec;
  expect(behavior.scaleDown.policies).toEqual([{ type: "Pods", value: 1, periodSeconds: 300 }]);
  const keda = await renderChart(
    ...set("shard.autoscaling.mode=keda", "shard.autoscaling.keda.prometheusURL=http://p"),
    ...set("shard.autoscaling.keda.authModes=bearer", "shard.autoscaling.keda.authenticationRef.name=reader"),
  );
  const trigger = (metric, threshold) => ({
    metadata: { query: expect.stringContaining(metric), threshold, authModes: "bearer" },
    authenticationRef: { name: "reader" },
  });
  expect(pick(keda, "ScaledObject", "shard").spec.triggers).toMatchObject([
    trigger("flotilla_queue_depth", "50"),
    trigger("flotilla_memory_pressure_ratio", "0.6"),
  ]);
});

test("rendered without a cluster, the default project is no hook, which a failed sync would delete", async () => {
  const { metadata } = (await renderChart()).find(({ kind }) => kind === "AppProject");
  expect(metadata.annotations).toEqual({ "helm.sh/resource-policy": "keep" });
});

test("IPv6, relabelling and the stores' scheduling reach the objects", async () => {
  const objects = await renderChart(
    ...set("ipv6=true", "nats.priorityClassName=high", "nats.podAnnotations.a=b", "redis.podAnnotations.a=b"),
    ...set(
      "monitoring.serviceMonitor.enabled=true",
      "monitoring.serviceMonitor.metricRelabelings[0].action=drop",
    ),
  );
  const pod = (kind, component) => pick(objects, kind, component).spec.template;
  expect(pod("StatefulSet", "shard").spec.containers[0].args).toContain("--listen=[::]:8082");
  expect(pod("Deployment", "redis").spec.containers[0].command[2]).toContain("bind 0.0.0.0 ::\n");
  expect(pod("Deployment", "redis").metadata.annotations).toEqual({ a: "b" });
  expect(pod("StatefulSet", "nats")).toMatchObject({
    metadata: { annotations: { a: "b" } },
    spec: { priorityClassName: "high" },
  });
  expect(pick(objects, "ServiceMonitor", "metrics").spec.endpoints).toEqual([
    { port: "http", path: "/metrics", interval: "15s", metricRelabelings: [{ action: "drop" }] },
  ]);
});

test.each([
  ["settings.applicationNamespaces[0]=team-*", 2],
  ["settings.extra.application\\.namespaces=team-*", 2],
  ["settings.extra.application\\.namespaces=", 0],
])("--set %s makes %i roles on Applications across the hub", async (pair, expected) => {
  const roles = (await renderChart(...set(pair))).filter(({ kind }) => kind === "ClusterRole");
  expect(roles.filter(({ metadata }) => metadata.name.endsWith(":applications"))).toHaveLength(expected);
});

test("the repo-server has no token and no rights", async () => {
  const objects = await renderChart();
  expect(pick(objects, "Deployment", "repo-server").spec.template.spec.automountServiceAccountToken).toBe(
    false,
  );
  const bound = objects.flatMap((one) => one.subjects ?? []).map(({ name }) => name);
  expect(new Set(bound)).toEqual(
    new Set(["coordinator", "shard", "nats"].map((name) => `fleet-flotilla-${name}`)),
  );
});

test("repoServer.helmVersion reaches the repo-server", async () => {
  const { spec } = pick(await renderChart(...set("repoServer.helmVersion=4")), "Deployment", "repo-server");
  expect(spec.template.spec.containers[0].args).toContain("--helm-version=4");
});

test.each([
  ["repoServer.helmVersion=5", /helmVersion/],
  ["shard.replica=3", /replica/],
  ["shard.memoryBudget=lots", /memoryBudget/],
  ["nats.bundled=false", /nats.external.url is required/],
  ["shard.autoscaling.mode=keda", /prometheusURL is required/],
])("--set %s is refused by name", (pair, message) =>
  expect(renderChart(...set(pair))).rejects.toThrow(message),
);

test("each alert has a runbook entry", async () => {
  const objects = await renderChart(...set("monitoring.prometheusRule.enabled=true"));
  const { spec } = pick(objects, "PrometheusRule", "alerts");
  expect(spec).toEqual(parseYaml(readFileSync(`${CHART}/monitoring/alerts.yaml`, "utf8")));
  const entries = [...readFileSync("docs/runbook.md", "utf8").matchAll(/^## (\w+)$/gm)].map(
    ([, name]) => name,
  );
  expect(entries).toEqual(spec.groups[0].rules.map(({ alert }) => alert));
});
