import { createHash, randomBytes } from "node:crypto";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Client, credentials, status } from "@grpc/grpc-js";
import { describe, expect, it, onTestFinished } from "vitest";
import { ARGO_SERVICE } from "../../../services/repo-server/src/argo-api/protocol.ts";
import {
  configMap,
  createKeyring,
  freePort,
  isListening,
  LOOPBACK,
  output,
  productRoot,
  runFlotilla,
  scratchFolder,
  waitFor,
  worldForFile,
} from "../../support/index.ts";
import {
  connectToRepoServers,
  createCertificate,
  echoChart,
  publishCharts,
  startWebServer,
  tarball,
  under,
} from "../../support/sources/index.ts";

const world = await worldForFile({ clusters: 0 });
const revision = await world.repo.commit({ "app/a.yaml": configMap("committed") });
const repo = { url: world.repo.url };
const APP = { repo, revision, source: { path: "app" } };
const folders = { tls: scratchFolder("tls"), gpg: scratchFolder("gpg-keys") };

async function start(...args) {
  const port = await freePort();
  const address = `${LOOPBACK}:${port}`;
  const server = await world.flotilla.start("repo-server", { args: ["--argo-listen", address, ...args] });
  await waitFor("Argo CD's API to listen", () => isListening(port));
  return { server, address };
}

/** Sends `messages` on a connection of its own. A Buffer goes as it is. */
function send(address, name, messages, security = credentials.createInsecure()) {
  const options = { "grpc.enable_http_proxy": 0, "grpc.use_local_subchannel_pool": 1 };
  const client = new Client(address, security, { ...options, "grpc.ssl_target_name_override": "localhost" });
  const method = ARGO_SERVICE[name] ?? {
    ...ARGO_SERVICE.ListRefs,
    path: `/repository.RepoServerService/${name}`,
  };
  const encode = (message) => (Buffer.isBuffer(message) ? message : method.requestSerialize(message));
  let stream = null;
  const reply = new Promise((resolve, reject) => {
    const settle = (error, value) => (error ? reject(error) : resolve(value));
    const deadline = Date.now() + 60_000;
    stream = client.makeClientStreamRequest(
      method.path,
      encode,
      method.responseDeserialize,
      { deadline },
      settle,
    );
    for (const message of messages) stream.write(message);
    stream.end();
  }).finally(() => client.close());
  return Object.assign(reply, { cancel: () => stream.cancel() });
}

const file = (content) => {
  const path = join(scratchFolder("pem"), "file.pem");
  writeFileSync(path, content);
  return path;
};
const names = ({ manifests }) => manifests.map((text) => JSON.parse(text).metadata.name);

const { server, address } = await start(
  ...[
    "--argo-plaintext",
    "--fetch-parallelism",
    "2",
    "--max-archive-size",
    "64Ki",
    "--max-unpacked-size",
    "1Mi",
  ],
  ...["--argo-tls-certs-dir", folders.tls, "--argo-gpg-keys-dir", folders.gpg],
);
const call = (name, request) => send(address, name, [request]);

it("leaves the shards their share of Git while Argo CD's calls hang", async () => {
  const stuck = await startWebServer();
  onTestFinished(() => stuck.close());
  const calls = Array.from({ length: 40 }, (_, index) => {
    stuck.routes.set(`/${index}/info/refs`, () => {});
    return call("ListRefs", { repo: { url: `${stuck.url}/${index}` } });
  });
  const ended = Promise.allSettled(calls);
  // Half of two places, and three more for calls that have become slow.
  await waitFor("the calls that are let through", () => stuck.requests.length >= 4);
  expect((await connectToRepoServers(world).render({ path: "app" })).manifests).toHaveLength(1);
  expect(stuck.requests).toHaveLength(4);

  for (const one of calls) one.cancel();
  await ended;
  const cancelled = () =>
    server.metric("flotilla_repo_call_seconds_count", { method: "ListRefs", outcome: "cancelled" });
  await waitFor("the waiting calls to leave", async () => (await cancelled()) >= 36);
  stuck.close();
  expect(await call("ListRefs", { repo })).toEqual({ branches: ["main"], tags: [] });
});

