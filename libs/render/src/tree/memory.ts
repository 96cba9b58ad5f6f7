import type { DirectoryNode, FileNode, TreeNode } from "./node.ts";

/** A directory that is filled in by path. */
export class MemoryDirectory implements DirectoryNode {
  readonly kind = "directory";
  readonly #children = new Map<string, TreeNode>();

  async names(): Promise<string[]> {
    return [...this.#children.keys()].sort();
  }

  async child(name: string): Promise<TreeNode | undefined> {
    return this.#children.get(name);
  }

  /** Makes the directories of `names`, in place of whatever else is there. */
  directory(names: readonly string[]): MemoryDirectory {
    let here: MemoryDirectory = this;
    for (const name of names) {
      const existing = here.#children.get(name);
      const next = existing instanceof MemoryDirectory ? existing : new MemoryDirectory();
      here.#children.set(name, next);
      here = next;
    }
    return here;
  }

  put(names: readonly string[], node: TreeNode): void {
    this.directory(names.slice(0, -1)).#children.set(names.at(-1) ?? "", node);
  }
}

/** `id` must change whenever the content does. Short content can be its own id. */
export function memoryFile(content: string | Buffer, id = `text:${content}`): FileNode {
  const bytes = Buffer.from(content);
  return { kind: "file", id, read: async (maxBytes) => (bytes.length > maxBytes ? undefined : bytes) };
}
