import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { ArgoAnnotation } from "@flotilla/proto";
import { afterAll, expect, test } from "vitest";
import { onApplications, tokenWith } from "../../support/api-clients.ts";
import { ApplicationSets } from "../../support/application-sets.ts";
import { launchBrowser } from "../../support/browser.ts";
import {
  clusterFields,
  configMap,
  deployment,
  job,
  secretManifest,
  startHub,
  waitFor,
  worldForFile,
} from "../../support/index.ts";
import { shoot } from "../../support/pages.ts";
import { CRASH_LOOP, FAILED_PULL, OUT_OF_MEMORY, RUNNING } from "../../support/pod-statuses.ts";
import { Views } from "./views.ts";

// The apps deploy to an API server of their own, so nothing can be read from the hub by mistake.
const [browser, remote] = await Promise.all([launchBrowser(), startHub({ workloads: true, crds: [] })]);
afterAll(() => Promise.all([browser.close(), remote.close()]));
const world = await worldForFile({ clusters: 0 });
const prod = await world.addCluster("prod", { plane: remote.access });
const edge = await world.addCluster("edge", { plane: remote.access });
await world.repo.commit({ "README.md": "apps" });
const { coordinator } = await world.flotilla.startFleet();
const views = new Views(world, coordinator, browser);
const { apps, repo } = world;

async function deploy(name, objects, options = {}) {
  await repo.commit({ [`${name}/all.yaml`]: objects });
  await apps.create(name, options);
}

test("a halted RollingSync names its step and the failed app, and warns of an app in no step", async () => {
  const sets = new ApplicationSets(world);
  const envs = ["dev", "staging", "prod", "qa"];
  const release = (simulate, version) =>
    repo.commit(
      Object.fromEntries(envs.map((env) => [`shop/${env}/all.yaml`, job(`${env}-${version}`, { simulate })])),
    );
  const definition = (stepped) => [
    "shop",
    [{ list: { elements: envs.map((name) => ({ name })) } }],
    {
      appMetadata: { labels: { env: "{{.name}}" } },
      appSpec: {
        source: { repoURL: repo.url, targetRevision: "main", path: "shop/{{.name}}" },
        destination: { name: "prod", namespace: prod.namespace },
        syncPolicy: { automated: { prune: true } },
      },
      spec: {
        strategy: {
          type: "RollingSync",
          rollingSync: {
            steps: stepped.map((env) => ({
              matchExpressions: [{ key: "env", operator: "In", values: [env] }],
            })),
          },
        },
      },
    },
  ];
  const refreshAll = () => Promise.all(envs.map((env) => apps.refresh(`shop-${env}`)));
  const warning = /no step of the RollingSync selects shop-qa/;
  await release(undefined, 1);
  const file = join(world.folder, "set.yaml");
  await writeFile(file, JSON.stringify(sets.manifest(...definition(envs.slice(0, 3)))));
  expect(await views.ok(["appset", "preview", file])).toMatch(warning);
  await sets.apply(...definition(envs.slice(0, 3)));
  await sets.waitForCondition("shop", "ApplicationsInNoStep", warning);
  await waitFor("the first rollout", async () => (await views.row("shop-prod"))?.health === "Healthy");
  const unselected = await views.expectCause(
    "shop-qa",
    /no step of the RollingSync of ApplicationSet shop/,
    "rollout",
  );
  await sets.apply(...definition(envs));
  await views.expectClear("shop-qa", unselected);

  await release("fail", 2);
  await refreshAll();
  const halted = /step 3 of ApplicationSet shop. Rolling out step 1, which is halted: shop-dev is Degraded/;
  const page = await views.expectCause("shop-prod", halted);
  expect(await views.ok("why shop-prod")).not.toContain("flotilla app sync");
  expect(await views.ok("app get shop-prod")).toMatch(/^Set: +shop$/m);
  expect(await views.ok("app list")).toMatch(/ SET .*\n(.*\n)*shop-prod .* shop /);
  expect(await views.cli("app sync shop-prod")).toMatchObject({
    code: 2,
    text: expect.stringMatching(halted),
  });
  await page.getByRole("button", { name: "Sync", exact: true }).click();
  await page.getByRole("dialog").getByText(halted).waitFor();
  await page.keyboard.press("Escape");
  expect(await prod.objects.find("Job", prod.namespace, "prod-2")).toBeUndefined();
  await views.ok("app sync shop-staging --yes --prune");
  expect(await prod.objects.find("Job", prod.namespace, "staging-2")).toBeDefined();

  await release(undefined, 3);
  await refreshAll();
  await views.expectClear("shop-prod", page);
  expect(await prod.objects.find("Job", prod.namespace, "prod-2")).toBeUndefined();
});