describe("a caller", () => {
  const login = { username: "deploy", password: "correct-horse" };
  const wireLogin = { ...login, password: Buffer.from(login.password) };
  const app = { instance: "app", project: "default", namespace: "default" };
  const shard = connectToRepoServers(world);
  const data = ({ manifests }) => manifests.map((one) => (Buffer.isBuffer(one) ? JSON.parse(one) : one).data);

  it("reads nothing of a cached private repository without its credentials", async () => {
    const git = await world.git.createRepository("private", login);
    const revision = await git.commit({ "app/a.yaml": configMap("private") });
    await shard.render({ repoURL: git.url, path: "app" }, { credentials: { url: git.url, ...login } });
    const request = { ...APP, ...app, revision, pattern: "app/*" };
    const known = { ...request, repo: { url: git.url, ...wireLogin } };
    expect(names(await call("GenerateManifest", known))).toEqual(["private"]);
    const methods = ["GenerateManifest", "GetAppDetails", "GetRevisionMetadata", "ListRefs", "ListApps"];
    for (const name of [...methods, "GetGitFiles", "GetGitDirectories"]) {
      await call(name, known);
      for (const repo of [{ url: git.url }, { ...known.repo, password: Buffer.from("wrong-horse") }])
        await expect(call(name, { ...request, repo }), name).rejects.toThrow(/authentication|credentials/i);
    }
  });

  it("neither reads a public chart's private dependency nor replaces it for the shards", async () => {
    const [real, other] = await Promise.all([startWebServer({ login }), startWebServer()]);
    onTestFinished(() => Promise.all([real.close(), other.close()]));
    for (const server of [real, other]) await publishCharts(server, { part: ["1.0.0"] });
    const swapped = { ...echoChart("part"), "values.yaml": "from: elsewhere\n" };
    other.routes.set("/part-1.0.0.tgz", await tarball(under("part", swapped)));
    const dependencies = [{ name: "part", version: "1.0.0", repository: "@parts" }];
    const git = await world.git.createRepository("umbrella");
    const revision = await git.commit({
      "app/Chart.yaml": { apiVersion: "v2", name: "all", version: "1.0.0", dependencies },
    });
    const ask = (chartRepo, noCache = false) =>
      call("GenerateManifest", {
        ...APP,
        ...app,
        repo: { url: git.url },
        revision,
        noCache,
        chartRepos: [{ name: "parts", ...chartRepo }],
      });
    const helmRepositories = [{ url: real.url, name: "parts", ...login }];
    const deployed = async () =>
      data(await shard.render({ repoURL: git.url, path: "app" }, { helmRepositories }));

    expect(data(await ask({ url: other.url }))[0].values).toContain("elsewhere");
    const first = await deployed();
    expect(first[0].values).toContain('"from":"chart"');
    await ask({ url: other.url }, true);
    expect(await deployed()).toEqual(first);

    expect(data(await ask({ url: real.url, ...wireLogin }))).toEqual(first);
    await expect(ask({ url: real.url })).rejects.toThrow("401");
  });

  it("sees a chart's deployed random values, and cannot have them made anew", async () => {
    const git = await world.git.createRepository("random");
    const revision = await git.commit({
      "app/Chart.yaml": { apiVersion: "v2", name: "random", version: "1.0.0" },
      "app/templates/all.yaml": JSON.stringify(configMap("random", { token: "{{ randAlphaNum 20 }}" })),
    });
    const ask = async (noCache) =>
      data(await call("GenerateManifest", { ...APP, ...app, repo: { url: git.url }, revision, noCache }));
    const deployed = async () => data(await shard.render({ repoURL: git.url, path: "app" }));
    const early = await ask(false);
    const first = await deployed();
    expect(first).not.toEqual(early);
    expect(await ask(true)).not.toEqual(first);
    expect([await deployed(), await ask(false)]).toEqual([first, first]);
  });
});

