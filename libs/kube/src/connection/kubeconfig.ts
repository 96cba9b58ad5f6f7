import { readFile } from "node:fs/promises";
import { delimiter, dirname, resolve } from "node:path";
import { describeError } from "@flotilla/runtime";
import { KubeError } from "../errors.ts";
import { type AuthConfig, type Connection, decodeBase64, type ExecConfig, parseUrl } from "./connection.ts";

type Fields = Readonly<Record<string, unknown>>;

interface KubeconfigFile {
  readonly path: string;
  readonly content: Fields;
}

/** A cluster, user or context, with the folder that its relative paths start from. */
interface Entry {
  readonly fields: Fields;
  readonly folder: string;
}

/**
 * Reads a kubeconfig. `paths` may be a list, as in KUBECONFIG: the first file to define a name wins.
 * Throws a one-line `BadConfig` error that names the file and the cause.
 */
export function loadKubeconfig(paths: string, contextName?: string): Promise<Connection> {
  return withFiles(paths, (files) => toConnection(files, contextName));
}

/** Each context with the address of its cluster, if it has one. Fails as `loadKubeconfig` does. */
export function kubeconfigContexts(paths: string): Promise<{ name: string; server?: string }[]> {
  return withFiles(paths, async (files) => {
    const namesOf = (type: string): string[] =>
      files.flatMap(({ content }) =>
        list(content, type)
          .filter(isFields)
          .flatMap((item) => text(item, "name") ?? []),
      );
    const clusters = new Set(namesOf("clusters"));
    return [...new Set(namesOf("contexts"))].map((name) => {
      const cluster = text(findEntry(files, "context", name).fields, "cluster") ?? "";
      const server = clusters.has(cluster)
        ? text(findEntry(files, "cluster", cluster).fields, "server")
        : undefined;
      return { name, server };
    });
  });
}

async function withFiles<Value>(
  paths: string,
  read: (files: readonly KubeconfigFile[]) => Promise<Value>,
): Promise<Value> {
  try {
    return await read(await readFiles(paths.split(delimiter).filter(Boolean)));
  } catch (cause) {
    const [firstLine] = describeError(cause).split("\n");
    throw new KubeError("BadConfig", `kubeconfig ${paths}: ${firstLine}`);
  }
}

async function readFiles(paths: readonly string[]): Promise<KubeconfigFile[]> {
  const files: KubeconfigFile[] = [];
  for (const path of paths) {
    const bytes = await readFile(path).catch((error: NodeJS.ErrnoException) => {
      if (error.code === "ENOENT") return undefined;
      throw error.code === "EISDIR" ? new Error("it is a directory") : error;
    });
    if (bytes) files.push({ path, content: await parse(bytes) });
  }
  if (files.length === 0) throw new Error("no such file");
  return files;
}

async function parse(bytes: Buffer): Promise<Fields> {
  const { decodeText, parseYamlDocuments } = await import("@flotilla/yaml");
  const content = parseYamlDocuments(decodeText(bytes))[0] ?? {};
  if (!isFields(content)) throw new Error("expected a mapping with clusters, users and contexts");
  return content;
}

async function toConnection(files: readonly KubeconfigFile[], contextName?: string): Promise<Connection> {
  const name = contextName || files.map((file) => text(file.content, "current-context")).find(Boolean);
  if (!name) throw new Error("it has no current-context");
  const context = findEntry(files, "context", name).fields;
  const cluster = findEntry(files, "cluster", text(context, "cluster") ?? "");
  const userName = text(context, "user");
  const user = userName ? findEntry(files, "user", userName) : { fields: {}, folder: "." };
  const server = text(cluster.fields, "server") ?? "";
  parseUrl(server, "the cluster's server", ["https:", "http:"]);
  const actAs = text(user.fields, "as");
  return {
    server,
    tls: {
      ca: await readPem(cluster, "certificate-authority"),
      cert: await readPem(user, "client-certificate"),
      key: await readPem(user, "client-key"),
      insecure: cluster.fields["insecure-skip-tls-verify"] === true,
      serverName: text(cluster.fields, "tls-server-name"),
    },
    auth: toAuth(user, cluster),
    proxyUrl: text(cluster.fields, "proxy-url"),
    disableCompression: cluster.fields["disable-compression"] === true,
    impersonate: actAs ? { user: actAs, groups: list(user.fields, "as-groups").map(String) } : undefined,
    namespace: text(context, "namespace"),
  };
}

function findEntry(files: readonly KubeconfigFile[], type: string, name: string): Entry {
  for (const file of files) {
    const named = list(file.content, `${type}s`)
      .filter(isFields)
      .find((item) => text(item, "name") === name);
    if (named) return { fields: mapping(named, type) ?? {}, folder: dirname(file.path) };
  }
  throw new Error(`it has no ${type} named "${name}"`);
}

async function readPem({ fields, folder }: Entry, key: string): Promise<string | undefined> {
  const path = text(fields, key);
  const pem =
    decodeBase64(text(fields, `${key}-data`)) ?? (path && (await readFile(resolve(folder, path), "utf8")));
  if (pem && !pem.includes("-----BEGIN")) throw new Error(`${key} is not PEM data`);
  return pem;
}

function toAuth({ fields, folder }: Entry, cluster: Entry): AuthConfig {
  const tokenFile = text(fields, "tokenFile");
  if (tokenFile) return { kind: "tokenFile", path: resolve(folder, tokenFile) };
  const token = text(fields, "token");
  if (token) return { kind: "token", token };
  const exec = mapping(fields, "exec");
  if (exec) return { kind: "exec", exec: toExec(exec, folder, cluster) };
  const provider = mapping(fields, "auth-provider");
  if (provider) {
    const config = Object.entries(mapping(provider, "config") ?? {}).map(([key, value]) => [
      key,
      String(value),
    ]);
    return { kind: "provider", name: text(provider, "name") ?? "", config: Object.fromEntries(config) };
  }
  const username = text(fields, "username");
  return username ? { kind: "basic", username, password: text(fields, "password") ?? "" } : { kind: "none" };
}

function toExec(exec: Fields, folder: string, cluster: Entry): ExecConfig {
  const command = text(exec, "command");
  if (!command) throw new Error("the user's exec block has no command");
  const env = list(exec, "env")
    .filter(isFields)
    .map((variable) => [text(variable, "name"), text(variable, "value") ?? ""]);
  return {
    command: command.includes("/") ? resolve(folder, command) : command,
    args: list(exec, "args").map(String),
    env: Object.fromEntries(env),
    apiVersion: text(exec, "apiVersion") ?? "client.authentication.k8s.io/v1",
    installHint: text(exec, "installHint"),
    provideClusterInfo: exec.provideClusterInfo === true,
    clusterConfig: list(cluster.fields, "extensions")
      .filter(isFields)
      .find(({ name }) => name === "client.authentication.k8s.io/exec")?.extension,
  };
}

function isFields(value: unknown): value is Fields {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

function text(fields: Fields, key: string): string | undefined {
  const value = fields[key] ?? "";
  if (typeof value === "object") throw new Error(`${key} must be text`);
  return String(value) || undefined;
}

function list(fields: Fields, key: string): readonly unknown[] {
  const value = fields[key] ?? [];
  if (!Array.isArray(value)) throw new Error(`${key} must be a list`);
  return value;
}

function mapping(fields: Fields, key: string): Fields | undefined {
  const value = fields[key] ?? undefined;
  if (value !== undefined && !isFields(value)) throw new Error(`${key} must be a mapping`);
  return value;
}
