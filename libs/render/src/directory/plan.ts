import { formatBytes } from "@flotilla/proto";
import { RepoError } from "@flotilla/runtime";
import { digestOf } from "../digest.ts";
import { type JsonnetPlan, planJsonnet } from "../jsonnet/plan.ts";
import { ManifestList } from "../manifests.ts";
import type { RenderContext, RenderPlan } from "../plan.ts";
import { matchesFilter } from "../tree/globs.ts";
import { type DirectoryNode, type FileNode, readInOrder } from "../tree/node.ts";
import { type Located, resolvePath, resolveUnlessLoop } from "../tree/resolve.ts";
import { below, walk } from "../tree/walk.ts";
import { addManifestFile } from "./read.ts";

type Input = Located<FileNode> & { readonly jsonnet?: JsonnetPlan };

export const MANIFEST_NAME = /\.(?:yaml|yml|json|jsonnet)$/;
const NAME_IN_ANY_CASE = new RegExp(MANIFEST_NAME, "i");

function skipped(path: string, reason: string): string {
  return `${path} was passed over, because ${reason}`;
}

export async function planDirectory(
  context: RenderContext,
  folder: Located<DirectoryNode>,
): Promise<RenderPlan> {
  const inputs: Input[] = [];
  const found = await findManifestFiles(context, folder);
  const misnamed = found.map(({ path }) => path).filter((path) => !MANIFEST_NAME.test(path));
  for (const file of found.filter(({ path }) => MANIFEST_NAME.test(path))) {
    if (!file.path.endsWith(".jsonnet")) inputs.push(file);
    else if (!context.settings?.disabledTools?.includes("jsonnet"))
      inputs.push({ ...file, jsonnet: await planJsonnet(context, folder.path, file.path) });
  }
  return {
    type: "Directory",
    key: digestOf([
      "Directory",
      inputs.map(({ path, node, jsonnet }) => [path, jsonnet?.key ?? node.id]),
      ...misnamed,
    ]),
    run(_signal, onSkipped = () => undefined) {
      for (const path of misnamed) onSkipped(skipped(path, "its extension is not in lower case"));
      return renderFiles(context, inputs, onSkipped);
    },
  };
}

/** With those whose extension is right but for its case. */
async function findManifestFiles(
  { root, source, limits }: RenderContext,
  folder: Located<DirectoryNode>,
): Promise<Located<FileNode>[]> {
  const { recurse = false, include, exclude } = source.directory ?? {};
  const files: Located<FileNode>[] = [];
  for (const { path, node } of await walk(folder, { maxFiles: limits.maxFiles, enter: () => recurse })) {
    const isManifest = MANIFEST_NAME.test(path);
    const follow = isManifest ? resolvePath : resolveUnlessLoop;
    const target = node.kind === "link" ? (await follow(root, path))?.node : node;
    if (target?.kind !== "file" || !NAME_IN_ANY_CASE.test(path)) continue;
    const relative = below(folder.path, path);
    if (exclude && matchesFilter(exclude, relative)) continue;
    if (!include || matchesFilter(include, relative)) files.push({ path, node: target });
  }
  return files;
}

async function renderFiles(
  { limits }: RenderContext,
  inputs: readonly Input[],
  onSkipped: (warning: string) => void,
): Promise<Buffer> {
  const unrelated: string[] = [];
  const manifests = new ManifestList(limits.maxManifestSize);
  for await (const { path, bytes, jsonnet } of readInOrder(inputs, limits.maxDirectorySize)) {
    if (jsonnet) {
      for (const value of await jsonnet.run()) manifests.add(value, path);
      continue;
    }
    if (!bytes) {
      const limit = `--max-directory-size (${formatBytes(limits.maxDirectorySize)})`;
      throw new RepoError("limit", `with ${path}, the directory's manifests exceed ${limit}`);
    }
    const passedOver = addManifestFile(manifests, path, bytes);
    if (passedOver?.isSuspect) onSkipped(skipped(path, passedOver.reason));
    else if (passedOver) unrelated.push(skipped(path, passedOver.reason));
  }
  // Beside real manifests, a file of Helm values or the like is no surprise.
  if (manifests.count === 0) for (const warning of unrelated) onSkipped(warning);
  return manifests.toBuffer();
}