test("a cluster's wrong token is named everywhere, whether it was ever right or not", async () => {
  const setToken = (name, server, token) =>
    world.objects.patch("Secret", world.namespace, name, {
      stringData: clusterFields(name, { ...remote.access, server, token }),
    });
  const { url } = await world.tcpProxy(remote.access.server);
  const fresh = await world.addCluster("fresh", {
    plane: remote.access,
    via: { ...remote.access, server: url, token: "wrong" },
  });
  await deploy("never", [configMap("never")], { cluster: fresh });
  await deploy("once", [configMap("once")], { cluster: edge });
  await apps.waitFor("once");
  await setToken("edge", edge.server, "wrong");
  for (const [name, cluster] of [
    ["never", fresh],
    ["once", edge],
  ]) {
    const page = await views.expectCause(
      name,
      new RegExp(`cluster ${cluster.name}: .*Unauthorized`),
      "cluster-unreachable",
    );
    expect(await views.ok(`why ${name}`)).not.toContain("its health is");
    expect(await views.ok("fleet status", views.withServer)).toMatch(
      new RegExp(`^${cluster.name} .*Unauthorized`, "m"),
    );
    await setToken(cluster.name, cluster.server, remote.access.token);
    await views.expectClear(name, page);
  }
});

test("an app of a cluster with skip-reconcile is shown as paused, and syncing and waiting say so at once", async () => {
  const annotate = (value) =>
    world.objects.patch("Secret", world.namespace, "edge", {
      metadata: { annotations: { [ArgoAnnotation.skipReconcile]: value } },
    });
  await deploy("skipped", [configMap("skipped", { v: "1" })], { cluster: edge });
  await apps.waitFor("skipped");
  await annotate("true");
  await repo.commit({ "skipped/all.yaml": configMap("skipped", { v: "2" }) });
  const cause = /cluster edge is paused by skip-reconcile/;
  const page = await views.expectCause("skipped", cause);
  await apps.waitFor("skipped", { condition: cause });
  const token = await tokenWith(world, "pipeline", [onApplications("get", "list", "patch")]);
  for (const KUBECONFIG of [world.kubeconfig, await world.kubeconfigFor({ token })]) {
    for (const command of ["sync", "wait", "refresh"]) {
      const result = await views.cli(`app ${command} skipped`, { KUBECONFIG });
      expect(result).toMatchObject({ code: 1, stderr: expect.stringMatching(cause) });
    }
    expect(await views.ok("app list", { KUBECONFIG })).toMatch(/^skipped .* paused /m);
  }
  const request = { method: "POST", headers: { "content-type": "application/json" }, body: "{}" };
  const refused = await coordinator.fetch(`/api/v1/apps/${world.namespace}/skipped/sync`, request);
  expect([refused.status, (await refused.json()).error.message]).toEqual([409, expect.stringMatching(cause)]);
  expect((await apps.get("skipped")).operation).toBeUndefined();
  await annotate(null);
  await views.ok("app sync skipped");
  await views.expectClear("skipped", page);
});

test.each([
  ["crashing", CRASH_LOOP, /container main keeps crashing \(CrashLoopBackOff\), with exit code 1/],
  ["hungry", OUT_OF_MEMORY, /container main runs out of memory \(OOMKilled\)/],
  ["imageless", FAILED_PULL, /cannot pull its image example.com\/app:1 \(ImagePullBackOff\)/],
])(
  "the Pod of %s makes it need attention, and its reason and Events are two clicks from the list",
  async (name, statuses, reason) => {
    const { objects, namespace } = prod;
    await deploy(name, [configMap(`a-${name}`), deployment(name, { simulate: "ignore" })]);
    const { metadata } = await waitFor(
      "a Pod",
      async () => (await objects.list("Pod", namespace, `app=${name}`))[0],
    );
    const report = (status) =>
      objects.patch("Pod", namespace, metadata.name, { status }, { subresource: "status" });
    await report(RUNNING);
    await apps.waitFor(name);
    await report(statuses[0]);
    const involvedObject = { kind: "Pod", namespace, name: metadata.name, uid: metadata.uid };
    const event = {
      type: "Warning",
      reason: "BackOff",
      message: "Back-off <b>again</b>",
      count: 9,
      involvedObject,
    };
    await objects.create({ apiVersion: "v1", kind: "Event", metadata: { name, namespace }, ...event });

    const page = await views.expectCause(
      name,
      new RegExp(`Pod ${namespace}/${metadata.name} .*${reason.source}`),
      "degraded",
    );
    await apps.waitFor(name, { sync: "Synced", health: "Progressing" });
    await page.getByRole("button", { name: metadata.name, exact: true }).click();
    const panel = page.getByRole("region", { name: `Pod ${metadata.name}` });
    await panel.getByText(reason).waitFor();
    await panel.getByRole("listitem").filter({ hasText: "BackOff Back-off <b>again</b> 9 times" }).waitFor();
    const rows = page.getByRole("table", { name: "Resource tree" }).getByRole("row");
    expect(await rows.nth(1).innerText()).toMatch(/^Deployment/);
    await shoot(page, name);
    expect(await views.ok(`app tree ${name}`, views.withServer)).toMatch(reason);
    const foreign = await coordinator.fetch(`/api/v1/apps/${world.namespace}/${name}/events?uid=0000`);
    expect(foreign.status).toBe(404);

    await report(RUNNING);
    await views.expectClear(name, page);
  },
);

