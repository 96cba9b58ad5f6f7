import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdir, readdir, readFile, writeFile } from "node:fs/promises";
import { delimiter, join } from "node:path";
import { expect, test } from "vitest";
import {
  closeAfterTest,
  commandOf,
  configMap,
  output,
  secretManifest,
  waitFor,
  worldForTest,
} from "../../support/index.ts";
import {
  createCertificate,
  createSshKey,
  publishCharts,
  startSshServer,
  startWebServer,
  TestRegistry,
} from "../../support/sources/index.ts";

const login = { username: "deployer", password: "right-password-1" };
const WRONG = "wrong-password-2";

/** Every command's output is searched for credentials, as is the command line of every git that it starts. */
async function setUp() {
  const world = await worldForTest({ clusters: 0 });
  const [bin, scratch, commandLines] = ["bin", "scratch", "command-lines"].map((name) =>
    join(world.folder, name),
  );
  await Promise.all([mkdir(bin), mkdir(scratch), writeFile(commandLines, "")]);
  const git = (await output("sh", ["-c", "command -v git"])).trim();
  await writeFile(join(bin, "git"), `#!/bin/sh\necho "$@" >> '${commandLines}'\nexec '${git}' "$@"\n`, {
    mode: 0o755,
  });
  const flotilla = async (line, env = {}) => {
    const base = { PATH: bin + delimiter + process.env.PATH, TMPDIR: scratch, FLOTILLA_DEBUG: "1" };
    const result = await world.flotilla.cli(line.split(" "), { env: { ...base, ...env } });
    const seen = result.stdout + result.stderr + (await readFile(commandLines, "utf8"));
    for (const password of [login.password, WRONG])
      for (const secret of [password, btoa(`${login.username}:${password}`), "PRIVATE KEY"])
        expect(seen, line).not.toContain(secret);
    expect(await readdir(scratch)).toEqual([]);
    return result;
  };
  const file = async (name, content) => {
    await writeFile(join(world.folder, name), content);
    return join(world.folder, name);
  };
  const stored = async () =>
    (await world.objects.list("Secret", world.namespace)).map(({ data }) =>
      Object.fromEntries(Object.entries(data).map(([key, value]) => [key, atob(value)])),
    );
  return { world, flotilla, file, stored, commandLines, scratch };
}

const works = (text) => ({ code: 0, stdout: expect.stringContaining(text) });
const fails = (code, text) => ({ code, stderr: expect.stringMatching(text) });
const as = (password) => `--username ${login.username} --password ${password}`;

test("Git over HTTPS is stored only once the certificate and the password are good", async () => {
  const { world, flotilla, file, stored, commandLines } = await setUp();
  await (await world.git.createRepository("private", login)).commit({ "a.yaml": configMap("a") });
  const tls = await createCertificate();
  const web = closeAfterTest(await startWebServer({ tls, upstream: world.git.url }));
  const url = `${web.url}/private.git`;
  expect(await flotilla(`repo add ${url} ${as(login.password)}`)).toMatchObject(
    fails(4, /argocd-tls-certs-cm/),
  );
  const trust = `cert add-tls 127.0.0.1 --from ${await file("with-key.pem", tls.key + tls.cert)}`;
  expect(await flotilla(trust)).toMatchObject(works("CN=sources"));
  expect((await world.objects.get("ConfigMap", world.namespace, "argocd-tls-certs-cm")).data).toEqual({
    "127.0.0.1": tls.cert,
  });
  expect(await flotilla(`repo add ${url}`)).toMatchObject(fails(4, /authentication is required/));
  expect(await flotilla(`repo add ${url} ${as(WRONG)}`)).toMatchObject(fails(4, /Authentication failed/));
  expect(await flotilla(`repo add ${web.url}/absent.git ${as(login.password)}`)).toMatchObject(
    fails(4, /not found/),
  );
  expect(await flotilla(`repo add ${url} ${as(login.password)} --dry-run`)).toMatchObject(
    works("would be registered"),
  );
  expect(await stored()).toEqual([]);
  expect(await readFile(commandLines, "utf8")).toContain(`ls-remote --heads -- ${url}`);

  const withLogin = url.replace("//", `//${login.username}:${login.password}@`);
  expect(await flotilla(`repo add ${withLogin}`)).toMatchObject(works("it has 1 branch."));
  expect(await stored()).toEqual([{ url, type: "git", ...login }]);
  expect(
    await flotilla(`repo add ${url} --username deployer`, {
      FLOTILLA_PASSWORD: login.password,
      FLOTILLA_OUTPUT: "json",
    }),
  ).toMatchObject(works("is already registered"));
  expect(await flotilla("repo list --refresh hard")).toMatchObject(works("Successful"));

  const replace = `repo add ${url} --bearer-token ${WRONG} --skip-test`;
  expect(await flotilla(replace)).toMatchObject(fails(1, /--upsert/));
  expect(await flotilla(`${replace} --upsert`)).toMatchObject(works("was not tested"));
  expect(await stored()).toEqual([{ url, type: "git", bearerToken: WRONG }]);
  const listed = await flotilla("repo list --refresh -o json");
  expect([listed.code, JSON.parse(listed.stdout)]).toMatchObject([
    1,
    [{ url, login: "token", status: "Failed" }],
  ]);
  expect(await flotilla(`repo rm ${url.replace(".git", "")}`)).toMatchObject(works("is removed"));
  expect(await stored()).toEqual([]);
});

