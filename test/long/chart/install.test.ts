import { expect, test } from "vitest";
import { CHART, releaseIn } from "../../support/chart.ts";
import { configMap, deployment, waitFor, worldForTest } from "../../support/index.ts";
import { Commits } from "./commits.ts";
import { LocalPods, serviceAccountToken } from "./pods.ts";
import { RELEASED_TAG } from "./process-launcher.ts";

test("the chart installs under `restricted`, scales to 7 shards, and uninstalls without deleting an Application", async () => {
  const world = await worldForTest();
  const { objects, namespace } = world;
  const run = releaseIn(world);
  const labels = { "pod-security.kubernetes.io/enforce": "restricted" };
  await objects.patch("Namespace", "", namespace, { metadata: { labels } });
  await world.apps.create("kept");
  const secret = async () => (await objects.get("Secret", namespace, "flotilla-credentials")).data;

  await run("install", CHART);
  const generated = await secret();
  await run("upgrade", CHART, "--set", "shard.replicas=7");
  expect(await secret()).toEqual(generated);
  // A Pod exists only if admission let it in.
  const pods = () => objects.list("Pod", namespace);
  await waitFor(
    "7 shards, 2 coordinators, 2 repo-servers, 3 NATS servers and Redis",
    async () => (await pods()).length === 15,
  );

  // Turning an autoscaler on keeps the shards, and Argo CD's own setting brings the rights that it needs.
  const appsRole = `flotilla-shard:${namespace}:applications`;
  expect(await objects.find("ClusterRole", "", appsRole)).toBeUndefined();
  await world.configure({ "application.namespaces": world.unique("team-*") }, "argocd-cmd-params-cm");
  await run("upgrade", CHART, "--set", "shard.autoscaling.mode=hpa");
  expect((await objects.get("StatefulSet", namespace, "flotilla-shard")).spec.replicas).toBe(7);
  expect(await objects.find("ClusterRole", "", appsRole)).toBeDefined();

  await run("uninstall");
  expect(await objects.find("StatefulSet", namespace, "flotilla-shard")).toBeUndefined();
  expect((await world.apps.get("kept")).metadata.deletionTimestamp).toBeUndefined();
  expect(await objects.find("AppProject", namespace, "default")).toBeDefined();
});

test("a rollback keeps an edited default project and the least number of shards", async () => {
  const world = await worldForTest({ clusters: 0 });
  const { objects, namespace } = world;
  const run = releaseIn(world);
  await objects.delete("AppProject", namespace, "default");
  await run("install", CHART, "--set", "shard.autoscaling.mode=hpa");
  // As `kubectl replace` would, this drops the chart's annotations.
  const narrowed = { metadata: { annotations: null }, spec: { sourceRepos: ["https://git.example.com/*"] } };
  const { metadata } = await objects.patch("AppProject", namespace, "default", narrowed);
  await objects.patch("StatefulSet", namespace, "flotilla-shard", { spec: { replicas: 5 } });
  await run("upgrade", CHART, "--reuse-values");
  await run("rollback", "1");

  expect((await objects.get("StatefulSet", namespace, "flotilla-shard")).spec.replicas).toBe(3);
  await run("uninstall");
  expect(await objects.get("AppProject", namespace, "default")).toMatchObject({
    metadata: { uid: metadata.uid },
    spec: narrowed.spec,
  });
});

test("beside Argo CD, the release is admitted to its Redis only where a policy already guards that", async () => {
  const world = await worldForTest({ clusters: 0 });
  const { objects, namespace } = world;
  const upgrade = () =>
    releaseIn(world)("upgrade", CHART, "--install", "--values", `${CHART}/values-beside-argocd.yaml`);
  const matchLabels = { "app.kubernetes.io/name": "argocd-redis", "app.kubernetes.io/instance": "argo" };
  const onRedis = async () =>
    (await objects.list("NetworkPolicy", namespace)).filter(
      ({ spec }) => spec.podSelector.matchLabels["app.kubernetes.io/name"] === "argocd-redis",
    );
  await upgrade();
  expect(await onRedis()).toEqual([]);

  const spec = { podSelector: { matchLabels }, policyTypes: ["Ingress"] };
  await objects.create(
    { apiVersion: "networking.k8s.io/v1", kind: "NetworkPolicy", metadata: { name: "argo-redis" }, spec },
    namespace,
  );
  await upgrade();
  await upgrade();
  const [, ours, ...more] = await onRedis();
  expect([ours.spec.podSelector, more]).toEqual([{ matchLabels }, []]);
  const { template } = (await objects.get("StatefulSet", namespace, "flotilla-shard")).spec;
  expect(template.metadata.labels).toMatchObject(ours.spec.ingress[0].from[0].podSelector.matchLabels);
});