test("a failed PostSync hook makes a Synced and Healthy app need attention", async () => {
  const hook = (simulate) => job("smoke", { simulate, annotations: { [ArgoAnnotation.hook]: "PostSync" } });
  await deploy("hooked", [configMap("hooked"), hook("fail")], {
    syncPolicy: { automated: {}, retry: { limit: 0 } },
  });
  const page = await views.expectCause(
    "hooked",
    /the last sync failed: .*backoff limit \(PostSync hook Job smoke\)/,
    "sync-failed",
  );
  await apps.waitFor("hooked", { sync: "Synced", health: "Healthy" });
  await repo.commit({ "hooked/all.yaml": [configMap("hooked"), hook(undefined)] });
  await views.ok("app sync hooked");
  await views.expectClear("hooked", page);
});

test("a warning names each file that was passed over, also from a cached render", async () => {
  const text = (name) => `apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: ${name}\n`;
  await repo.commit({ "typos/a.yaml": text("a").replace("kind", "Kind"), "typos/app.YAML": text("b") });
  await apps.create("typos");
  const page = await views.expectCause(
    "typos",
    /typos\/a.yaml was passed over, because it has "Kind"/,
    "files-skipped",
  );
  await page.getByText("typos/app.YAML was passed over").waitFor();
  await apps.create("twin", { source: { path: "typos" }, syncPolicy: {} });
  await apps.waitFor("twin", { condition: /SkippedFileWarning: typos\/app.YAML/ });
  await apps.delete("twin");
  await repo.commit({ "typos/a.yaml": text("a"), "typos/app.YAML": null, "typos/app.yaml": text("b") });
  await apps.refresh("typos");
  await views.expectClear("typos", page);
});

test.each(["repository", "repo-creds"])("a wrong password names the %s Secret that held it", async (type) => {
  const name = `by-${type}`;
  const guarded = await world.git.createRepository(name, { username: "deploy", password: "right" });
  await guarded.commit({ [`${name}/all.yaml`]: configMap(name) });
  const store = (password) =>
    world.objects.apply(
      secretManifest(
        type,
        { name: `${name}-login`, namespace: world.namespace },
        { url: guarded.url, username: "deploy", password },
      ),
    );
  await store("mistyped");
  await apps.create(name, { source: { repoURL: guarded.url } });
  const page = await views.expectCause(name, new RegExp(`using Secret ${name}-login`), "error");
  const sets = new ApplicationSets(world);
  await sets.apply(name, [
    { git: { repoURL: guarded.url, revision: "main", directories: [{ path: "none" }] } },
  ]);
  await sets.waitForCondition(name, "ErrorOccurred", new RegExp(`using Secret ${name}-login`));
  await store("right");
  await views.expectClear(name, page);
});

test("lists filter by state and by either spelling of a cluster, and the tree marks what a prune would delete", async () => {
  const protect = { [ArgoAnnotation.syncOptions]: "Prune=false" };
  const destination = { name: "edge", namespace: edge.namespace };
  const manual = { syncPolicy: {}, metadata: { labels: { filtered: "yes" } } };
  await deploy("by-name", [configMap("stays"), configMap("goes"), configMap("guarded", {}, protect)], {
    ...manual,
    spec: { destination },
  });
  await deploy("by-url", [configMap("by-url")], { ...manual, cluster: edge });
  await deploy("elsewhere", [configMap("elsewhere")], manual);
  await views.ok("app sync by-name elsewhere");
  await repo.commit({ "by-name/all.yaml": configMap("stays") });
  await Promise.all(["by-name", "by-url"].map((name) => apps.refresh(name)));
  const names = (flags) => views.names(`-l filtered ${flags}`);
  for (const cluster of ["edge", edge.server, `${edge.server}/`])
    expect(await names(`--cluster ${cluster}`)).toEqual(["by-name", "by-url"]);
  expect(await names("--sync outofsync --health Healthy")).toEqual(["by-name"]);
  expect(await names("--health Missing,Degraded")).toEqual(["by-url"]);
  expect(await names("--attention")).toEqual([]);
  expect(await views.cli("app list --health Sick")).toMatchObject({ code: 2 });

  const page = await views.open("/apps?search=by-&cluster=edge");
  await page.getByRole("option", { name: "OutOfSync (2)" }).waitFor({ state: "attached" });
  await page.getByRole("link", { name: "by-name" }).click();
  await page.getByRole("row", { name: /goes To be pruned/ }).waitFor();
  await page.getByRole("row", { name: /guarded Kept/ }).waitFor();
  await page.getByLabel("Filter resources").fill("stays");
  await page.getByRole("row", { name: /goes/ }).waitFor({ state: "detached" });
  await page.getByRole("row", { name: /stays/ }).waitFor();
});
