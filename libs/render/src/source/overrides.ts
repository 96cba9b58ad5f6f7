import { type ApplicationSource, applicationSourceSchema, isRecord } from "@flotilla/proto";
import { RepoError } from "@flotilla/runtime";
import { parseYaml } from "@flotilla/yaml";
import type { RenderContext } from "../plan.ts";
import { childPath, type DirectoryNode, readText } from "../tree/node.ts";
import { type Located, resolvePath } from "../tree/resolve.ts";

/** The source with the `.argocd-source` files of its folder merged over it. They cannot move it. */
export async function effectiveSource(
  { source, app, root }: RenderContext,
  folder: Located<DirectoryNode>,
): Promise<ApplicationSource> {
  let result = withoutEmptyBlocks(source);
  for (const name of [".argocd-source.yaml", `.argocd-source-${app.instance}.yaml`]) {
    if (!(await folder.node.child(name))) continue;
    const path = childPath(folder.path, name);
    const file = await resolvePath(root, path);
    if (file?.node.kind !== "file") continue;
    const patch = parseYaml(await readText(file.node, path), path) ?? {};
    const { data, error } = applicationSourceSchema.safeParse(mergePatch(result, patch));
    if (!data) {
      const [issue] = error.issues;
      throw new RepoError("invalid", `${path}: ${issue?.path.join(".") || "the file"}: ${issue?.message}`);
    }
    const { repoURL, path: sourcePath, chart, targetRevision } = source;
    result = { ...data, repoURL, path: sourcePath, chart, targetRevision };
  }
  return result;
}

/** A block that sets nothing, such as `directory: {recurse: false}`, does not choose the tool. */
function withoutEmptyBlocks(source: ApplicationSource): ApplicationSource {
  const kept = <Block>(block: Block): Block | undefined => (isEmpty(block) ? undefined : block);
  return {
    ...source,
    directory: kept(source.directory),
    helm: kept(source.helm),
    kustomize: kept(source.kustomize),
  };
}

function isEmpty(block: unknown): boolean {
  if (!isRecord(block)) return true;
  return Object.entries(block).every(([key, value]) => {
    if (key === "jsonnet") return isEmpty(value);
    return typeof value === "object" && value !== null ? Object.keys(value).length === 0 : !value;
  });
}

/** RFC 7386. */
function mergePatch(target: unknown, patch: unknown): unknown {
  if (!isRecord(patch)) return patch;
  const merged = new Map(Object.entries(isRecord(target) ? target : {}));
  for (const [key, value] of Object.entries(patch)) {
    if (value === null) merged.delete(key);
    else merged.set(key, mergePatch(merged.get(key), value));
  }
  return Object.fromEntries(merged);
}