test("a server that repeats the password, or never answers, gives an error without it", async () => {
  const { world, flotilla } = await setUp();
  const web = closeAfterTest(await startWebServer());
  web.routes.set("/echo.git/info/refs", ({ headers }, response) =>
    response
      .writeHead(403, { "content-type": "text/plain" })
      .end(`no entry for ${headers.authorization} or ${WRONG}`),
  );
  expect(await flotilla(`repo add ${web.url}/echo.git ${as(WRONG)} --force-http-basic-auth`)).toMatchObject(
    fails(4, /no entry for Basic \*\*\* or \*\*\*/),
  );
  world.git.fault = "hang";
  expect(await flotilla(`repo add ${world.repo.url} ${as(WRONG)} --timeout 1`)).toMatchObject(
    fails(4, /1s.*--skip-test/),
  );
  expect(await flotilla(`repo add ${world.repo.url} --pasword=${WRONG}`)).toMatchObject(
    fails(2, /'--pasword'/),
  );
});

test("Ctrl-C during the test leaves no private key on disk", async () => {
  const { world, file, scratch } = await setUp();
  const { cert, key } = await createCertificate();
  world.git.fault = "hang";
  const keys = [
    "--tls-client-cert-path",
    await file("cert", cert),
    "--tls-client-cert-key-path",
    await file("key", key),
  ];
  const hub = ["--kubeconfig", world.kubeconfig, "-n", world.namespace];
  const child = spawn(await commandOf("current"), ["repo", "add", world.repo.url, ...keys, ...hub], {
    env: { ...process.env, TMPDIR: scratch },
  });
  await waitFor("git to ask", async () => world.git.requests.total > 0);
  expect(await readdir(scratch, { recursive: true })).toContainEqual(expect.stringContaining("sslKey"));
  child.kill("SIGINT");
  expect(await once(child, "exit")).toEqual([null, "SIGINT"]);
  expect(await readdir(scratch)).toEqual([]);
});

