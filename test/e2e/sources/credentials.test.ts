import { createVerify, generateKeyPairSync } from "node:crypto";
import { describe, expect, it } from "vitest";
import { configMap, createKeyring, LOOPBACK, output, worldForFile } from "../../support/index.ts";
import {
  connectToRepoServers,
  createCertificate,
  createCertificateUnderIntermediate,
  createSshKey,
  echoChart,
  publishCharts,
  startSshServer,
  startWebServer,
  TestRegistry,
  tarball,
  under,
} from "../../support/sources/index.ts";

const world = await worldForFile({ clusters: 0 });
const server = await world.flotilla.start("repo-server");
const { render } = connectToRepoServers(world);
const serve = async (options) =>
  world.teardown.own(await startWebServer({ upstream: world.git.url, ...options }));
const revision = await world.repo.commit({ "app/a.yaml": configMap("a") });
const tls = await createCertificate();

const LOGIN = { username: "deploy", password: "correct horse" };
const trusting = (fields) => ({ trust: { sshKnownHosts: "", tlsCerts: {}, gpgKeys: {}, ...fields } });
const renderFrom = (url, credentials, options) =>
  render({ repoURL: url, path: "app" }, { credentials: credentials && { url, ...credentials }, ...options });
const RENDERED = { manifests: [{ kind: "ConfigMap" }] };