test("with the chart's own arguments, variables and tokens, the fleet deploys an ApplicationSet's app", async () => {
  const world = await worldForTest();
  const { objects, namespace, cluster } = world;
  await objects.delete("AppProject", namespace, "default");
  const values = [
    "inCluster.enabled=false",
    "shard.memoryBudget=1Gi",
    "shard.listSemaphore=3",
    "shard.listPageSize=100",
    "settings.resourceExclusions[0].kinds[0]=Secret",
  ];
  await releaseIn(world)("install", CHART, "--set", values.join(","));
  const pods = new LocalPods(world);
  const start = async (kind, component, index) =>
    pods.start(await objects.get(kind, namespace, `flotilla-${component}`), index);
  const firstNats = await start("StatefulSet", "nats", 0);
  for (const index of [1, 2]) await start("StatefulSet", "nats", index);
  await start("Deployment", "redis");
  const coordinator = await start("Deployment", "coordinator");
  const services = [
    coordinator,
    await start("StatefulSet", "shard"),
    await start("Deployment", "repo-server"),
  ];

  const excluded = { apiVersion: "v1", kind: "Secret", metadata: { name: "excluded" } };
  await world.repo.commit({ "web/all.yaml": [deployment("web"), configMap("web", { a: "1" }), excluded] });
  const template = { metadata: { name: "{{name}}" }, spec: world.apps.manifest("web").spec };
  const spec = { generators: [{ list: { elements: [{ name: "web" }] } }], template };
  await objects.create(
    { apiVersion: "argoproj.io/v1alpha1", kind: "ApplicationSet", metadata: { name: "set" }, spec },
    namespace,
  );
  await world.apps.waitFor("web", {
    sync: "Synced",
    health: "Healthy",
    condition: /^ExcludedResourceWarning/,
  });
  expect(await cluster.objects.find("Secret", cluster.namespace, "excluded")).toBeUndefined();
  expect(await services[1].metric("flotilla_list_permits")).toBe(3);

  // The chart's operator role is enough for the API, and the tree comes through its Redis.
  await objects.create(
    { apiVersion: "v1", kind: "ServiceAccount", metadata: { name: "someone" } },
    namespace,
  );
  const headers = { authorization: `Bearer ${await serviceAccountToken(world, "someone")}` };
  await objects.create(
    {
      apiVersion: "rbac.authorization.k8s.io/v1",
      kind: "RoleBinding",
      metadata: { name: "someone" },
      roleRef: { apiGroup: "rbac.authorization.k8s.io", kind: "Role", name: "flotilla-operator" },
      subjects: [{ kind: "ServiceAccount", name: "someone", namespace }],
    },
    namespace,
  );
  const treePath = `/api/v1/apps/${namespace}/web/tree`;
  expect((await coordinator.fetch(treePath)).status).toBe(401);
  await waitFor("a Pod in the tree", async () =>
    (await coordinator.json(treePath, { headers })).items.some(({ kind }) => kind === "Pod"),
  );
  const { can } = await coordinator.json("/api/v1/session", { headers });
  expect(can).toEqual({ viewFleet: true, manageFleet: true, viewApps: true, manageApps: true });

  // These cross the bus from the coordinator to a shard.
  const why = await coordinator.json(`/api/v1/apps/${namespace}/web/why`, { headers });
  expect(why.queue).toBeDefined();

  // Every probe passes, also on a NATS server that has come back empty, as in a rolling update.
  expect(pods.httpProbes).toHaveLength(18);
  await firstNats.stop();
  await start("StatefulSet", "nats", 0);
  for (const url of pods.httpProbes) await waitFor(`the probe ${url}`, async () => (await fetch(url)).ok);
  for (const service of services) expect(service.logs()).not.toMatch(/forbidden|lacks the permission/i);
});

test("the trial profile deploys with the last release's image, and with a Secret of its keys that came from files", async () => {
  const world = await worldForTest();
  const { objects, namespace } = world;
  const secret = (name, stringData) =>
    objects.create({ apiVersion: "v1", kind: "Secret", metadata: { name }, stringData }, namespace);
  await secret("mine", {
    "nats-token": "token",
    "redis-password": "redis",
    "render-cache-key": `${"k/+=".repeat(11)}\n`,
  });
  await secret("passwords", { coordinator: "a", shard: "b\n", "repo-server": "c" });
  const values = `credentials.existingSecret=mine,image.tag=${RELEASED_TAG}`;
  const install = (...more) =>
    releaseIn(world)("install", CHART, "--values", `${CHART}/values-trial.yaml`, "--set", values, ...more);
  await expect(install("--set", "credentials.existingNatsSecret=passwords")).rejects.toThrow(
    /key shard of the Secret passwords/,
  );
  await install();
  const pods = new LocalPods(world);
  for (const kind of ["StatefulSet", "Deployment"])
    await Promise.all((await objects.list(kind, namespace)).map((workload) => pods.start(workload)));
  const commits = new Commits(world);
  await commits.createApps();
  await commits.land();
  await world.apps.waitFor("cluster-1");
});
