import { readdir, rm } from "node:fs/promises";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { configMap, worldForFile } from "../../support/index.ts";
import { connectToRepoServers, echoChart, under } from "../../support/sources/index.ts";

const world = await worldForFile({ clusters: 0 });
const server = await world.flotilla.start("repo-server");
const { client, render, signal } = connectToRepoServers(world);
const POLL = { maxRefAgeMs: 600_000 };

/** What `work` costs, as the repo-server counts it. */
async function cost(work) {
  const read = async () => ({
    lookups: (await server.metric("flotilla_repo_git_requests_total", { operation: "ls-remote" })) ?? 0,
    fetches: (await server.metric("flotilla_repo_git_requests_total", { operation: "fetch" })) ?? 0,
    renders: (await server.metric("flotilla_repo_renders_total")) ?? 0,
  });
  const before = await read();
  await work();
  return Object.fromEntries(
    Object.entries(await read()).map(([name, value]) => [name, value - before[name]]),
  );
}

describe("a monorepo", () => {
  const plain = Array.from({ length: 60 }, (_, index) => `plain/${index}`);
  const paths = [...plain, "on-base/a", "on-base/b", "alone", "chart", "program"];
  const renderAll = (options) => Promise.all(paths.map((path) => render({ path }, options)));

  it("costs one lookup and one fetch, however many apps ask", async () => {
    await world.repo.commit({
      ...Object.fromEntries(plain.map((path) => [`${path}/a.yaml`, configMap("a")])),
      ...under("base", { "kustomization.yaml": "resources: [a.yaml]", "a.yaml": configMap("base") }),
      ...under("alone", { "kustomization.yaml": "resources: [a.yaml]", "a.yaml": configMap("alone") }),
      ...under("on-base", {
        "a/kustomization.yaml": "resources: [../../base]",
        "b/kustomization.yaml": "resources: [../../base]",
      }),
      ...under("chart", echoChart("echo")),
      "program/a.jsonnet": "import '../lib/a.libsonnet'",
      "lib/a.libsonnet": configMap("a"),
    });
    expect(await cost(() => renderAll(POLL))).toEqual({ lookups: 1, fetches: 1, renders: paths.length });
    expect(world.git.requests.advertisements).toBe(2);
  });

  it.each([
    ["one folder", { "plain/7/a.yaml": configMap("b") }, 1],
    ["a Kustomize base", { "base/a.yaml": configMap("changed") }, 2],
    ["a Jsonnet library", { "lib/a.libsonnet": configMap("changed") }, 1],
    ["a chart", { "chart/values.yaml": "from: commit" }, 1],
    ["files that no render reads", { "README.md": "x", "base/README.md": "x", "plain/1/notes.txt": "x" }, 0],
  ])("renders only the apps that read a commit to %s", async (_, changes, renders) => {
    const revision = await world.repo.commit(changes);
    const spent = await cost(async () => {
      for (const { sources } of await renderAll()) expect(sources[0].revision).toBe(revision);
    });
    expect(spent).toMatchObject({ fetches: 1, renders });
    expect(spent.lookups).toBeLessThan(paths.length / 4);
  });

  it("renders again for a commit whose id a parameter uses", async () => {
    const source = { path: "chart", helm: { parameters: [{ name: "at", value: "$ARGOCD_APP_REVISION" }] } };
    await render(source);
    const revision = await world.repo.commit();
    expect((await render(source)).manifests[0].data.values).toContain(revision);
  });

  it("runs identical requests once, and again on a hard refresh", async () => {
    const source = { path: "chart", helm: { releaseName: "shared" } };
    expect(await cost(() => Promise.all(plain.map(() => render(source, POLL))))).toMatchObject({
      renders: 1,
    });
    expect(await cost(() => render(source, { noCache: true }))).toMatchObject({ renders: 1, fetches: 0 });
  });

  it("never gives two apps the same made-up password", async () => {
    await world.repo.commit(
      under("random", {
        ...echoChart("random"),
        "templates/echo.yaml": configMap("a", { password: "{{ randAlphaNum 20 }}" }),
      }),
    );
    const password = async (instance) => {
      const app = { instance, project: "default", namespace: "default" };
      return (await render({ path: "random", helm: { releaseName: "same" } }, { app })).manifests[0].data
        .password;
    };
    const first = await password("one");
    expect(await password("two")).not.toBe(first);
    await world.repo.commit({ "README.md": "unrelated" });
    expect(await password("one")).toBe(first);
  });
});