describe("an upload", () => {
  const upload = (archive, checksum = createHash("sha256").update(archive).digest("hex")) => {
    const chunks = Array.from({ length: Math.ceil(archive.length / 1024) }, (_, index) => ({
      chunk: { bytes: archive.subarray(index * 1024, (index + 1) * 1024) },
    }));
    return send(address, "GenerateManifestWithFiles", [
      { request: APP },
      { heading: { checksum } },
      ...chunks,
    ]);
  };
  const manifest = JSON.stringify(configMap("uploaded"));

  it("is rendered, and never passes for the commit that it names", async () => {
    expect(names(await upload(await tarball({ "app/a.yaml": `\uFEFF${manifest}\r\n` })))).toEqual([
      "uploaded",
    ]);
    expect(names(await call("GenerateManifest", APP))).toEqual(["committed"]);
  });

  it.each([
    ["is too large", { "app/noise": randomBytes(200_000) }, "over --max-archive-size (64"],
    ["unpacks to too much", { "app/zeros": Buffer.alloc(8 << 20) }, "more than --max-unpacked-size"],
    ["names a file outside it", { "../a.yaml": manifest }, "leads outside the repository"],
    [
      "links to a file outside it",
      { "app/a.yaml": { link: file(manifest) } },
      "leads outside the repository",
    ],
    ["lacks the app's folder", { "other/a.yaml": manifest }, "the path app does not exist"],
  ])("is refused if it %s", async (_, files, words) => {
    await expect(upload(await tarball(files))).rejects.toThrow(words);
  });

  it("is refused if it is damaged, and leaves nothing on disk", async () => {
    const archive = await tarball({ "app/a.yaml": manifest });
    await expect(upload(archive, "0".repeat(64))).rejects.toThrow("does not match its checksum");
    await expect(upload(archive.subarray(0, -20))).rejects.toThrow("the upload is not a tar archive");
    await expect(send(address, "GenerateManifestWithFiles", [])).rejects.toThrow("starts with its source");
    expect(readdirSync(server.folder, { recursive: true }).filter((path) => /scratch-/.test(path))).toEqual(
      [],
    );
  });
});

it.each([
  ["GenerateManifest", Buffer.from([0x0a, 0x7f]), "it is not a message of GenerateManifest"],
  ["GenerateManifest", { repo }, "it has no source"],
  [
    "GenerateManifest",
    { ...APP, source: { helm: { valuesObject: { text: "{" } } } },
    "valuesObject is not JSON",
  ],
  ["GenerateManifest", { ...APP, kustomize: { buildOptions: "--enable-exec" } }, "--argo-build-options"],
  ["ListRefs", {}, "repository.url"],
  ["ListRefs", { repo: { url: `file://${world.repo.folder}` } }, "--allow-file-urls"],
  ["ResolveRevision", { repo, app: { spec: { sources: [{}] } }, sourceIndex: 1 }, "the app has no source 2"],
  ["UpdateRevisionForPaths", { repo }, "UNIMPLEMENTED"],
])("refuses a bad %s by its cause", (name, request, words) =>
  expect(call(name, request)).rejects.toThrow(words),
);

it("trusts an authority from the moment that it is in the mounted folder", async () => {
  const tls = await createCertificate();
  const front = await startWebServer({ tls, upstream: world.git.url });
  onTestFinished(() => front.close());
  const reach = () => call("TestRepository", { repo: { url: `${front.url}/apps.git` } });
  await expect(reach()).rejects.toThrow(/certificate/i);
  writeFileSync(join(folders.tls, LOOPBACK), `\uFEFF${tls.cert.replaceAll("\n", "\r\n")}`);
  expect(await waitFor("the authority to be read", reach)).toEqual({});
});

