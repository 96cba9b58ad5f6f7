import { readFile } from "node:fs/promises";
import { parseYaml } from "@flotilla/yaml";
import { describe, expect, test } from "vitest";
import { onApplications, requestToken, tokenWith } from "../../support/api-clients.ts";
import { configMap, deployment, ownerOf, runFlotilla, waitFor, worldForFile } from "../../support/index.ts";

const world = await worldForFile();
const { objects, namespace } = world.cluster;
const many = Array.from({ length: 12 }, (_, index) => configMap(`many-${index}`));
const first = await world.repo.commit({
  "web/all.yaml": [deployment("web"), configMap("settings", { colour: "blue" }), configMap("legacy")],
  "left/all.yaml": configMap("left"),
  "right/all.yaml": configMap("right"),
});
const shrinking = await world.git.createRepository("shrinking");
await shrinking.commit({ "many/all.yaml": many });
await world.apps.create("web", { syncPolicy: {} });
await world.apps.create("many", { source: { repoURL: shrinking.url } });
for (const name of ["left", "right"])
  await world.apps.create(name, { syncPolicy: {}, metadata: { labels: { team: "pair" } } });
const { coordinator } = await world.flotilla.startFleet({ shards: 2 });

const env = {
  KUBECONFIG: world.kubeconfig,
  FLOTILLA_NAMESPACE: world.namespace,
  FLOTILLA_SERVER: coordinator.url,
};
const flotilla = (line, more = {}) => runFlotilla(line.split(" "), { env: { ...env, ...more } });
const exists = async (name) => (await objects.find("ConfigMap", namespace, name)) !== undefined;
const colour = async () => (await objects.get("ConfigMap", namespace, "settings")).data.colour;

async function ok(line, more = {}) {
  const { code, stdout, stderr } = await flotilla(line, more);
  expect(code, `${line}\n${stdout}${stderr}`).toBe(0);
  return stdout;
}

describe.concurrent("apps", () => {
  test("one is deployed, changed, rolled back and deleted", async () => {
    await ok("app sync web --dry-run");
    expect(await exists("settings")).toBe(false);
    expect(await ok("app sync web --health")).toMatch(/web: Synced and Healthy\n$/);
    expect(await ok("app tree web")).toMatch(
      /^Deployment\/web .* Synced +Healthy .*\n└─ReplicaSet\/web-.*\n {2}└─Pod\/web-/m,
    );
    expect(await ok("app get web")).toMatch(
      new RegExp(`^Sync: +Synced at ${first.slice(0, 7)}$[^]*^Deployment .* Synced +Healthy`, "m"),
    );
    expect(await ok("why web")).toMatch(/^Shard: +shard-\d, active[\s\S]*Nothing holds it back/m);

    await world.repo.commit({
      "web/all.yaml": [deployment("web"), configMap("settings", { colour: "red" })],
    });
    const diff = await flotilla("app diff web --refresh");
    expect(diff.code).toBe(1);
    expect(diff.stdout).toMatch(
      /legacy \(prune\)[\s\S]*settings \(update\)[\s\S]*\n- {2}colour: blue\n\+ {2}colour: red\n/,
    );
    expect(await ok("why web", { FLOTILLA_SERVER: "" })).toContain("auto-sync is off");
    await ok("app sync web --prune --resource :ConfigMap:settings");
    expect([await colour(), await exists("legacy")]).toEqual(["red", true]);
    expect(await flotilla("app sync web")).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/--prune would delete: ConfigMap .*legacy/),
    });
    await ok("app sync web --prune");
    expect(await ok("app diff web")).toBe("");

    expect(await ok("app history web")).toMatch(new RegExp(`^ID +REVISION .*\n0 +${first.slice(0, 7)} `));
    await ok("app rollback web 0");
    expect([await colour(), await exists("legacy")]).toEqual(["blue", true]);
    await ok("app delete web --yes --wait");
    expect(await exists("settings")).toBe(false);
    await ok("app wait web --delete");
  });

  test("several are synced by a user who may not watch, and deleted without their resources", async () => {
    const token = await tokenWith(world, "pipeline", [onApplications("get", "list", "patch")]);
    const pipeline = { KUBECONFIG: await world.kubeconfigFor({ token }) };
    await ok("app sync -l team=pair", pipeline);
    expect(await flotilla("app delete left --yes", pipeline)).toMatchObject({ code: 4 });
    expect((await world.apps.get("left")).metadata.finalizers).toBeUndefined();
    const apps = JSON.parse(await ok("app wait left right -o json"));
    expect(apps.map(({ status }) => status.history[0].initiatedBy.username.split(":").at(-1))).toEqual([
      "pipeline",
      "pipeline",
    ]);
    expect(await ok("app list -l team=pair")).toMatch(
      /^NAME +SYNC +HEALTH .*\nleft +Synced +Healthy .*\nright +Synced .*\n$/,
    );
    expect(await ok("__complete -- app get ri")).toBe("right\n");
    await ok("app delete -l team=pair --cascade=false --yes --wait");
    expect([await exists("left"), await exists("right")]).toEqual([true, true]);
  });

  test("a large prune is reviewed and approved", async () => {
    await ok("app wait many");
    await shrinking.commit({ "many/all.yaml": many.slice(0, 1) });
    await ok("app refresh many");
    await world.apps.waitFor("many", { condition: /approv/ });
    const review = await ok("app approve many --dry-run");
    expect(review.match(/^ {2}ConfigMap /gm)).toHaveLength(11);
    expect(await flotilla("app approve many --id another")).toMatchObject({ code: 1 });
    expect(await exists("many-5")).toBe(true);
    await ok(`app approve many --id ${/\(id (\w+)\)/.exec(review)[1]}`);
    await ok("app wait many");
    expect([await exists("many-0"), await exists("many-5")]).toEqual([true, false]);
  });
});

