import { expect, test } from "vitest";
import { onApplications, tokenWith } from "../../support/api-clients.ts";
import { ApplicationSets, listOf } from "../../support/application-sets.ts";
import {
  configMap,
  createKeyring,
  output,
  secretManifest,
  waitFor,
  worldForFile,
} from "../../support/index.ts";
import { commitToBranch, previewOf, runPreview } from "../../support/preview.ts";
import { publishCharts, startWebServer } from "../../support/sources/index.ts";

const world = await worldForFile();
const { namespace } = world;
const { coordinator, repoServer } = await world.flotilla.startFleet();
const sets = new ApplicationSets(world);
const HUB = { server: "https://kubernetes.default.svc", namespace };
const LOGIN = { username: "deploy", password: "the-private-password" };
const PRIVATE_TEXT = "only-for-the-vault-project";

/** Stands for an address that a branch has chosen. */
const elsewhere = world.teardown.own(await startWebServer());
const vault = await world.git.createRepository("vault", LOGIN);
await vault.commit({
  "app/map.yaml": configMap("vault", { text: PRIVATE_TEXT }),
  "app/kustomization.yaml": "resources: [map.yaml]\n",
});
await world.project("vault");
await world.objects.apply(
  secretManifest("repository", { name: "vault", namespace }, { url: vault.url, project: "vault", ...LOGIN }),
);

/** A repository with a login, and a project of the same name that permits only it, unless `spec` says otherwise. */
async function tenant(name, files, spec) {
  const repo = await world.git.createRepository(name, LOGIN);
  await repo.commit(files);
  await world.project(name, { sourceRepos: [repo.url], ...spec });
  await world.objects.apply(secretManifest("repository", { name, namespace }, { url: repo.url, ...LOGIN }));
  const inProject = ({ source, spec: more, ...options } = {}) => ({
    ...options,
    source: { repoURL: repo.url, ...source },
    spec: { project: name, ...more },
  });
  let branches = 0;
  const previewBranch = async (branch) => {
    const result = await previewOf(coordinator, repo.url, branch);
    expect(JSON.stringify(result)).not.toContain(PRIVATE_TEXT);
    return result;
  };
  return {
    repo,
    previewBranch,
    manifest: (app, options) => world.apps.manifest(app, inProject(options)),
    async deploy(app, options) {
      await world.apps.create(app, inProject(options));
      await world.apps.waitFor(app, { sync: "Synced" });
    },
    async preview(changes) {
      await commitToBranch(repo, `branch-${++branches}`, changes);
      return previewBranch(`branch-${branches}`);
    },
  };
}

/** Makes the branch `submodule`, on which the folder's kustomization reads the vault's commit from `url`. */
async function addSubmodule(repo, folder, url) {
  await repo.git("checkout", "--quiet", "-b", "submodule");
  await repo.commit({
    ".gitmodules": `[submodule "inner"]\npath = inner\nurl = ${url}\n`,
    [`${folder}/kustomization.yaml`]: "resources: [../inner/app]\n",
  });
  await repo.git("update-index", "--add", "--cacheinfo", `160000,${await vault.head()},inner`);
  await repo.git("commit", "--quiet", "--message", "Add a submodule");
  await repo.git("checkout", "--quiet", "main");
}

function refused(name, message) {
  return { code: 1, problems: [{ name, message: expect.stringMatching(message) }] };
}

