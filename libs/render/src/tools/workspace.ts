import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { formatBytes } from "@flotilla/proto";
import { RepoError } from "@flotilla/runtime";
import type { RenderLimits } from "../limits.ts";
import { type FileNode, readInOrder } from "../tree/node.ts";
import type { Trail } from "../tree/resolve.ts";
import { tooManyFiles } from "../tree/walk.ts";

/** The files that a tool will be shown, by path. Paths are relative, and free of links and dots. */
export class Workspace implements Trail {
  readonly #files = new Map<string, FileNode>();
  readonly #links = new Map<string, string>();
  readonly #directories = new Set<string>();

  constructor(private readonly limits: RenderLimits) {}

  has(path: string): boolean {
    return this.#files.has(path);
  }

  files(): Iterable<[path: string, file: FileNode]> {
    return this.#files;
  }

  addFile(path: string, file: FileNode): void {
    if (this.#files.set(path, file).size > this.limits.maxFiles) tooManyFiles("", this.limits.maxFiles);
  }

  addLink(path: string, target: string): void {
    this.#links.set(path, target);
  }

  addDirectory(path: string): void {
    this.#directories.add(path);
  }

  /** A value that differs whenever the content does. */
  identity(): unknown {
    const files = Array.from(this.#files, ([path, { id, executable }]) => [path, id, executable]);
    return [files, [...this.#links], [...this.#directories]];
  }

  /** Writes are synchronous because the files are small: a trip through the thread pool costs more. */
  async writeTo(root: string): Promise<void> {
    const { maxUnpackedSize } = this.limits;
    const parents = [...this.#files.keys(), ...this.#links.keys()].map((path) => dirname(path));
    for (const path of new Set(["", ...this.#directories, ...parents]))
      mkdirSync(join(root, path), { recursive: true });
    const files = Array.from(this.#files, ([path, node]) => ({ path, node }));
    for await (const { path, node, bytes } of readInOrder(files, maxUnpackedSize)) {
      if (!bytes) {
        const limit = `--max-unpacked-size (${formatBytes(maxUnpackedSize)})`;
        throw new RepoError("limit", `with ${path}, the files to render exceed ${limit}`);
      }
      writeFileSync(join(root, path), bytes, { mode: node.executable ? 0o700 : 0o600 });
    }
    // Last, so that nothing is written through one.
    for (const [path, target] of this.#links) symlinkSync(target, join(root, path));
  }
}