describe("freshness", () => {
  it("shows a refresh each commit made before it, while lookups are under way", async () => {
    let busy = true;
    const crowd = (async () => {
      while (busy) await render({ path: "plain/0" });
    })();
    for (let round = 0; round < 8; round++) {
      const revision = await world.repo.commit({ "plain/0/a.yaml": configMap(`round-${round}`) });
      expect(await render({ path: "plain/0" })).toMatchObject({
        sources: [{ revision }],
        manifests: [{ metadata: { name: `round-${round}` } }],
      });
    }
    busy = false;
    await crowd;
  });

  it("lets a poll reuse a lookup, but finds a branch that is new", async () => {
    const { sources } = await render({ path: "plain/0" });
    const revision = await world.repo.commit();
    await world.repo.git("branch", "new");
    expect((await render({ path: "plain/0" }, POLL)).sources).toEqual(sources);
    expect((await render({ path: "plain/0", targetRevision: "new" }, POLL)).sources[0].revision).toBe(
      revision,
    );
  });

  it("follows a forced push, and still serves the commit that it dropped", async () => {
    const dropped = await world.repo.commit({ "plain/0/a.yaml": configMap("dropped") });
    await render({ path: "plain/0" });
    await world.repo.git("reset", "--hard", "HEAD~");
    const revision = await world.repo.commit({ "plain/0/a.yaml": configMap("forced") });
    expect((await render({ path: "plain/0" })).sources[0].revision).toBe(revision);
    expect((await render({ path: "plain/0" }, { revision: dropped })).manifests[0].metadata.name).toBe(
      "dropped",
    );
    await expect(render({ path: "plain/0" }, { revision: "1".repeat(40) })).rejects.toMatchObject({
      code: "not-found",
    });
  });

  it("says whether the generate paths changed since a revision", async () => {
    const changedSince = await world.repo.head();
    await world.repo.commit({ "base/a.yaml": configMap("later") });
    const changed = async (generatePaths, since = changedSince) =>
      (await render({ path: "on-base/a" }, { generatePaths, changedSince: since })).sources[0].changed;
    expect(await changed(".")).toBe(false);
    expect(await changed(".;../../base")).toBe(true);
    expect(await changed("/*/a.yaml")).toBe(true);
    expect(await changed(".", "2".repeat(40))).toBe(true);
  });

  it("starts afresh when its folder has been cleared", async () => {
    const [work] = (await readdir(server.folder)).filter((name) => name.startsWith("flotilla-repo-"));
    await rm(join(server.folder, work), { recursive: true });
    await world.repo.commit({ "alone/a.yaml": configMap("after") });
    expect((await render({ path: "alone" })).manifests[0].metadata.name).toBe("after");
  });
});

describe("listings for ApplicationSets", async () => {
  const repo = await world.git.createRepository("clusters");
  const files = {
    "envs/eu/config.json": "\uFEFF{}\r\n",
    "envs/us/west/config.json": "{}",
    "envs/.old/config.json": "{}",
  };
  const revision = await repo.commit(files);
  const request = { repoURL: repo.url, revision: "HEAD", maxRefAgeMs: 0 };
  const paths = async (query) =>
    (await client.readFiles({ ...request, ...query }, signal)).files.map(({ path }) => path);

  it("lists directories, without hidden ones", async () => {
    expect(await client.listDirectories(request, signal)).toEqual({
      revision,
      directories: ["envs", "envs/eu", "envs/us", "envs/us/west"],
    });
  });

  it.each(["envs/*/config.json", "envs/**/config.json", "envs/us", "*.json", "envs/[eu]?/*", "env", "."])(
    "matches %s as git does",
    async (pattern) => {
      expect(await paths({ include: [pattern] })).toEqual(
        (await repo.git("ls-files", pattern)).split("\n").filter(Boolean),
      );
    },
  );

  it("decodes files, and keeps a doublestar's * within a folder", async () => {
    const query = {
      ...request,
      include: ["envs/*/config.json"],
      exclude: ["**/.old/*"],
      globbing: "doublestar",
    };
    expect((await client.readFiles(query, signal)).files).toEqual([
      { path: "envs/eu/config.json", text: "{}\n" },
    ]);
  });
});