test("a shard is drained and taken back", async () => {
  const owner = await ownerOf(coordinator, "cluster-1");
  expect(await flotilla("fleet drain shrad-1")).toMatchObject({
    code: 4,
    stderr: expect.stringContaining("the fleet has shard-1, shard-2"),
  });
  expect(await ok(`fleet drain ${owner}`)).toMatch(/: drained\n$/);
  const next = await ownerOf(coordinator, "cluster-1");
  expect(next).not.toBe(owner);
  expect(await ok("fleet status")).toMatch(
    new RegExp(`^${owner} +drain[^]*cluster-1 +${owner} +${next} +drain`, "m"),
  );
  expect(await ok("cluster list")).toMatch(new RegExp(`^cluster-1 +owned +${next} `, "m"));
  await ok(`fleet undrain ${owner}`);
  await expect
    .poll(() => ok("fleet status"), { timeout: 60_000 })
    .toMatch(new RegExp(`^${owner} +active`, "m"));
});

/** Does the token controller's job, so that the test also runs on a control plane without one. */
async function fillTokenSecret(namespace) {
  const { metadata } = await waitFor(
    "the token's Secret",
    async () => (await objects.list("Secret", namespace))[0],
  );
  const token = await requestToken(
    world,
    namespace,
    metadata.annotations["kubernetes.io/service-account.name"],
  );
  await objects.patch("Secret", namespace, metadata.name, { stringData: { token } });
}

test("a cluster is added with an account of its own, and deployed to", async () => {
  const target = world.unique("added");
  await objects.create({ apiVersion: "v1", kind: "Namespace", metadata: { name: target } });
  const { url: server } = await world.tcpProxy(world.plane.server);
  const context = parseYaml(await readFile(world.kubeconfig, "utf8"))["current-context"];
  const add = `cluster add ${context} --name added --cluster-server ${server} --cluster-namespace ${target} --system-namespace ${target}`;
  expect(await flotilla(add)).toMatchObject({ code: 2, stderr: expect.stringContaining("--yes") });
  await Promise.all([ok(`${add} --yes --label env=test`), fillTokenSecret(target)]);
  expect(await flotilla(`${add} --yes`)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("--upsert"),
  });
  await ok(`${add} --yes --upsert --label zone=b`);

  const listed = await ok("cluster list -o json", { FLOTILLA_SERVER: "" });
  expect(JSON.parse(listed)[0]).toEqual({
    name: "added",
    server,
    namespaces: [target],
    labels: expect.objectContaining({ env: "test", zone: "b" }),
  });
  const [secret] = await world.objects.list("Secret", world.namespace, "env=test");
  expect(atob(secret.data.config)).not.toContain(world.plane.token);

  await world.apps.create("there", { cluster: { server, namespace: target }, source: { path: "left" } });
  await ok("app wait there --timeout 100");
  expect(await objects.find("ConfigMap", target, "left")).toBeDefined();
});
