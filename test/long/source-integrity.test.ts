import { expect, test } from "vitest";
import { ApplicationSets } from "../support/application-sets.ts";
import { commandOf, configMap, createKeyring, output, worldForFile } from "../support/index.ts";
import { chartFiles } from "../support/migration.ts";
import { connectToRepoServers } from "../support/sources/index.ts";

await commandOf("released");
const world = await worldForFile();
const { repoServer } = await world.flotilla.startFleet({ coordinator: { args: ["--appset-settle", "0s"] } });
const { render } = connectToRepoServers(world);
const sets = new ApplicationSets(world);

const { env, createKey } = await createKeyring(world.teardown);
const keys = [await createKey("release"), await createKey("other")];
const [RELEASE, OTHER] = keys.map(({ id }) => id);
const gpgKeys = Object.fromEntries(keys.map(({ id, publicKey }) => [id, publicKey]));
await world.configure(gpgKeys, "argocd-gpg-keys-cm");

const SEAL = "Seal\n\nArgocd-gpg-seal: reviewed";
const policy = (mode, ...urls) => ({ repos: urls.map((url) => ({ url })), gpg: { mode, keys: [RELEASE] } });
const demanding = (...policies) => ({ sourceIntegrity: { git: { policies } } });
const liveValue = async (name) =>
  (await world.objects.find("ConfigMap", world.cluster.namespace, name))?.data.v;

async function repository(name) {
  const repo = await world.git.createRepository(name);
  const git = (...args) => output("git", args, { cwd: repo.folder, env });
  let commits = 0;
  /** Commits the app's ConfigMap with the value `v`, signed by `key` if there is one. */
  const commit = async (key, { v = `v${commits++}`, message, files } = {}) => {
    await repo.commit(files ?? { [`${name}/all.yaml`]: configMap(name, { v }) }, message);
    if (key) await git("commit", "--amend", "--allow-empty", "--no-edit", `--gpg-sign=${key}`);
    return repo.head();
  };
  const check = (mode, targetRevision, options) =>
    render(
      { repoURL: repo.url, path: name, targetRevision },
      { signing: { mode, keys: [RELEASE] }, trust: { sshKnownHosts: "", tlsCerts: {}, gpgKeys }, ...options },
    );
  return { url: repo.url, git, commit, check };
}

test("a signed commit is deployed, and an unsigned one is not: by itself, by a sync, as a rollback or as local manifests", async () => {
  const { url, commit } = await repository("head");
  const early = await commit(undefined, { v: "early" });
  await world.project("head");
  await world.apps.create("head", { source: { repoURL: url }, spec: { project: "head" } });
  await world.apps.waitFor("head", { sync: "Synced", phase: "Succeeded" });
  // The shard and the repo-server both hold a render of this commit by now.
  await world.project("head", demanding(policy("head", "*")));
  await world.apps.waitFor("head", { sync: "Unknown", condition: new RegExp(`${early} is not signed`) });

  const signed = await commit(RELEASE, { v: "signed" });
  await world.apps.refresh("head");
  await world.apps.waitFor("head", { sync: "Synced", phase: "Succeeded", revision: signed });
  expect(await liveValue("head")).toBe("signed");

  const late = await commit(undefined, { v: "late" });
  await world.apps.refresh("head");
  await world.apps.waitFor("head", { sync: "Unknown", condition: new RegExp(`${late} is not signed`) });
  const outcome = async (sync) => (await world.apps.sync("head", sync)).status.operationState;
  const refused = (words) => ({ phase: "Error", message: expect.stringContaining(words) });
  expect(await outcome({ revision: late })).toMatchObject(refused("is not signed"));
  const source = { repoURL: url, path: "head", targetRevision: "HEAD" };
  expect(await outcome({ revision: early, source })).toMatchObject(refused("is not signed"));
  expect(await outcome({ revision: signed })).toMatchObject({ phase: "Succeeded" });
  const manifests = [JSON.stringify(configMap("head", { v: "local" }))];
  expect(await outcome({ manifests })).toMatchObject(refused("requires signed commits"));
  expect(await liveValue("head")).toBe("signed");
});

