import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { parseYamlDocuments } from "@flotilla/yaml";
import { expect, test } from "vitest";
import {
  closeAfterTest,
  configMap,
  deployment,
  runFlotilla,
  startControlPlane,
  waitFor,
  worldForTest,
} from "../../support/index.ts";

const HUB_KINDS = ["Secret", "ConfigMap", "Application", "ApplicationSet", "AppProject"];
const CLUSTER_KINDS = [
  ...["Namespace", "ServiceAccount", "Secret", "ConfigMap", "Deployment", "ReplicaSet", "Pod"],
  ...["Role", "RoleBinding", "ClusterRole", "ClusterRoleBinding"],
];

async function inventory(objects, namespace, kinds) {
  const lists = await Promise.all(kinds.map((kind) => objects.list(kind, namespace)));
  return lists.flatMap((items, index) =>
    items.map(({ metadata }) => `${kinds[index]} ${metadata.namespace ?? ""}/${metadata.name}`),
  );
}

/** Kubernetes makes an account for each of its controllers, and fills each namespace, in its own time. */
const isBuiltIn = (name) => /\/(default|kube-root-ca\.crt)$|^ConfigMap kube-system\//.test(name);

test("with flotilla alone, a cluster and a private repository are added, deployed from, paused and removed without a trace", async () => {
  const world = await worldForTest({ clusters: 0 });
  const cluster = closeAfterTest(await startControlPlane({ workloads: true }));
  const login = { username: "deployer", password: "correct-horse-battery" };
  const repo = await world.git.createRepository("private", login);
  const manifests = (colour) => ({
    "shop/all.yaml": [
      { apiVersion: "v1", kind: "Namespace", metadata: { name: "shop" } },
      deployment("web"),
      configMap("settings", { colour }),
      {
        apiVersion: "v1",
        kind: "Secret",
        metadata: { name: "keys" },
        stringData: { key: "not-for-printing" },
      },
    ],
  });
  const first = await repo.commit(manifests("blue"));
  const fleet = await world.flotilla.startFleet();
  await fleet.coordinator.ready();
  await waitFor("the fleet's own record", () =>
    world.objects.find("ConfigMap", world.namespace, "flotilla-fleet"),
  );

  const kubeconfig = join(world.folder, "both");
  const planes = Object.entries({ hub: world.plane, edge: cluster.access });
  await writeFile(
    kubeconfig,
    JSON.stringify({
      "current-context": "hub",
      clusters: planes.map(([name, { server, certificate }]) => ({
        name,
        cluster: { server, "certificate-authority-data": btoa(certificate) },
      })),
      users: planes.map(([name, { token }]) => ({ name, user: { token } })),
      contexts: planes.map(([name]) => ({ name, context: { cluster: name, user: name } })),
    }),
  );
  const connection = ["--kubeconfig", kubeconfig, "-n", world.namespace, "--server", fleet.coordinator.url];
  const flotilla = (line, input?) => runFlotilla([...connection, ...line.split(" ")], { input });
  const ok = async (line, input?) => {
    const { code, stdout, stderr } = await flotilla(line, input);
    expect(code, `${line}\n${stdout}${stderr}`).toBe(0);
    return stdout;
  };
  const colour = async () => (await cluster.objects.get("ConfigMap", "shop", "settings")).data.colour;
  const onHub = async () =>
    (await inventory(world.objects, world.namespace, HUB_KINDS)).filter((name) => !isBuiltIn(name));
  const inCluster = async () =>
    (await inventory(cluster.objects, "", CLUSTER_KINDS)).filter((name) => !isBuiltIn(name));
  await waitFor("the cluster's controllers", () =>
    cluster.objects.find("ServiceAccount", "kube-system", "default"),
  );
  const [hubBefore, clusterBefore] = [await onHub(), await inCluster()];

  await ok("cluster add edge --label env=prod --yes");
  await ok(`repo add ${repo.url} --username ${login.username} --password-stdin`, `${login.password}\n`);
  await ok(
    `app create shop --repo ${repo.url} --path shop --dest-name edge --dest-namespace shop --sync-policy automated`,
  );
  await ok("app wait shop --timeout 100");
  expect(await colour()).toBe("blue");
  expect(await ok("cluster get edge")).toMatch(/^State: +owned$[\s\S]*^shop +Synced +Healthy +shop$/m);
  expect(await ok("cluster list -l env=prod -o name")).toBe("edge\n");
  for (const source of ["git", "live"]) {
    const printed = await ok(`app manifests shop --source ${source}`);
    const objects = parseYamlDocuments(printed);
    expect(objects.map(({ kind }) => kind).sort()).toEqual([
      "ConfigMap",
      "Deployment",
      "Namespace",
      "Secret",
    ]);
    expect(objects.every(({ metadata }) => "uid" in metadata === (source === "live"))).toBe(true);
    for (const secret of ["not-for-printing", btoa("not-for-printing")])
      expect(printed).not.toContain(secret);
  }

  await ok("pause -l env=prod --reason incident --timeout 60");
  const second = await repo.commit(manifests("green"));
  expect(await ok("app get shop --refresh")).toMatch(/OutOfSync[\s\S]*incident/);
  expect(await colour()).toBe("blue");
  expect(await flotilla("cluster set edge --label env=dev")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("no longer paused"),
  });
  expect(await ok("cluster get edge")).toMatch(/^Paused: .*incident$/m);
  await ok("resume -l env=prod");
  await ok("app wait shop --timeout 100");
  expect(await colour()).toBe("green");
  expect(JSON.parse(await ok("history --cluster edge -o json"))).toMatchObject(
    [second, first].map((revision) => ({
      app: "shop",
      cluster: "edge",
      revisions: [revision],
      initiatedBy: "automated",
    })),
  );

  expect(await flotilla("cluster rm edge --yes")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("1 app: shop"),
  });
  expect(await flotilla(`repo rm ${repo.url}`)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("1 app (shop)"),
  });
  const skip = "argocd.argoproj.io/skip-reconcile";
  await ok(`cluster set edge --annotation ${skip}=true`);
  await waitFor("the manifests to be called stale", async () =>
    /may be out of date/.test((await flotilla("app manifests shop")).stderr),
  );
  await ok(`cluster set edge --remove-annotation ${skip}`);
  await ok("app delete shop --yes --wait --timeout 100");
  await ok(`repo rm ${repo.url}`);
  await ok("cluster rm edge --yes");

  expect(await onHub()).toEqual(hubBefore);
  expect(await inCluster()).toEqual(clusterBefore);
  await waitFor(
    "the fleet to forget the cluster",
    async () => !(await ok("cluster list -o name")).includes("edge"),
  );
  for (const service of [fleet.coordinator, fleet.shard, fleet.repoServer])
    expect(service.logs()).not.toContain(login.password);
});