describe("HTTP", () => {
  it("does not lend a private commit to a request without its credentials", async () => {
    const url = `${(await serve({ login: LOGIN })).url}/apps.git`;
    expect(await renderFrom(url, LOGIN)).toMatchObject(RENDERED);
    await expect(renderFrom(url, undefined, { revision })).rejects.toThrow(/authentication is required/);
    await expect(renderFrom(url, { ...LOGIN, password: "wrong" }, { revision })).rejects.toThrow(
      /Authentication failed/,
    );
  });

  it("takes credentials from the URL, and keeps them out of errors and logs", async () => {
    const { host } = await serve({ login: LOGIN });
    expect(await renderFrom(`http://deploy:correct%20horse@${host}/apps.git`)).toMatchObject(RENDERED);
    const error = await renderFrom(`http://deploy:wrong-horse@${host}/apps.git`).catch((failure) => failure);
    expect(error.code).toBe("repository");
    expect(error.message + server.logs()).not.toContain("horse");
  });

  it.each([
    ["a Latin-1 byte", { password: "p\xe4ss", passwordEncoding: "latin1" }],
    ["a carriage return", { password: "pa\rss" }],
  ])("sends a password with %s as it is, to Git and to a chart repository", async (_, secret) => {
    const login = { ...LOGIN, ...secret };
    const front = await serve({ login });
    await publishCharts(front, { web: ["1.0.0"] });
    expect(await renderFrom(`${front.url}/apps.git`, login)).toMatchObject(RENDERED);
    const chart = { repoURL: front.url, chart: "web", targetRevision: "1.0.0" };
    expect(await render(chart, { credentials: { url: front.url, ...login } })).toMatchObject(RENDERED);
  });

  it("trusts an intermediate authority without its root, for Git and for a chart repository", async () => {
    const { ca, ...pair } = await createCertificateUnderIntermediate();
    const front = await serve({ tls: pair });
    await publishCharts(front, { web: ["1.0.0"] });
    const trust = trusting({ tlsCerts: { [LOOPBACK]: ca } });
    expect(await renderFrom(`${front.url}/apps.git`, undefined, trust)).toMatchObject(RENDERED);
    expect(await render({ repoURL: front.url, chart: "web", targetRevision: "1.0.0" }, trust)).toMatchObject(
      RENDERED,
    );
  });

  it("sends a bearer token", async () => {
    const front = await serve();
    await renderFrom(`${front.url}/apps.git`, { bearerToken: "a-token" });
    expect(new Set(front.requests.map(({ authorization }) => authorization))).toEqual(
      new Set(["Bearer a-token"]),
    );
  });

  it("keeps credentials from a server that it is redirected to", async () => {
    const [front, other] = [await serve(), await serve({ login: LOGIN })];
    const redirect = ({ url }, response) => response.writeHead(302, { location: other.url + url }).end();
    for (const path of ["/apps.git/info/refs", "/index.yaml"]) front.routes.set(path, redirect);
    for (const credentials of [LOGIN, { ...LOGIN, forceHttpBasicAuth: true }])
      await expect(renderFrom(`${front.url}/apps.git`, credentials)).rejects.toMatchObject({
        code: "repository",
      });
    await expect(
      render({ repoURL: front.url, chart: "web" }, { credentials: { url: front.url, ...LOGIN } }),
    ).rejects.toThrow(/401/);
    expect(new Set(other.requests.map(({ authorization }) => authorization))).toEqual(new Set([undefined]));
  });

  it.each([
    ["Git", (url) => ({ repoURL: `${url}/apps.git`, path: "app" })],
    ["a chart repository", (url) => ({ repoURL: url, chart: "web", targetRevision: "1.x" })],
  ])("checks certificates and uses the proxy for %s", async (_, sourceAt) => {
    const [secure, mutual, plain, proxy] = [
      await serve({ tls }),
      await serve({ tls, client: tls }),
      await serve(),
      await serve(),
    ];
    for (const one of [secure, mutual, proxy]) await publishCharts(one, { web: ["1.0.0"] });
    const trust = trusting({ tlsCerts: { [LOOPBACK]: tls.cert } });
    const attempt = ({ url }, credentials, options) =>
      render(sourceAt(url), { credentials: { url, ...credentials }, ...options });
    await expect(attempt(secure)).rejects.toThrow(/certificate/);
    expect(await attempt(secure, {}, trust)).toMatchObject(RENDERED);
    expect(await attempt(secure, { insecure: true })).toMatchObject(RENDERED);
    await expect(attempt(mutual, {}, trust)).rejects.toMatchObject({ code: "repository" });
    expect(
      await attempt(mutual, { tlsClientCertData: tls.cert, tlsClientCertKey: tls.key }, trust),
    ).toMatchObject(RENDERED);

    await attempt(secure, { proxy: proxy.url, noProxy: LOOPBACK }, trust);
    expect(proxy.requests).toEqual([]);
    await attempt(secure, { proxy: proxy.url }, trust);
    expect(proxy.requests).toContainEqual({ path: secure.host });
    expect(await attempt(plain, { proxy: proxy.url })).toMatchObject(RENDERED);
    expect(plain.requests).toEqual([]);
  });

  it("signs in as a GitHub App, finding its installation, and reuses the token", async () => {
    const { publicKey, privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
    const [api, git] = [
      await serve(),
      await serve({ login: { username: "x-access-token", password: "ghs_token" } }),
    ];
    const asApp =
      (reply) =>
      ({ headers }, response) => {
        const [, signed, claims, signature] = /^Bearer (.*\.(.*))\.(.*)$/.exec(headers.authorization);
        const { iss, exp } = JSON.parse(Buffer.from(claims, "base64url").toString());
        const isValid = createVerify("RSA-SHA256").update(signed).verify(publicKey, signature, "base64url");
        response
          .writeHead(isValid && iss === "7" && exp > Date.now() / 1000 ? 200 : 401)
          .end(JSON.stringify(reply));
      };
    api.routes.set("/repos/apps/installation", asApp({ id: 42 }));
    api.routes.set("/app/installations/42/access_tokens", asApp({ token: "ghs_token" }));
    const app = {
      githubAppID: "7",
      githubAppPrivateKey: privateKey.export({ type: "pkcs1", format: "pem" }),
      githubAppEnterpriseBaseUrl: api.url,
    };
    expect(await renderFrom(`${git.url}/apps.git`, app)).toMatchObject(RENDERED);
    expect(api.requests).toHaveLength(2);
    await expect(renderFrom(`${git.url}/apps.git`, { ...app, githubAppID: "8" })).rejects.toThrow(
      /GitHub App 8: .*401/,
    );
  });
});

describe("SSH", () => {
  it("needs the right key and a known host", async () => {
    const { url, knownHosts, privateKey } = world.teardown.own(await startSshServer(world.repo));
    const known = trusting({ sshKnownHosts: knownHosts });
    const savedOnWindows = privateKey.trim().replaceAll("\n", "\r\n");
    expect(await renderFrom(url, { sshPrivateKey: savedOnWindows }, known)).toMatchObject(RENDERED);
    await expect(renderFrom(url, { sshPrivateKey: privateKey })).rejects.toThrow(/argocd-ssh-known-hosts-cm/);
    expect(await renderFrom(url, { sshPrivateKey: privateKey, insecure: true })).toMatchObject(RENDERED);
    await expect(renderFrom(url, { sshPrivateKey: createSshKey() }, known)).rejects.toThrow(
      /Permission denied/,
    );
  });
});

describe("charts and artifacts", () => {
  it("builds a locked dependency from a registry, with a template's credentials", async () => {
    const registry = new TestRegistry(await serve(), LOGIN);
    for (const version of ["1.0.0", "1.1.0"]) await registry.pushChart("charts", "sub", version);
    const dependency = { name: "sub", repository: `oci://${registry.server.host}/charts` };
    const lock = (version) => ({ "top/Chart.lock": { dependencies: [{ ...dependency, version }] } });
    const chart = echoChart("top", "1.0.0", { dependencies: [{ ...dependency, version: "1.x" }] });
    const options = {
      helmCredentialTemplates: [{ url: registry.server.host, insecureOCIForceHttp: true, ...LOGIN }],
    };
    await world.repo.commit({ ...under("top", chart), ...lock("1.0.0") });
    expect((await render({ path: "top" }, options)).manifests.map(({ data }) => data.version)).toEqual([
      "1.0.0",
      "1.0.0",
    ]);
    await world.repo.commit(lock("0.9.0"));
    await expect(render({ path: "top" }, options)).rejects.toThrow(/Chart.lock has no sub 1.x/);
  });

  it("follows a tag that moves, and refuses a layer that does not match its digest", async () => {
    const registry = new TestRegistry(await serve());
    const repoURL = `oci://${registry.server.host}/bundle`;
    const pull = () =>
      render(
        { repoURL, path: ".", targetRevision: "live" },
        { credentials: { url: repoURL, insecureOCIForceHttp: true } },
      );
    const layer = (name) => tarball({ "a.json": JSON.stringify(configMap(name)) });
    for (const name of ["one", "two"]) {
      const digest = registry.push("bundle", "live", await layer(name));
      expect(await pull()).toMatchObject({
        sources: [{ revision: digest }],
        manifests: [{ metadata: { name } }],
      });
    }
    registry.push("bundle", "live", await layer("three"));
    const blob = [...registry.server.routes.keys()].findLast((path) => path.includes("/blobs/"));
    registry.server.routes.set(blob, await layer("forged"));
    await expect(pull()).rejects.toThrow(/does not match sha256/);
  });
});

describe("signatures", () => {
  it("accepts only commits and tags that an allowed key signed", async () => {
    const { env, createKey } = await createKeyring(world.teardown);
    const keys = [await createKey("release"), await createKey("other")];
    const [release, other] = keys.map(({ id }) => id);
    const gpgKeys = Object.fromEntries(keys.map(({ id, publicKey }) => [id, publicKey]));
    const repo = await world.git.createRepository("signed");
    const git = (...args) => output("git", args, { cwd: repo.folder, env });
    const check = (targetRevision, options) =>
      render(
        { repoURL: repo.url, path: "app", targetRevision },
        { signatureKeys: [release], ...trusting({ gpgKeys }), ...options },
      );

    const unsigned = await repo.commit({ "app/a.yaml": configMap("a") });
    await expect(check("main")).rejects.toMatchObject({
      code: "signature",
      message: expect.stringContaining("is not signed"),
    });
    await git("tag", "--local-user", release, "--message", "v1", "v1");
    expect(await check("v1", { revision: unsigned })).toMatchObject(RENDERED);
    await git("commit", "--allow-empty", `--gpg-sign=${other}`, "--message", "Other");
    await expect(check("main")).rejects.toThrow(`signed by ${other}, which the project does not allow`);
    await git("commit", "--allow-empty", `--gpg-sign=${release}`, "--message", "Signé");
    expect(await check("main")).toMatchObject(RENDERED);
    await expect(check("main", trusting())).rejects.toThrow(
      `signed by ${release}, which is not in argocd-gpg-keys-cm`,
    );

    const input = (await git("cat-file", "commit", "HEAD")).replace("Signé", "Forged");
    const forged = await output("git", ["hash-object", "-t", "commit", "-w", "--stdin"], {
      cwd: repo.folder,
      env,
      input,
    });
    await git("branch", "forged", forged.trim());
    await expect(check("forged")).rejects.toThrow(/bad signature/);
  });
});