test("each source follows its own policy, also one that only lends values", async () => {
  const [chart, values] = [await repository("chart"), await repository("values")];
  const template = "{apiVersion: v1, kind: ConfigMap, metadata: {name: multi}, data: {v: {{ .Values.v }} }}";
  await chart.commit(undefined, { files: chartFiles("web", template) });
  await values.commit(OTHER, { files: { "values.yaml": { v: "other" } } });
  await world.project("multi", demanding(policy("head", "*"), policy("none", chart.url)));
  const sources = [
    { repoURL: chart.url, path: "web", helm: { valueFiles: ["$values/values.yaml"] } },
    { repoURL: values.url, ref: "values" },
  ];
  await world.apps.create("multi", { spec: { project: "multi", sources } });
  await world.apps.waitFor("multi", { condition: /2 policies in the sourceIntegrity of project 'multi'/ });
  await world.project("multi", demanding(policy("head", "*", `!${chart.url}`)));
  await world.apps.waitFor("multi", { condition: /source 2 of 2: .*which the project does not allow/ });
  expect(await liveValue("multi")).toBeUndefined();

  await values.commit(RELEASE, { files: { "values.yaml": { v: "release" } } });
  await world.apps.refresh("multi");
  await world.apps.waitFor("multi", { sync: "Synced", phase: "Succeeded" });
  expect(await liveValue("multi")).toBe("release");
});

test("strict checks the history back to a seal by an allowed key, whatever the depth", async () => {
  const { url, git, commit, check } = await repository("strict");
  const unsigned = await commit();
  const before = await commit(RELEASE);
  const broken = `signed history, and the commit ${unsigned} is not signed`;
  await check("head", "main");
  await expect(check("strict", "main")).rejects.toThrow(broken);
  await expect(check("strict", "main", { credentials: { url, depth: 1 } })).rejects.toThrow(broken);

  await commit(undefined, { message: SEAL });
  await commit(OTHER, { message: SEAL });
  await commit(RELEASE, { message: "Explain what Argocd-gpg-seal: means" });
  await expect(check("strict", "main")).rejects.toThrow(`the commit ${unsigned} is not signed`);
  await commit(RELEASE, { message: SEAL });
  await check("strict", "main");
  await commit(RELEASE);
  await check("strict", "main", { credentials: { url, depth: 1 } });
  // A later seal says nothing for a rollback to a commit before it.
  await expect(check("strict", "main", { revision: before })).rejects.toThrow(broken);

  const merge = async (branch, key) => {
    await git("switch", "--create", branch, before);
    const side = await commit(key, { files: { [branch]: branch } });
    await git("switch", "main");
    await git("merge", `--gpg-sign=${RELEASE}`, "--message", "Merge", branch);
    return side;
  };
  await merge("signed-side", RELEASE);
  await check("strict", "main");
  const side = await merge("unsigned-side");
  await expect(check("strict", "main")).rejects.toThrow(new RegExp(`and the commit ${side} is not signed$`));

  for (let more = 0; more < 11; more++) await commit();
  await commit(RELEASE);
  const { message } = await check("strict", "main").catch((error) => error);
  expect(message.match(/is not signed/g)).toHaveLength(10);
});

test("an annotated tag stands for its commit under head, and needs a signed commit too under strict", async () => {
  const { git, commit, check } = await repository("tags");
  const unsigned = await commit();
  await git("tag", "--local-user", RELEASE, "--message", "Release", "v1.0.0");
  await check("head", "1.x");
  await expect(check("strict", "1.x")).rejects.toThrow(`the commit ${unsigned} is not signed`);
  await commit(RELEASE, { message: SEAL });
  await git("tag", "--message", "Release", "v1.1.0");
  for (const mode of ["head", "strict"])
    await expect(check(mode, "1.x")).rejects.toThrow(/the tag \w+ is not signed/);
  await git("tag", "--local-user", RELEASE, "--message", "Release", "v1.2.0");
  await check("strict", "1.x");
});

test("a Git generator makes no app from an unsigned commit", async () => {
  const { url, commit } = await repository("rows");
  await commit(RELEASE, { files: { "apps/one/a.txt": "a" } });
  await world.project("rows", demanding(policy("head", url)));
  const git = { repoURL: url, revision: "main", directories: [{ path: "apps/*" }] };
  await sets.apply("rows", [{ git }], { appName: "{{ .path.basename }}", appSpec: { project: "rows" } });
  const before = await sets.waitForApps("rows", 1);
  await commit(undefined, { files: { "apps/two/a.txt": "a" } });
  await sets.refresh("rows");
  await sets.waitForCondition("rows", "ErrorOccurred", /is not signed/);
  expect(await sets.uids("rows")).toEqual(before);
});

test("the released repo-server, which knows no policies, cannot pass a commit", async () => {
  const { url, commit } = await repository("mixed");
  await commit();
  await repoServer.stop();
  await (await world.flotilla.start("repo-server", { build: "released" })).ready();
  await world.project("mixed", demanding(policy("head", "*")));
  await world.apps.create("mixed", { source: { repoURL: url }, spec: { project: "mixed" } });
  await world.apps.waitFor("mixed", { condition: /too old to check sourceIntegrity/ });
  expect(await liveValue("mixed")).toBeUndefined();
  await sets.refresh("rows");
  await sets.waitForCondition("rows", "ErrorOccurred", /too old to check sourceIntegrity/);
  expect(await sets.apps("rows")).toHaveLength(1);
});
