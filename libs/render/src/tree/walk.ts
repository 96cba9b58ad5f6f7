import { RepoError } from "@flotilla/runtime";
import { childPath, type DirectoryNode, type TreeNode } from "./node.ts";
import type { Located } from "./resolve.ts";

export type WalkOptions = {
  readonly maxFiles: number;
  /** Whether to enter a directory. All are entered without it. */
  readonly enter?: (path: string) => boolean;
};

/** Everything below `start`, depth first and by name. Links are listed, not followed. */
export async function walk(
  start: Located<DirectoryNode>,
  options: WalkOptions,
): Promise<Located<TreeNode>[]> {
  const found: Located<TreeNode>[] = [];
  const visit = async (directory: DirectoryNode, directoryPath: string): Promise<void> => {
    for (const name of await directory.names()) {
      const node = await directory.child(name);
      if (!node) continue;
      const path = childPath(directoryPath, name);
      if (found.push({ path, node }) > options.maxFiles) tooManyFiles(start.path, options.maxFiles);
      if (node.kind === "directory" && options.enter?.(path) !== false) await visit(node, path);
    }
  };
  await visit(start.node, start.path);
  return found;
}

export function tooManyFiles(what: string, maxFiles: number): never {
  throw new RepoError("limit", `${what || "the source"} has more than --max-files (${maxFiles}) entries`);
}

/** `path` without the leading `directory`. */
export function below(directory: string, path: string): string {
  return directory === "" ? path : path.slice(directory.length + 1);
}
