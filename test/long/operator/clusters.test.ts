import { parseYaml, parseYamlDocuments } from "@flotilla/yaml";
import { expect, test } from "vitest";
import { ApplicationSets } from "../../support/application-sets.ts";
import {
  closeAfterTest,
  namespaceManifest,
  Objects,
  runFlotilla,
  secretManifest,
  startControlPlane,
  worldForTest,
} from "../../support/index.ts";

const CONTEXT = "flotilla-sandbox";
const KINDS = ["ServiceAccount", "Secret", "Role", "RoleBinding"];

/** A hub, and a namespace that stands for a cluster: it holds the account, and is all that the account may manage. */
async function setUp() {
  const world = await worldForTest({ clusters: 0 });
  const target = world.unique("target");
  await world.objects.create(namespaceManifest(target));
  const { url: server } = await world.tcpProxy(world.plane.server);
  const flotilla = (line, options?, on = world) => on.flotilla.cli(line.split(" "), options);
  const ok = async (line, options?, on?) => {
    const { code, stdout, stderr } = await flotilla(line, options, on);
    expect(code, `${line}\n${stdout}${stderr}`).toBe(0);
    return stdout;
  };
  const inCluster = async (namespace = target) => {
    const lists = await Promise.all(KINDS.map((kind) => world.objects.list(kind, namespace)));
    return lists.flatMap((items, index) =>
      items.flatMap(({ metadata }) => (metadata.name === "default" ? [] : [KINDS[index]])),
    );
  };
  const add = `cluster add ${CONTEXT} --name edge --cluster-server ${server} --cluster-namespace ${target} --system-namespace ${target} --yes`;
  const secrets = () => world.objects.list("Secret", world.namespace);
  return { world, target, server, flotilla, ok, inCluster, add, secrets };
}

const refusal = (code, text) => ({ code, stderr: expect.stringContaining(text) });

test.each(["current", "released"])(
  "rm removes all that the %s add made, in namespaces that are no longer registered too",
  async (build) => {
    const { world, target, ok, flotilla, inCluster, add, secrets } = await setUp();
    const earlier = world.unique("earlier");
    await world.objects.create(namespaceManifest(earlier));
    await ok(`${add} --cluster-namespace ${earlier}`, { build });
    await ok(`${add} --upsert`);
    expect(await inCluster()).toEqual(KINDS);
    expect(await ok("cluster rm edge --dry-run")).toContain(
      `delete ServiceAccount ${target}/flotilla-manager`,
    );
    expect(await flotilla("cluster rm edge")).toMatchObject(refusal(2, "--yes"));
    expect(await inCluster(earlier)).toEqual(["Role", "RoleBinding"]);
    await ok("cluster rm edge --yes");
    expect([await inCluster(), await inCluster(earlier), await secrets()]).toEqual([[], [], []]);
  },
);

test.each([
  ["own", "--service-account own --yes"],
  ["flotilla-manager", "--yes"],
])("an account called %s that was there before stays, without its token", async (name, flags) => {
  const { world, target, ok, inCluster, add } = await setUp();
  await world.objects.create({ apiVersion: "v1", kind: "ServiceAccount", metadata: { name } }, target);
  await ok(`${add} ${flags}`);
  expect(await ok("cluster rm edge --yes")).toContain(
    `keep ServiceAccount ${target}/${name}, because cluster add did not make it`,
  );
  expect(await inCluster()).toEqual(["ServiceAccount"]);
});

test.each(["current", "released"])(
  "an account that a %s registration on another hub shares goes with the last of them",
  async (build) => {
    const { ok, inCluster, add } = await setUp();
    const other = await worldForTest({ clusters: 0 });
    await ok(add, { build }, other);
    await ok(add);
    expect(await ok("cluster rm edge --yes")).toContain("which is also used by");
    expect(await inCluster()).toEqual(KINDS);
    await ok(`cluster rm edge --yes --cluster-context ${CONTEXT}`, {}, other);
    expect(await inCluster()).toEqual([]);
  },
);

