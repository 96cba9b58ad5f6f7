import { ArgoAnnotation } from "@flotilla/proto";
import { describe, expect, it } from "vitest";
import {
  configMap,
  createKeyring,
  deployment,
  job,
  namespaceManifest,
  output,
  waitFor,
  worldForFile,
} from "../support/index.ts";
import { CASCADING, hook, inWave, Scenario } from "../support/scenario.ts";

// The usual way to make an app of apps wait for its children.
const CHILD_HEALTH = `
local status = obj.status ~= nil and obj.status.health ~= nil and obj.status.health.status or "Progressing"
return { status = status }`;

const settings = { "resource.customizations.health.argoproj.io_Application": CHILD_HEALTH };
const world = await worldForFile({ settings });
const tenant = world.unique("tenant");
await world.objects.create(namespaceManifest(tenant));
const params = { "application.namespaces": tenant };
await world.configure(params, "argocd-cmd-params-cm");
const hub = await world.addCluster("hub", { fields: { namespaces: world.namespace } });
const { shard } = await world.flotilla.startFleet();
const { namespace } = world.cluster;

it("an app of apps holds its next wave for a child that was Healthy before the change", async () => {
  await world.repo.commit({
    "db-1/all.yaml": deployment("db"),
    "db-2/all.yaml": deployment("db", { image: "example.com/db:2", simulate: "unready" }),
    "web-1/all.yaml": configMap("web", { v: "1" }),
    "web-2/all.yaml": configMap("web", { v: "2" }),
  });
  const children = (version) =>
    ["db", "web"].map((name, wave) =>
      world.apps.manifest(name, {
        source: { path: `${name}-${version}` },
        metadata: { annotations: inWave(wave) },
      }),
    );
  const parent = await Scenario.start(world, "parent", children(1), {
    cluster: { ...hub, namespace: world.namespace },
  });
  await parent.deployed();
  await world.apps.waitFor("web");
  const revision = await parent.push(children(2));
  await parent.waiting(/healthy state of argoproj.io\/Application\/db/);
  expect((await world.apps.get("web")).spec.source.path).toBe("web-1");
  await world.repo.commit({ "db-2/all.yaml": deployment("db", { image: "example.com/db:3" }) });
  await world.apps.refresh("db");
  await parent.deployed(revision);
});

it("namesakes in two namespaces each keep, prune and delete their own objects", async () => {
  await world.project("tenants", { sourceNamespaces: [tenant] });
  await world.repo.commit({ "guest/all.yaml": [configMap("guest"), configMap("guest-old")] });
  const home = await Scenario.start(world, "guest", [configMap("host")]);
  const metadata = { ...CASCADING.metadata, namespace: tenant };
  await world.objects.create(world.apps.manifest("guest", { metadata, spec: { project: "tenants" } }));
  await home.deployed();
  await home.exists("ConfigMap", "guest-old");
  await world.repo.commit({ "guest/all.yaml": configMap("guest") });
  const refresh = { metadata: { annotations: { [ArgoAnnotation.refresh]: "normal" } } };
  await world.objects.patch("Application", tenant, "guest", refresh);
  await home.gone("ConfigMap", "guest-old");
  await waitFor("the guest's tree", async () => (await world.tree(`${tenant}_guest`))?.nodes.length === 1);
  await world.objects.delete("Application", tenant, "guest");
  await waitFor("the guest to go", async () => !(await world.objects.find("Application", tenant, "guest")));
  expect(await home.find("ConfigMap", "guest")).toBeUndefined();
  expect(await home.find("ConfigMap", "host")).toBeDefined();
});