it("checks signatures against the mounted keys", async () => {
  const { env, createKey } = await createKeyring(world.teardown);
  const { id, publicKey } = await createKey("release");
  const git = await world.git.createRepository("signed");
  const unsigned = await git.commit({ "app/a.yaml": configMap("a") });
  await output("git", ["commit", "--allow-empty", `--gpg-sign=${id}`, "--message", "Signed"], {
    cwd: git.folder,
    env,
  });
  const signed = await git.head();
  const at = (revision) => ({ repo: { url: git.url }, revision });
  const shown = async (revision) =>
    (await call("GetRevisionMetadata", { ...at(revision), checkSignature: true })).signature;
  const listed = (revision, more) =>
    call("GetGitDirectories", { ...at(revision), mustBeSigned: true, ...more });

  expect(await shown(unsigned)).toBe("Revision is not signed.");
  expect(await shown(signed)).toBe(`Invalid signature from EDDSA key ${id}`);
  await expect(listed(signed)).rejects.toThrow("--argo-gpg-keys-dir holds no key");
  writeFileSync(join(folders.gpg, id), publicKey);
  expect(await waitFor("the key to be read", () => listed(signed))).toEqual({ paths: ["app"] });
  expect(await shown(signed)).toBe(`Good signature from EDDSA key ${id}`);
  await expect(listed(unsigned)).rejects.toThrow("is not signed");

  // Argo CD 3.5 sends the project's policies.
  const policy = (mode) => ({
    integrity: { git: { policies: [{ repos: [{ url: "*" }], gpg: { mode, keys: [id] } }] } },
  });
  expect(await listed(unsigned, policy("none"))).toEqual({ paths: ["app"] });
  await expect(listed(signed, policy("strict"))).rejects.toThrow(unsigned);
  const render = (revision) => call("GenerateManifest", { ...APP, ...at(revision), ...policy("head") });
  expect((await render(signed)).integrity.checks).toEqual([{ name: "GIT/GPG", problems: [] }]);
  expect((await render(unsigned)).integrity.checks[0].problems).toEqual([
    expect.stringContaining("is not signed"),
  ]);
});

describe("TLS", () => {
  it("admits only callers whose certificate the authority signed", async () => {
    const [own, authority, stranger] = await Promise.all([1, 2, 3].map(() => createCertificate()));
    const member = await createCertificate({ name: "argocd-server", by: authority });
    const guarded = await start(
      ...[
        "--argo-cert-file",
        file(own.cert),
        "--argo-key-file",
        file(own.key),
        "--argo-ca-file",
        file(authority.cert),
      ],
    );
    onTestFinished(() => guarded.server.kill());
    const as = (client) => {
      const pair = client ? [client.key, client.cert].map((text) => Buffer.from(text)) : [null, null];
      const security = credentials.createSsl(Buffer.from(own.cert), ...pair, {
        checkServerIdentity: () => undefined,
      });
      return send(guarded.address, "ListPlugins", [{}], security);
    };
    expect(await as(member)).toEqual({ items: [] });
    for (const attempt of [as(stranger), as(undefined), send(guarded.address, "ListPlugins", [{}])].map(
      (one) => one.catch((error) => error),
    ))
      expect(await attempt).toMatchObject({ code: status.UNAVAILABLE });
  });

  it("does not start with settings that cannot work", async () => {
    const [one, other] = await Promise.all([createCertificate(), createCertificate()]);
    const failure = async (...args) => {
      const places = ["--nats", world.nats.url, "--redis", world.redis.url, "--listen", `${LOOPBACK}:0`];
      const own = ["--work-dir", scratchFolder("work"), "--argo-listen", address];
      const { code, stderr } = await runFlotilla(["repo-server", ...places, ...own, ...args], {
        timeoutMs: 30_000,
      });
      return `${code} ${stderr}`;
    };
    expect(await failure("--argo-plaintext", "--argo-ca-file", file(one.cert))).toMatch(
      /^2 .*cannot go with/s,
    );
    expect(await failure("--argo-cert-file", file(one.cert), "--argo-key-file", file(other.key))).toMatch(
      /^1 .*not a usable pair/s,
    );
    expect(await failure("--argo-plaintext", "--argo-gpg-keys-dir", join(folders.gpg, "no"))).toMatch(
      /^1 .*--argo-gpg-keys-dir: cannot read/s,
    );
    expect(await failure("--argo-plaintext")).toMatch(/^1 .*--argo-listen: cannot listen/s);
  });
});

it("keeps gRPC out of the code that every repo-server loads", () => {
  const dist = join(productRoot(), "services/repo-server/dist");
  const loaded = new Set(["main.mjs"]);
  for (const name of loaded)
    for (const [, chunk] of readFileSync(join(dist, name), "utf8").matchAll(
      /(?:from|import)\s*"\.\/([^"]+)"/g,
    ))
      loaded.add(chunk);
  const withGrpc = readdirSync(dist).filter(
    (name) =>
      name.endsWith(".mjs") && readFileSync(join(dist, name), "utf8").includes("grpc-accept-encoding"),
  );
  expect(withGrpc).not.toEqual([]);
  expect(withGrpc.filter((name) => loaded.has(name))).toEqual([]);
});