test("rm changes nothing when its context leads to another cluster, or to none", async () => {
  const { world, target, ok, flotilla, inCluster, add, secrets } = await setUp();
  const stranger = closeAfterTest(await startControlPlane());
  await stranger.objects.create(namespaceManifest(target));
  await stranger.objects.create(
    { apiVersion: "v1", kind: "ServiceAccount", metadata: { name: "flotilla-manager" } },
    target,
  );
  await ok(add);
  const remove = `cluster rm edge --yes --cluster-kubeconfig ${stranger.kubeconfig}`;
  expect(await flotilla(remove)).toMatchObject(refusal(4, "does not have the account"));
  await stranger.apiServer.kill();
  expect(await flotilla(remove)).toMatchObject(refusal(4, "--keep-account"));
  expect(await secrets()).toHaveLength(1);
  expect(await ok(`${remove} --keep-account`)).toContain("stays valid");
  expect([await inCluster(), await world.objects.list("Secret", world.namespace)]).toEqual([KINDS, []]);
});

test("rm is refused for an app in any served namespace, whether it gives the name or the URL", async () => {
  const { world, target, server, ok, flotilla, add } = await setUp();
  await ok(add);
  await world.configure({ "application.namespaces": target }, "argocd-cmd-params-cm");
  const source = `--repo ${world.repo.url} --path . --no-validate`;
  await ok(`app create by-name ${source} --dest-name edge`);
  await ok(`app create ${target}/by-url ${source} --dest-server ${server}/`);
  expect(await flotilla(`cluster rm ${server} --yes`)).toMatchObject(refusal(1, `2 apps: `));
  expect(await ok("cluster get edge")).toContain(`${target}/by-url`);
});

test("a cluster that add did not register, or whose Secret is malformed, is only unregistered", async () => {
  const { world, ok, flotilla, secrets } = await setUp();
  await world.addCluster("by-hand");
  await world.objects.create(secretManifest("cluster", { name: "broken" }, { config: "{" }), world.namespace);
  expect(await ok("cluster get by-hand -o json")).not.toContain(world.plane.token);
  expect(await flotilla("cluster rm by-hnd --yes")).toMatchObject(refusal(4, 'did you mean "by-hand"'));
  expect(await flotilla("cluster rm in-cluster --yes")).toMatchObject(refusal(1, "cluster.inClusterEnabled"));
  for (const name of ["by-hand", "broken"])
    expect(await ok(`cluster rm ${name} --yes`)).toContain("change nothing");
  expect(await secrets()).toEqual([]);
});

test("an add that is refused, or only tried, leaves nothing behind", async () => {
  const { world, target, ok, flotilla, inCluster, add, secrets } = await setUp();
  expect(await flotilla(`${add} --cluster-namespace ${world.unique("absent")}`)).toMatchObject(
    refusal(4, "not found"),
  );
  expect(await ok(`${add} --dry-run`)).toContain(`create ServiceAccount ${target}/flotilla-manager`);
  expect([await inCluster(), await secrets()]).toEqual([[], []]);
  const role = {
    apiVersion: "rbac.authorization.k8s.io/v1",
    kind: "Role",
    metadata: { name: `flotilla-manager-${target}` },
  };
  await world.objects.create(role, target);
  expect(await flotilla(add)).toMatchObject(refusal(1, "cluster add did not make it"));
  expect([await inCluster(), await secrets()]).toEqual([["Role"], []]);
});