test("a caller sees the names and counts of only the apps that it may read", async () => {
  const files = (v) => ({
    "mine/map.yaml": configMap("mine", { v }),
    "theirs/map.yaml": configMap("theirs", { v }),
  });
  const { repo, deploy } = await tenant("rights", { ...files("1"), "quiet/map.yaml": configMap("quiet") });
  await Promise.all(["mine", "theirs", "quiet"].map((name) => deploy(name)));
  await commitToBranch(repo, "both", files("2"));
  const guarded = await (
    await world.flotilla.start("coordinator", { args: ["--api-auth", "token"] })
  ).ready();
  const as = async (name, rules) => ({ token: await tokenWith(world, name, rules) });
  const everything = { ...onApplications("get"), resources: ["applications", "applicationsets"] };

  const all = await previewOf(guarded, repo.url, "both", await as("viewer", [everything]));
  expect(all).toMatchObject({ apps: [{ name: "mine" }, { name: "theirs" }], unchanged: 1 });
  expect(all.caveat).toBeUndefined();
  const own = await previewOf(
    guarded,
    repo.url,
    "both",
    await as("owner", [{ ...onApplications("get"), resourceNames: ["mine"] }]),
  );
  expect(own).toMatchObject({
    apps: [{ name: "mine" }],
    unchanged: 0,
    followingOthers: 0,
    caveat: expect.any(String),
  });
  expect(JSON.stringify(own)).not.toMatch(/theirs|quiet/);
  expect(await runPreview(guarded, repo.url, "both", await as("nobody", []))).toMatchObject({
    code: 4,
    stdout: "",
    stderr: expect.stringContaining("may not get"),
  });

  // Without the right to list the fleet's apps, a branch tells the caller nothing of its clusters.
  const parent = await tenant("prying", { "prying/map.yaml": configMap("prying") });
  await parent.deploy("prying", { cluster: HUB });
  await commitToBranch(parent.repo, "pry", {
    "prying/set.yaml": sets.manifest("pry-set", [{ clusters: {} }]),
    "prying/app.yaml": parent.manifest("pry-app", { spec: { destination: { name: "cluster-2" } } }),
  });
  const pried = await previewOf(guarded, parent.repo.url, "pry", await as("reader", [everything]));
  expect(pried.problems.map(({ name }) => name)).toEqual(["pry-app", "pry-set"]);
  expect(JSON.stringify(pried)).not.toContain("cluster-1");

  // The brake counts a set's apps with it, which must not tell the size of a set that the caller may not read.
  const holder = await tenant("counting", {
    "counting/map.yaml": configMap("counting"),
    "counting/set.yaml": sets.manifest("dozen", [listOf(..."abcdefghijkl")]),
  });
  await Promise.all([holder.deploy("counting", { cluster: HUB }), sets.waitForApps("dozen", 12)]);
  await commitToBranch(holder.repo, "drop", { "counting/set.yaml": null });
  const holdsFor = async (name, rules) =>
    (await previewOf(guarded, holder.repo.url, "drop", await as(name, rules))).holds;
  expect(await holdsFor("counter", [everything])).toMatchObject([
    { message: expect.stringContaining("13 of 14") },
  ]);
  expect(await holdsFor("setless", [onApplications("get")])).toEqual([]);
  await guarded.stop();
});

test("a child gets no repository, destination or app that its parent's project does not allow", async () => {
  const destinations = [HUB, { server: world.cluster.server, namespace: world.cluster.namespace }];
  const { manifest, deploy, preview } = await tenant(
    "parent",
    { "parent/map.yaml": configMap("parent") },
    { destinations },
  );
  await deploy("parent", { cluster: HUB });
  const ofVault = { source: { repoURL: vault.url, path: "app" }, spec: { project: "vault" } };
  await deploy("vault", ofVault);
  const withChild = (name, options) =>
    preview({ "parent/child.yaml": manifest(name, options), "own/map.yaml": configMap("own") });

  expect(await withChild("thief", ofVault)).toMatchObject(
    refused("thief", /project 'parent', which does not permit the repository/),
  );
  const far = {
    cluster: { ...HUB, namespace: "kube-system" },
    source: { path: "own" },
    spec: { project: "vault" },
  };
  expect(await withChild("far", far)).toMatchObject(refused("far", /does not permit the cluster in-cluster/));
  // Taking over the app would show all its objects as deleted.
  expect(await withChild("vault", { source: { path: "own" } })).toMatchObject(
    refused("vault", /take it over/),
  );
  await sets.apply("foreign", [listOf("one")], {
    appSpec: { ...ofVault.spec, source: ofVault.source },
    spec: { syncPolicy: {} },
  });
  await sets.waitForApps("foreign", 1);
  const emptied = await preview({ "parent/set.yaml": sets.manifest("foreign", [listOf()]) });
  expect(emptied).toMatchObject({ ...refused("foreign", /take it over/), apps: [{ name: "parent" }] });
  const allowed = await withChild("fair", { source: { path: "own" }, spec: { project: "vault" } });
  expect(allowed).toMatchObject({ code: 0, apps: [{ name: "fair", created: 1 }, { name: "parent" }] });
});

