import { describe, expect, it } from "vitest";
import { configMap, namespaceManifest, service, waitFor, worldForFile } from "../../support/index.ts";
import { CASCADING, Scenario } from "../../support/scenario.ts";

const world = await worldForFile({
  clusters: 2,
  settings: { "application.sync.impersonation.enabled": "true" },
});
const tenant = world.unique("tenant");
await world.objects.create(namespaceManifest(tenant));
await world.configure({ "application.namespaces": tenant }, "argocd-cmd-params-cm");

for (const { namespace } of world.clusters) {
  const rbac = { apiVersion: "rbac.authorization.k8s.io/v1", metadata: { name: "deployer", namespace } };
  await world.objects.create({
    ...rbac,
    kind: "Role",
    rules: [{ apiGroups: [""], resources: ["configmaps"], verbs: ["*"] }],
  });
  await world.objects.create({
    ...rbac,
    kind: "RoleBinding",
    roleRef: { apiGroup: "rbac.authorization.k8s.io", kind: "Role", name: "deployer" },
    subjects: [{ kind: "ServiceAccount", name: "deployer", namespace }],
  });
}
await world.flotilla.startFleet();

const destinationServiceAccounts = [{ server: "*", namespace: "*", defaultServiceAccount: "deployer" }];
const project = (name, spec) => world.project(name, { destinationServiceAccounts, ...spec });

async function inProject(name, spec, manifests = [configMap(name)], options = {}) {
  if (spec) await project(name, spec);
  return Scenario.start(world, name, manifests, { ...options, spec: { project: name } });
}

describe.concurrent("a project", () => {
  it.each([
    ["missing", undefined, /does not exist/],
    ["source", { sourceRepos: ["https://git.example.com/*"] }, /repository .* is not permitted/],
    [
      "destination",
      { destinations: [{ server: "*", namespace: "elsewhere" }] },
      /destination .* is not permitted/,
    ],
  ])("blocks an app until it is mended: %s", async (name, spec, reason) => {
    const run = await inProject(name, spec);
    await run.until({ sync: "Unknown", health: "Unknown", condition: reason });
    expect(await run.sync()).toMatchObject({ phase: "Error", message: expect.stringMatching(reason) });
    expect(await run.find("ConfigMap", name)).toBeUndefined();
    await project(name, {});
    expect((await run.deployed()).status.conditions).toBeUndefined();
  });

  it("applies to the source that an operation brings", async () => {
    await world.repo.commit({ "smuggled/all.yaml": configMap("smuggled") });
    const run = await inProject("override", { sourceRepos: ["*", `!${world.repo.url}`] }, undefined, {
      syncPolicy: {},
    });
    const operation = await run.sync({ source: { repoURL: world.repo.url, path: "smuggled" } });
    expect(operation).toMatchObject({ phase: "Error", message: expect.stringContaining("is not permitted") });
    expect(await run.find("ConfigMap", "smuggled")).toBeUndefined();
  });

  it("stops the whole sync for one denied kind", async () => {
    const spec = { namespaceResourceBlacklist: [{ group: "", kind: "Service" }] };
    const run = await inProject("kinds", spec, [configMap("kinds"), service("kinds")], { syncPolicy: {} });
    expect((await run.sync()).message).toContain("resource :Service is not permitted in project kinds");
    expect(await run.find("ConfigMap", "kinds")).toBeUndefined();
  });

  it("keeps what it denies from being pruned or deleted", async () => {
    const run = await inProject("denied", {}, [configMap("denied")], CASCADING);
    await run.deployed();
    await project("denied", { namespaceResourceBlacklist: [{ group: "", kind: "ConfigMap" }] });
    await run.until((app) => app.status.resources[0].status === "Unknown");
    await run.commit([]);
    await run.sync({ prune: true });
    await world.apps.delete("denied");
    await run.appGone();
    expect(await run.find("ConfigMap", "denied")).toBeDefined();
  });

  it("holds syncs outside its windows", async () => {
    const window = { kind: "deny", schedule: "* * * * *", duration: "1h", applications: ["*"] };
    const run = await inProject("window", { syncWindows: [window] });
    expect((await run.until({ sync: "OutOfSync" })).operation).toBeUndefined();
    await world.apps.requestSync("window");
    await run.waiting(/sync window/);
    expect(await run.find("ConfigMap", "window")).toBeUndefined();
    await project("window", { syncWindows: [{ ...window, manualSync: true }] });
    await run.deployed();
  });

  it("refuses unsigned commits", async () => {
    const run = await inProject("signed", { signatureKeys: [{ keyID: "4AEE18F83AFDEB23" }] });
    await run.until({ sync: "Unknown", condition: /^ComparisonError: .*(sign|key)/ });
    expect((await run.sync({ manifests: [JSON.stringify(configMap("signed"))] })).phase).toBe("Error");
    expect(await run.find("ConfigMap", "signed")).toBeUndefined();
  });

  it("syncs as its service account, and not at all without one", async () => {
    const run = await inProject("account", {}, [service("account")], { syncPolicy: {} });
    expect((await run.sync()).message).toMatch(/system:serviceaccount:.*:deployer.* cannot create/);
    const none = await inProject("no-account", { destinationServiceAccounts: [] }, undefined, {
      syncPolicy: {},
    });
    expect(await none.sync()).toMatchObject({
      phase: "Error",
      message: expect.stringContaining("cannot impersonate"),
    });
  });

  it("warns of orphans", async () => {
    const cluster = world.clusters[1];
    const run = await inProject(
      "orphans",
      { orphanedResources: { warn: true, ignore: [{ group: "rbac.*" }] } },
      undefined,
      { cluster },
    );
    await run.deployed();
    await world.objects.create(configMap("stray"), cluster.namespace);
    await run.until({ condition: /^OrphanedResourceWarning: Application has 1 / });
    expect((await world.tree("orphans")).orphanedNodes).toMatchObject([{ name: "stray" }]);
  });

  it("decides which other namespaces may hold its apps", async () => {
    await project("tenants", {});
    await world.repo.commit({ "guest/all.yaml": configMap("guest") });
    await world.objects.create(
      world.apps.manifest("guest", { metadata: { namespace: tenant }, spec: { project: "tenants" } }),
    );
    await waitFor(
      "a refusal",
      async () =>
        (await world.objects.get("Application", tenant, "guest")).status?.conditions?.[0].type ===
        "InvalidSpecError",
    );
    await project("tenants", { sourceNamespaces: [tenant] });
    const { metadata } = await waitFor("the object", () =>
      world.objects.find("ConfigMap", world.cluster.namespace, "guest"),
    );
    expect(metadata.annotations["argocd.argoproj.io/tracking-id"]).toMatch(`${tenant}_guest:`);
  });
});
