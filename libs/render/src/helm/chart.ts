import { posix } from "node:path";
import { isRecord } from "@flotilla/proto";
import { RepoError } from "@flotilla/runtime";
import { parseConstraint, parseVersion } from "@flotilla/semver";
import { parseYaml } from "@flotilla/yaml";
import type { RenderContext } from "../plan.ts";
import type { Workspace } from "../tools/workspace.ts";
import { asUtf8, childPath, type DirectoryNode, type FileNode, readText } from "../tree/node.ts";
import { fromDirectory, type Located, leavesRepository, resolvePath } from "../tree/resolve.ts";
import { below, tooManyFiles, walk } from "../tree/walk.ts";

const TEMPLATE = /(?:^|\/)(?:templates|crds)\/.*\.(?:ya?ml|json|tpl|txt)$/;

type Files = Map<string, FileNode>;
type Dependency = { readonly name: string; readonly version: string; readonly repository: string };

/** A chart to download. It is pinned if its version is exact, so that the download is always the same. */
export type RemoteDependency = Dependency & { readonly pinned: boolean };

/**
 * Adds the chart as `chart/`. If one of its dependencies is not vendored, all are built, as
 * `helm dependency build` does: local ones are added here, and those to download are returned.
 */
export async function addChart(
  context: RenderContext,
  folder: Located<DirectoryNode>,
  workspace: Workspace,
): Promise<RemoteDependency[]> {
  const files = await listFiles(context, folder);
  if (!files.has("Chart.yaml"))
    throw new RepoError("not-found", `${folder.path || "the source"} has no Chart.yaml`);
  const declared = await readDependencies(files, folder.path, ["requirements.yaml", "Chart.yaml"]);
  const vendored = declared.length > 0 ? await vendoredNames(files, folder.path) : [];
  const wanted = declared.every(({ name }) => vendored.includes(name)) ? [] : declared;
  for (const [path, file] of files) {
    const replaced = wanted.some(({ name, repository }) => repository && packagedName(path) === name);
    if (!replaced) workspace.addFile(`chart/${path}`, file);
  }

  const locked =
    wanted.length > 0 ? await readDependencies(files, folder.path, ["Chart.lock", "requirements.lock"]) : [];
  const remote: RemoteDependency[] = [];
  for (const dependency of wanted.filter(({ repository }) => repository !== "")) {
    if (dependency.repository.startsWith("file://"))
      await addLocalChart(context, folder.path, dependency, workspace);
    else remote.push(pin(dependency, locked, folder.path));
  }
  return remote;
}

/** The files below a folder by relative path. Links are replaced by what they lead to, as Helm reads them. */
async function listFiles({ root, limits }: RenderContext, folder: Located<DirectoryNode>): Promise<Files> {
  const files: Files = new Map();
  let entries = 0;
  const visit = async (
    start: Located<DirectoryNode>,
    prefix: string,
    via: readonly string[],
  ): Promise<void> => {
    for (const { path, node } of await walk(start, limits)) {
      if (++entries > limits.maxFiles) tooManyFiles(folder.path, limits.maxFiles);
      const name = childPath(prefix, below(start.path, path));
      const target = node.kind === "link" ? await resolvePath(root, path) : { path, node };
      if (target?.node.kind === "file")
        files.set(name, TEMPLATE.test(name) ? asUtf8(target.node, path) : target.node);
      else if (node.kind === "link" && target) {
        if (via.includes(path)) throw new RepoError("invalid", `the symlink ${path} is part of a loop`);
        await visit({ path: target.path, node: target.node }, name, [...via, path]);
      }
    }
  };
  await visit(folder, "", []);
  return files;
}

async function readFields(files: Files, folder: string, name: string): Promise<Record<string, unknown>> {
  const file = files.get(name);
  const path = childPath(folder, name);
  const content = file && parseYaml(await readText(file, path), path);
  return isRecord(content) ? content : {};
}

/** From the first of `names` that lists any. */
async function readDependencies(
  files: Files,
  folder: string,
  names: readonly string[],
): Promise<Dependency[]> {
  for (const name of names) {
    const { dependencies } = await readFields(files, folder, name);
    if (!Array.isArray(dependencies)) continue;
    return dependencies.filter(isRecord).map((entry) => ({
      name: String(entry.name ?? ""),
      version: String(entry.version ?? ""),
      repository: String(entry.repository ?? ""),
    }));
  }
  return [];
}

function packagedName(path: string): string | undefined {
  return /^charts\/([^/]+?)(?:-v?\d+\.\d+[^/]*)?\.tgz$/.exec(path)?.[1];
}

async function vendoredNames(files: Files, folder: string): Promise<unknown[]> {
  const names: unknown[] = [];
  for (const path of files.keys()) {
    const unpacked = /^charts\/[^/]+\/Chart\.yaml$/.test(path);
    names.push(unpacked ? (await readFields(files, folder, path)).name : packagedName(path));
  }
  return names;
}

async function addLocalChart(
  context: RenderContext,
  folder: string,
  { name, repository }: Dependency,
  workspace: Workspace,
): Promise<void> {
  const path = repository.slice("file://".length);
  if (posix.isAbsolute(path)) leavesRepository(`the dependency ${repository}`);
  const found = await resolvePath(context.root, fromDirectory(folder, path));
  if (found?.node.kind !== "directory")
    throw new RepoError("not-found", `the dependency ${name} is not at ${repository}`);
  const target = `chart/charts/local-${encodeURIComponent(name)}`;
  for (const [relative, file] of await listFiles(context, { path: found.path, node: found.node }))
    workspace.addFile(`${target}/${relative}`, file);
}

function pin(dependency: Dependency, locked: readonly Dependency[], folder: string): RemoteDependency {
  const { name, version } = dependency;
  if (locked.length === 0)
    return { ...dependency, pinned: /^v?\d+\.\d+\.\d+(?:[-+][\w.+-]+)?$/.test(version) };
  const allows = parseConstraint(version || "*");
  const entry = locked.find((one) => {
    const parsed = parseVersion(one.version);
    return one.name === name && parsed && allows?.(parsed);
  });
  if (entry) return { ...dependency, version: entry.version, pinned: true };
  const lock = childPath(folder, "Chart.lock");
  throw new RepoError(
    "render",
    `${lock} has no ${name} ${version}; run helm dependency update and commit it`,
  );
}