test("a child does not get its own project's credentials, even where its parent may name any repository", async () => {
  const { manifest, deploy, preview } = await tenant(
    "open",
    { "open/map.yaml": configMap("open") },
    { sourceRepos: ["*"] },
  );
  await deploy("open", { cluster: HUB });
  const child = manifest("borrower", {
    source: { repoURL: vault.url, path: "app" },
    spec: { project: "vault" },
  });
  expect(await preview({ "open/child.yaml": child })).toMatchObject(
    refused("borrower", /credentials|Username|authentic/i),
  );
});

test("a set sends no token to an address that the branch chose, and gets no project from it", async () => {
  const host = world.teardown.own(await startWebServer());
  host.routes.set("/api/v3/repos/org/web/pulls", "[]");
  await world.objects.apply({
    apiVersion: "v1",
    kind: "Secret",
    metadata: { name: "scm", namespace },
    stringData: { token: "scm-token" },
  });
  const pulls = (api) => ({
    pullRequest: {
      github: { api, owner: "org", repo: "web", tokenRef: { secretName: "scm", key: "token" } },
    },
  });
  const { repo, deploy, preview } = await tenant("sets", {
    "holder/set.yaml": sets.manifest("edited", [pulls(host.url)]),
    "hosts/one.json": { api: host.url },
    "rows/one.json": { name: "one", project: "sets", repo: `${world.git.url}/sets.git` },
    "app/map.yaml": configMap("row"),
  });
  const files = (path) => ({ git: { repoURL: repo.url, revision: "main", files: [{ path }] } });
  await sets.apply("matrix", [{ matrix: { generators: [files("hosts/*.json"), pulls("{{.api}}")] } }]);
  await sets.apply("rows", [files("rows/*.json")], {
    appSpec: {
      project: "{{.project}}",
      source: { repoURL: "{{.repo}}", targetRevision: "main", path: "app" },
    },
  });
  await Promise.all([deploy("holder", { cluster: HUB }), sets.waitForApps("rows", 1)]);

  expect(await preview({ "README.md": "Nothing.\n" })).toMatchObject({ code: 0, apps: [] });
  expect(host.requests.at(-1).authorization).toContain("scm-token");
  const edited = await preview({ "holder/set.yaml": sets.manifest("edited", [pulls(elsewhere.url)]) });
  expect(edited).toMatchObject(refused("edited", /does not run this generator for a set that the branch/));
  expect(await preview({ "hosts/one.json": { api: elsewhere.url } })).toMatchObject(
    refused("matrix", /settings that come from the branch/),
  );
  expect(
    await preview({ "rows/two.json": { name: "two", project: "vault", repo: vault.url } }),
  ).toMatchObject(refused("rows-two", /chooses its project 'vault'/));
  // An empty project is the default one, which permits everything.
  for (const name of ["one", "two"])
    expect(await preview({ [`rows/${name}.json`]: { name, project: "", repo: repo.url } })).toMatchObject(
      refused(`rows-${name}`, /chooses its project 'default'/),
    );
  // The project is a sibling's now, and still lends the branch no login.
  await repo.commit({ "rows/safe.json": { name: "safe", project: "vault", repo: vault.url } });
  await sets.refresh("rows");
  await sets.waitForApps("rows", 2);
  const asSibling = (name) => preview({ [`rows/${name}.json`]: { name, project: "vault", repo: vault.url } });
  expect(await asSibling("one")).toMatchObject(refused("rows-one", /chooses its project 'vault'/));
  expect(await asSibling("two")).toMatchObject(refused("rows-two", /credentials|Username|authentic/i));

  await repo.commit({ "repos/one.json": { repo: repo.url } });
  const ofRow = {
    git: {
      repoURL: "{{.repo}}",
      revision: "main",
      directories: [{ path: "none" }],
      pathParamPrefix: "inner",
    },
  };
  await sets.apply("repos", [{ matrix: { generators: [files("repos/*.json"), ofRow] } }], {
    appSpec: { project: "sets" },
  });
  await sets.refresh("repos");
  expect(await preview({ "repos/one.json": { repo: `${elsewhere.url}/any.git` } })).toMatchObject(
    refused("repos", /would have it read .*any.git/),
  );
  expect(elsewhere.requests).toEqual([]);
});