test("the printed objects, once applied, make a registration that works and that rm removes", async () => {
  const { world, target, ok, flotilla, inCluster, add, secrets } = await setUp();
  expect(await flotilla(`${add} -o yaml`)).toMatchObject(refusal(0, "has no token"));
  const account = parseYamlDocuments(await ok(`${add} --print-account`));
  expect([await inCluster(), await secrets()]).toEqual([[], []]);
  for (const object of account) await world.objects.create(object);
  await expect.poll(async () => (await flotilla(`${add} -o yaml`)).stderr, { timeout: 60_000 }).toBe("");
  const secret = parseYaml(await ok(`${add} -o yaml`));
  const { bearerToken: token } = JSON.parse(secret.stringData.config);
  expect(
    await closeAfterTest(new Objects({ ...world.plane, token })).client.list(
      await world.objects.typeOf("Role"),
      { namespace: target },
    ),
  ).toMatchObject({ items: [{}] });
  await world.objects.create(secret);
  await ok("cluster rm edge --yes");
  expect([await inCluster(), await secrets()]).toEqual([[], []]);
});

test("a second hub is printed the token only once it holds it, and the first stays a holder", async () => {
  const { ok, flotilla, add } = await setUp();
  const other = await worldForTest({ clusters: 0 });
  await ok(add, {}, other);
  expect(await flotilla(`${add} -o yaml`)).toMatchObject(refusal(0, "has no token"));
  expect((await ok(`${add} --print-account`)).match(/flotilla\/held-by-/g)).toHaveLength(2);
});

test("two adds at once leave a whole account", async () => {
  const { ok, flotilla, inCluster, add } = await setUp();
  const results = await Promise.all([flotilla(add), flotilla(add)]);
  expect(results.some(({ code }) => code === 0)).toBe(true);
  expect(await inCluster()).toEqual(KINDS);
  await ok("cluster rm edge --yes");
});

test("labels select clusters, and a change that would take one from a set is asked about", async () => {
  const { world, ok, flotilla } = await setUp();
  const sets = new ApplicationSets(world);
  const names = ["a", "b", "c", "d", "e"];
  for (const name of names) await sets.register(name, { env: "prod" });
  await sets.apply("addons", [{ clusters: { selector: { matchLabels: { env: "prod" } } } }], {
    appSpec: { destination: { name: "{{.name}}", namespace: "addons" } },
  });
  await world.flotilla.start("coordinator");
  await sets.waitForApps("addons", 5);

  await ok("cluster set a --label zone=eu");
  expect(await ok("cluster list -l env=prod,zone -o name")).toBe("a\n");
  expect(await flotilla("cluster set a --label env=dev")).toMatchObject(
    refusal(2, "1 app (addons-a) may then be deleted"),
  );
  expect(await flotilla("cluster set in-cluster --label env=prod --dry-run")).toMatchObject(
    refusal(0, "start to select in-cluster: addons"),
  );
  expect(await ok("cluster list -l env=prod -o name")).toBe(`${names.join("\n")}\n`);
  expect(await ok("appset list")).toMatch(/^addons +Healthy +5 +0 +0 +clusters$/m);
  await ok("cluster set a --remove-label env --yes");
  await sets.waitForApps("addons", 4);

  await sets.apply("addons", [{ list: { elements: [] } }]);
  await sets.waitForCondition("addons", "DeletionsHeld");
  expect(await ok("appset list")).toMatch(/^addons +Suspended +4 .* needs approval$/m);
  expect(await ok("appset get addons")).toMatch(
    /^DeletionsHeld +True[\s\S]*^addons-b .* held$[\s\S]*flotilla appset approve addons\n$/m,
  );
  expect(await flotilla("appset get adons")).toMatchObject(refusal(4, 'did you mean "addons"'));
  const completions = (...words) =>
    runFlotilla(["__complete", "--", "--kubeconfig", world.kubeconfig, "-n", world.namespace, ...words]);
  expect((await completions("appset", "get", "")).stdout).toBe("addons\n");
  expect((await completions("app", "create", "x", "--dest-name", "i")).stdout).toBe("in-cluster\n");
  expect((await completions("cluster", "add", "")).stdout).toBe(`${CONTEXT}\n`);
});