test("Git over SSH needs a host that the hub knows, and the right key", async () => {
  const { world, flotilla, file, stored } = await setUp();
  const ssh = closeAfterTest(await startSshServer(world.repo));
  const add = async (key) => flotilla(`repo add ${ssh.url} --ssh-private-key-path ${await file("key", key)}`);
  expect(await add(ssh.privateKey)).toMatchObject(fails(4, /argocd-ssh-known-hosts-cm/));
  const knownHosts = await file("known_hosts", ssh.knownHosts);
  const [, fingerprint, host] = (await output("ssh-keygen", ["-l", "-f", knownHosts])).split(" ");
  expect(await flotilla(`cert add-ssh --batch --from ${knownHosts}`)).toMatchObject(works(fingerprint));
  expect(await add(createSshKey())).toMatchObject(fails(4, /Permission denied/));
  const locked = join(world.folder, "locked");
  await output("ssh-keygen", ["-q", "-t", "ed25519", "-N", "a passphrase", "-f", locked]);
  expect(await flotilla(`repo add ${ssh.url} --ssh-private-key-path ${locked}`)).toMatchObject(
    fails(2, /has a passphrase/),
  );
  expect(await flotilla(`repo add ${ssh.url} --ssh-private-key-path ${locked}.pub`)).toMatchObject(
    fails(2, /pass the private key/),
  );
  expect(await add(ssh.privateKey)).toMatchObject(works("no branches yet"));
  expect(await stored()).toEqual([{ url: ssh.url, type: "git", sshPrivateKey: ssh.privateKey }]);
  expect(await flotilla("cert list")).toMatchObject(works(host));
  expect(await flotilla(`cert rm ${host}`)).toMatchObject(works(fingerprint));
  expect(await world.objects.find("ConfigMap", world.namespace, "argocd-ssh-known-hosts-cm")).toBeUndefined();
  expect(await flotilla("repo list --refresh")).toMatchObject({
    code: 1,
    stdout: expect.stringContaining("cert add-ssh"),
  });
});

test("a chart repository must serve an index, and a registry must accept the login", async () => {
  const { flotilla, stored } = await setUp();
  const charts = closeAfterTest(await startWebServer({ login }));
  await publishCharts(charts, { web: ["1.0.0"] });
  charts.routes.set("/portal/index.yaml", "<html>Sign in</html>");
  const helm = "--type helm --name own";
  expect(await flotilla(`repo add ${charts.url} ${helm} ${as(WRONG)}`)).toMatchObject(fails(4, /HTTP 401/));
  expect(await flotilla(`repo add ${charts.url}/portal ${helm} ${as(login.password)}`)).toMatchObject(
    fails(4, /is not the index/),
  );
  expect(await flotilla(`repo add ${charts.url} ${helm} ${as(login.password)}`)).toMatchObject(
    works("its index can be read"),
  );

  const registry = new TestRegistry(closeAfterTest(await startWebServer()), login);
  await registry.pushChart("charts", "web", "1.0.0");
  const { host } = registry.server;
  for (const [target, proof] of [
    [`oci://${host}/charts/web`, "it has 1 tag."],
    [`${host}/charts ${helm} --enable-oci`, "accepts the login"],
    [`${host} ${helm} --enable-oci`, "accepts the login"],
  ]) {
    const add = `repo add ${target} --insecure-oci-force-http`;
    expect(await flotilla(`${add} ${as(WRONG)}`)).toMatchObject(fails(4, /HTTP 401/));
    expect(await flotilla(`${add} ${as(login.password)}`)).toMatchObject(works(proof));
  }
  expect(await stored()).toHaveLength(4);
});

test("templates lend their login, and rm tells apart the Secrets of one URL", async () => {
  const { world, flotilla, stored } = await setUp();
  const { url } = await world.git.createRepository("team/private", login);
  await world.objects.create(
    secretManifest("repo-creds", { name: "team" }, { url: `${world.git.url}/team`, ...login }),
    world.namespace,
  );
  await world.objects.create(
    secretManifest("repository", { name: "broken" }, { url: `${url}2`, type: "svn" }),
    world.namespace,
  );
  expect(await flotilla(`repo add ${url} --project absent`)).toMatchObject(
    fails(4, /project "absent" does not exist/),
  );
  for (const flags of ["", " --project default"])
    expect(await flotilla(`repo add ${url}${flags}`)).toMatchObject(works("The connection works"));
  expect((await flotilla("repo list")).stdout).toMatch(
    /team\* +git +- +password[\s\S]* template [\s\S]*Secret broken is malformed/,
  );
  expect(await flotilla(`repo rm ${url}`)).toMatchObject(fails(1, /several Secrets/));
  for (const target of [`${url} --project default`, url, "broken"])
    expect(await flotilla(`repo rm ${target}`)).toMatchObject(works("is removed"));
  expect(await stored()).toHaveLength(1);
});