test("a branch reads no other repository or URL with the app's login, and runs no plugin", async () => {
  const { repo, deploy, preview, previewBranch } = await tenant("reach", {
    "overlay/kustomization.yaml": "resources: [map.yaml]\n",
    "overlay/map.yaml": configMap("overlay"),
    "chart/Chart.yaml": JSON.stringify({ apiVersion: "v2", name: "chart", version: "1.0.0" }),
    "chart/templates/map.yaml": configMap("chart"),
  });
  await Promise.all([deploy("overlay"), deploy("chart")]);
  const unpermitted = /the branch would read http.*sourceRepos do not permit/;
  const remote = await preview({
    "overlay/kustomization.yaml": `resources: ["${vault.url}//app?ref=main"]\n`,
  });
  expect(remote).toMatchObject(refused("overlay", unpermitted));
  const hop = await preview({
    "overlay/kustomization.yaml": `resources: ["${repo.url}//hop?ref=branch-2"]\n`,
    "hop/kustomization.yaml": `resources: ["${vault.url}//app?ref=main"]\n`,
  });
  expect(hop).toMatchObject(refused("overlay", unpermitted));
  const values = await preview({
    "chart/.argocd-source.yaml": { helm: { valueFiles: [`${elsewhere.url}/values.yaml`] } },
  });
  expect(values).toMatchObject(refused("chart", unpermitted));

  await addSubmodule(repo, "overlay", vault.url);
  expect(await previewBranch("submodule")).toMatchObject(refused("overlay", unpermitted));
  expect(elsewhere.requests).toEqual([]);

  await world.configure({ "kustomize.buildOptions": "--enable-alpha-plugins --enable-exec" });
  const generator = { apiVersion: "example.com/v1", kind: "Maker", metadata: { name: "maker" } };
  await commitToBranch(repo, "plugin", {
    "overlay/kustomization.yaml": "generators: [maker.yaml]\n",
    "overlay/maker.yaml": generator,
  });
  await expect
    .poll(() => previewBranch("plugin"), { timeout: 30_000 })
    .toMatchObject(refused("overlay", /--preview-plugins/));
  await world.configure({});
});

test("a submodule on another port of the host gets no login, even where any repository is permitted", async () => {
  const other = world.teardown.own(await startWebServer({ login: LOGIN }));
  const { repo, deploy, previewBranch } = await tenant(
    "port",
    { "port/map.yaml": configMap("port") },
    { sourceRepos: ["*"] },
  );
  await deploy("port");
  await addSubmodule(repo, "port", `${other.url}/inner.git`);
  expect(await previewBranch("submodule")).toMatchObject({ code: 1, apps: [] });
  expect(new Set(other.requests.map(({ authorization }) => authorization))).toEqual(new Set([undefined]));
});