it("a project with signature keys deploys a signed commit, and not the unsigned one after it", async () => {
  const { env, createKey } = await createKeyring(world.teardown);
  const { id: keyID, publicKey } = await createKey("release");
  const repo = await world.git.createRepository("signed");
  await repo.commit({ "signed/all.yaml": configMap("signed", { v: "signed" }) });
  await output("git", ["commit", "--amend", "--no-edit", `--gpg-sign=${keyID}`], { cwd: repo.folder, env });
  await world.project("signed", { signatureKeys: [{ keyID }] });
  await world.apps.create("signed", { source: { repoURL: repo.url }, spec: { project: "signed" } });
  await world.apps.waitFor("signed", { sync: "Unknown", condition: /^ComparisonError/ });

  await world.configure({ [keyID]: publicKey }, "argocd-gpg-keys-cm");
  await world.apps.waitFor("signed", { sync: "Synced", phase: "Succeeded" });

  const revision = await repo.commit({ "signed/all.yaml": configMap("signed", { v: "unsigned" }) });
  await world.apps.refresh("signed");
  await world.apps.waitFor("signed", { sync: "Unknown", condition: /is not signed/ });
  expect((await world.apps.sync("signed", { revision })).status.operationState.phase).toBe("Error");
  expect((await world.objects.get("ConfigMap", namespace, "signed")).data.v).toBe("signed");
});

describe("the sync timeout", () => {
  const held = (name) => [job(name, { annotations: hook("PreSync"), simulate: "running" }), configMap(name)];

  it("ends a sync and stops its hook, by the setting", async () => {
    const run = await Scenario.start(world, "slow", held("slow"));
    await run.waiting(/completion of hook/);
    await world.configure({ ...params, "controller.sync.timeout.seconds": "1" }, "argocd-cmd-params-cm");
    await run.until({ phase: "Failed", condition: /timed out after 1s \(waiting for completion of hook/ });
    await run.gone("Job", "slow");
    await world.configure(params, "argocd-cmd-params-cm");
  });

  it("ends a sync whose app cannot be compared, by the flag", async () => {
    await world.project("brief");
    const run = await Scenario.start(world, "brief", held("brief"), { spec: { project: "brief" } });
    await run.waiting(/completion of hook/);
    await world.objects.delete("AppProject", world.namespace, "brief");
    await run.waiting(/to be comparable/);
    await shard.kill();
    const timed = await world.flotilla.start("shard", { args: ["--sync-timeout", "3s"] });
    expect((await run.until({ phase: "Failed" })).status.operationState.message).toMatch(
      /timed out after 3s/,
    );
    await timed.kill();
    await world.flotilla.start("shard");
  });
});

it("impersonation covers pruning and deletion too", async () => {
  const rbac = { apiVersion: "rbac.authorization.k8s.io/v1", metadata: { name: "deployer", namespace } };
  const grant = (...verbs) =>
    world.objects.apply({
      ...rbac,
      kind: "Role",
      rules: [{ apiGroups: [""], resources: ["configmaps"], verbs }],
    });
  await grant("get", "create", "patch");
  await world.objects.create({
    ...rbac,
    kind: "RoleBinding",
    roleRef: { apiGroup: "rbac.authorization.k8s.io", kind: "Role", name: "deployer" },
    subjects: [{ kind: "ServiceAccount", name: "deployer", namespace }],
  });
  await world.configure({ ...settings, "application.sync.impersonation.enabled": "true" });
  const destinationServiceAccounts = [{ server: "*", namespace: "*", defaultServiceAccount: "deployer" }];
  await world.project("limited", { destinationServiceAccounts });
  const run = await Scenario.start(world, "limited", [configMap("limited-a"), configMap("limited-b")], {
    ...CASCADING,
    syncPolicy: {},
    spec: { project: "limited" },
  });
  expect((await run.sync()).phase).toBe("Succeeded");
  await run.commit([configMap("limited-a")]);
  expect((await run.sync({ prune: true })).message).toMatch(/:deployer.* cannot delete/);
  await world.apps.delete("limited");
  await run.until({ condition: /^DeletionError: .*:deployer.* cannot delete/ });
  await grant("delete");
  await run.appGone();
  expect(await run.find("ConfigMap", "limited-b")).toBeUndefined();
});
