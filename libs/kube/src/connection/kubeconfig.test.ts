import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { IN_CLUSTER_SERVER } from "@flotilla/proto";
import { afterAll, expect, test } from "vitest";
import { clusterConnection } from "./cluster.ts";
import { loadInCluster } from "./in-cluster.ts";
import { loadKubeconfig } from "./kubeconfig.ts";

const folder = await mkdtemp(join(tmpdir(), "kubeconfig-"));
afterAll(() => rm(folder, { recursive: true }));

const PEM = "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n";
const CONFIG = `current-context: dev
contexts:
- {name: dev, context: {cluster: east, user: ada, namespace: argocd}}
- {name: plugin, context: {cluster: east, user: robot}}
clusters:
- name: east
  cluster: {server: "https://127.0.0.1:6443/k8s", certificate-authority: ca.crt}
users:
- {name: ada, user: {token: s3cret}}
- name: robot
  user:
    exec: {command: ./login, args: [--ttl, 60], env: [{name: A, value: b}], apiVersion: v}
`;

async function save(name, content) {
  await writeFile(join(folder, name), content);
  return join(folder, name);
}
await save("ca.crt", PEM);

test.each([
  ["plain", CONFIG],
  ["with a byte-order mark and CRLF", `\uFEFF${CONFIG.replaceAll("\n", "\r\n")}`],
  ["as UTF-16", Buffer.from(`\uFEFF${CONFIG}`, "utf16le")],
])("a kubeconfig saved %s", async (_, content) => {
  expect(await loadKubeconfig(await save("config", content))).toMatchObject({
    server: "https://127.0.0.1:6443/k8s",
    tls: { ca: PEM, insecure: false },
    auth: { kind: "token", token: "s3cret" },
    namespace: "argocd",
  });
});

test("in a list of files the first definition wins, and missing files are skipped", async () => {
  const paths = [
    join(folder, "none"),
    await save("first", "current-context: plugin"),
    await save("second", CONFIG),
  ];
  expect((await loadKubeconfig(paths.join(":"))).auth.exec).toMatchObject({
    command: join(folder, "login"),
    args: ["--ttl", "60"],
    env: { A: "b" },
  });
});

test.each([
  ["", "it has no current-context"],
  ["just text", "expected a mapping"],
  ["users: [{user: {token: s3cret", "line "],
  ["current-context: x\ncontexts: 5", "contexts must be a list"],
  [CONFIG.replace("current-context: dev", "current-context: prod"), 'no context named "prod"'],
  [CONFIG.replace("user: ada", "user: bob"), 'no user named "bob"'],
  [CONFIG.replace("https://", ""), "server must be a URL"],
  [CONFIG.replace("ca.crt", "lost.crt"), "lost.crt"],
  [
    CONFIG.replace("certificate-authority:", "certificate-authority-data:"),
    "certificate-authority is not PEM",
  ],
])("a bad kubeconfig gives one line that names the cause: %#", async (content, cause) => {
  const path = await save("bad", content);
  const { code, message } = await loadKubeconfig(path).catch((error) => error);
  expect([code, message.startsWith(`kubeconfig ${path}: `)]).toEqual(["BadConfig", true]);
  expect(message).toContain(cause);
  expect(message).not.toMatch(/\n|s3cret/);
});

test("a missing file, a folder and a process outside a pod each say so", async () => {
  await expect(loadKubeconfig(join(folder, "none"))).rejects.toThrow("no such file");
  await expect(loadKubeconfig(folder)).rejects.toThrow("it is a directory");
  await expect(loadInCluster({}, folder)).rejects.toThrow("pass --kubeconfig");
});

test("a pod uses its service account", async () => {
  await save("namespace", "argocd\n");
  expect(
    await loadInCluster({ KUBERNETES_SERVICE_HOST: "::1", KUBERNETES_SERVICE_PORT: "8443" }, folder),
  ).toEqual({
    server: "https://[::1]:8443",
    tls: { ca: PEM },
    auth: { kind: "tokenFile", path: join(folder, "token") },
    namespace: "argocd",
  });
});

test("in-cluster is the hub, and no other cluster gets the hub's credentials", () => {
  const hub = {
    server: "https://127.0.0.1:1",
    tls: { ca: "ca", cert: "cert", key: "key" },
    auth: { kind: "token", token: "hub" },
  };
  expect(clusterConnection({ server: IN_CLUSTER_SERVER, config: {} }, hub)).toBe(hub);
  expect(clusterConnection({ server: IN_CLUSTER_SERVER, config: { bearerToken: "own" } }, hub)).toEqual({
    server: hub.server,
    tls: { ca: "ca" },
    auth: { kind: "token", token: "own" },
  });
  expect(clusterConnection({ server: "https://127.0.0.1:2", config: {} }, hub)).toEqual({
    server: "https://127.0.0.1:2",
    tls: {},
    auth: { kind: "none" },
  });
});