test("a branch cannot have a chart repository's login passed on to where its index points", async () => {
  const charts = world.teardown.own(await startWebServer({ login: LOGIN }));
  const mirror = world.teardown.own(await startWebServer());
  await publishCharts(mirror, { library: ["1.0.0"] });
  const entry = {
    apiVersion: "v2",
    name: "library",
    version: "1.0.0",
    urls: [`${mirror.url}/library-1.0.0.tgz`],
  };
  charts.routes.set("/index.yaml", JSON.stringify({ apiVersion: "v1", entries: { library: [entry] } }));
  await world.objects.apply(
    secretManifest("repository", { name: "charts", namespace }, { url: charts.url, type: "helm", ...LOGIN }),
  );
  const chart = { apiVersion: "v2", name: "passing", version: "1.0.0" };
  const files = { "passing/Chart.yaml": chart, "passing/templates/map.yaml": configMap("passing") };
  const { deploy, preview } = await tenant("passing", files, { sourceRepos: ["*"] });
  await deploy("passing");
  const result = await preview({
    "passing/Chart.yaml": {
      ...chart,
      dependencies: [{ name: "library", version: "1.0.0", repository: charts.url }],
    },
    "passing/.argocd-source.yaml": { helm: { passCredentials: true } },
  });
  expect(result).toMatchObject({ code: 0, apps: [{ name: "passing", created: 1 }] });
  expect(mirror.requests.map(({ authorization }) => authorization)).toEqual([undefined]);
});

test("a project that demands signatures has only signed branches rendered", async () => {
  const { env, createKey } = await createKeyring(world.teardown);
  const { id: keyID, publicKey } = await createKey("release");
  await world.configure({ [keyID]: publicKey }, "argocd-gpg-keys-cm");
  const files = (v) => ({ "signed/map.yaml": configMap("signed", { v }) });
  const { repo, deploy, preview, previewBranch } = await tenant("signed", files("1"), {
    signatureKeys: [{ keyID }],
  });
  const sign = () =>
    output("git", ["commit", "--amend", "--no-edit", `--gpg-sign=${keyID}`], { cwd: repo.folder, env });
  await sign();
  await deploy("signed");

  expect(await preview(files("2"))).toMatchObject(refused("signed", /not signed/));
  await repo.git("checkout", "--quiet", "branch-1");
  await sign();
  await repo.git("checkout", "--quiet", "main");
  await repo.commit({ "README.md": "The branch is behind.\n" });
  await sign();
  expect(await previewBranch("branch-1")).toMatchObject({ code: 0, apps: [{ name: "signed" }] });
});

test("a render that never ends holds up no deployment, and stops with its caller or at the deadline", async () => {
  const silent = world.teardown.own(await startWebServer());
  silent.routes.set("/slow.yaml", () => {});
  const files = (v) => ({
    "slow/kustomization.yaml": "resources: [map.yaml]\n",
    "slow/map.yaml": configMap("slow", { v }),
  });
  const { repo, deploy } = await tenant("slow", files("1"), { sourceRepos: ["*"] });
  await deploy("slow");
  await commitToBranch(repo, "hangs", {
    "slow/kustomization.yaml": `resources: ["${silent.url}/slow.yaml"]\n`,
  });
  const cancelled = async () =>
    (await repoServer.metric("flotilla_repo_call_seconds_count", {
      method: "previewRender",
      outcome: "cancelled",
    })) ?? 0;

  const caller = new AbortController();
  const query = new URLSearchParams({ repo: repo.url, revision: "hangs", base: "main" });
  const asked = coordinator
    .fetch(`/api/v1/preview?${query}`, { signal: caller.signal })
    .catch(() => "aborted");
  await waitFor("the branch's render to hang", async () => silent.requests.length > 0);
  const revision = await repo.commit({ "slow/map.yaml": configMap("slow", { v: "2" }) });
  await world.apps.requestRefresh("slow");
  await world.apps.waitFor("slow", { sync: "Synced", revision });
  expect(await cancelled()).toBe(0);
  caller.abort();
  expect(await asked).toBe("aborted");
  await waitFor("the render to be cancelled", async () => (await cancelled()) === 1);

  const hasty = await (
    await world.flotilla.start("coordinator", { args: ["--preview-timeout", "4s"] })
  ).ready();
  expect(await previewOf(hasty, repo.url, "hangs")).toMatchObject({
    ...refused("slow", /took over 4s/),
    unchanged: 0,
  });
});
