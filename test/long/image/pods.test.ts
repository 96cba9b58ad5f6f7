import { cp } from "node:fs/promises";
import { join } from "node:path";
import { expect, test } from "vitest";
import { version } from "../../../package.json";
import { configMap, productRoot, sumSamples, waitFor, worldForTest } from "../../support/index.ts";
import { reporting, reportOf } from "../plugins/rig.ts";
import { hasImage } from "./engine.ts";
import { expectNoKills, runRelease } from "./release.ts";

const PATIENCE = { timeoutMs: 180_000 };

/** As in docs/plugins.md. */
const WITH_SIDECAR = {
  extraContainers: [
    {
      name: "plugin",
      image: `flotilla:${version}`,
      command: ["/var/run/argocd/argocd-cmp-server"],
      securityContext: { runAsNonRoot: true, runAsUser: 999 },
      volumeMounts: [
        { name: "var-files", mountPath: "/var/run/argocd" },
        { name: "plugins", mountPath: "/home/argocd/cmp-server/plugins" },
        {
          name: "plugin-config",
          mountPath: "/home/argocd/cmp-server/config/plugin.yaml",
          subPath: "echo.yaml",
        },
        { name: "plugin-tmp", mountPath: "/tmp" },
      ],
    },
  ],
  volumes: [
    { name: "plugin-config", configMap: { name: "argocd-cmp-cm" } },
    { name: "plugin-tmp", emptyDir: {} },
  ],
};

const PLUGIN = {
  apiVersion: "argoproj.io/v1alpha1",
  kind: "ConfigManagementPlugin",
  metadata: { name: "echo" },
  spec: { generate: reporting('echo "$(cat note) from uid $(id -u)"') },
};

const APPS = {
  helm: { path: "worker" },
  kustomize: { path: "api" },
  jsonnet: {},
  plugin: { plugin: { name: "echo" } },
};

test.runIf(hasImage())(
  "the chart's pods pass their probes, deploy with every tool, and drain on SIGTERM",
  async () => {
    const world = await worldForTest();
    const { objects, namespace } = world.cluster;
    await world.objects.create(
      configMap("argocd-cmp-cm", { "echo.yaml": JSON.stringify(PLUGIN) }),
      world.namespace,
    );
    const containers = await runRelease(world, { repoServer: WITH_SIDECAR });
    const named = (pattern) => containers.filter(({ name }) => pattern.test(name));
    const [shards, coordinators, repoServers] = [/shard-\d$/, /coordinator-\d$/, /repo-server-\d$/].map(
      named,
    );

    // The spec's confinement is in force, and the services know their limits.
    expect(await shards[0].exec("cat", "/proc/self/status")).toMatch(
      /Uid:\t1000\b.*CapBnd:\t0+\n.*NoNewPrivs:\t1/s,
    );
    await expect(shards[0].exec("touch", "/home/node/file")).rejects.toThrow("Read-only file system");
    expect(await shards[0].metric("flotilla_memory_budget_bytes")).toBe(2 * 2 ** 30);

    await cp(join(productRoot(), "examples"), world.repo.folder, { recursive: true });
    await world.repo.commit({
      "jsonnet/main.jsonnet": '{ apiVersion: "v1", kind: "ConfigMap", metadata: { name: "json" + "net" } }',
      "plugin/note": "first",
    });
    for (const [name, source] of Object.entries(APPS)) await world.apps.create(name, { source });
    const types = [];
    for (const name of Object.keys(APPS)) {
      const { status } = await world.apps.waitFor(
        name,
        { sync: "Synced", health: "Healthy", phase: "Succeeded" },
        PATIENCE,
      );
      expect(status.resources, name).not.toEqual([]);
      types.push(status.sourceType);
    }
    expect(types).toEqual(["Helm", "Kustomize", "Directory", "Plugin"]);
    const report = async () => reportOf(await objects.get("ConfigMap", namespace, "plugin"));
    expect(await report()).toBe("first from uid 999");
    await expectNoKills(containers);

    // Only the leader reports on the fleet.
    const coordinatorsSum = async (name, labels) =>
      sumSamples((await Promise.all(coordinators.map((one) => one.metrics()))).flat(), name, labels) ?? 0;
    // The cluster's owner hands it over, and does not wait for its lease to run out.
    const owner = await waitFor("the cluster's owner", async () => {
      for (const shard of shards)
        if (await coordinatorsSum("flotilla_shard_clusters", { shard: shard.name })) return shard;
    });
    expect(await owner.terminate()).toBe(0);
    const moves = (reason) => coordinatorsSum("flotilla_cluster_moves_total", { reason });
    await waitFor("the handover to be counted", async () => (await moves("drain")) > 0);
    expect(await moves("shard-lost")).toBe(0);

    for (const one of [coordinators[0], repoServers[0]]) expect(await one.terminate(), one.name).toBe(0);
    await world.repo.commit({ "plugin/note": "second" });
    await world.apps.requestRefresh("plugin");
    await waitFor(
      "the remaining pods to deploy",
      async () => (await report()) === "second from uid 999",
      PATIENCE,
    );

    // With nobody left to take over, they still end within their grace periods.
    for (const one of [...shards, ...repoServers, ...coordinators].filter(({ running }) => running))
      expect(await one.terminate(), one.name).toBe(0);
    for (const one of containers)
      expect(one.logs(), one.name).not.toMatch(/EROFS|EACCES|forbidden|permissions violation/i);
  },
);
