import { formatBytes } from "@flotilla/proto";
import { RepoError } from "@flotilla/runtime";
import { decodeText, recodeUtf16 } from "@flotilla/yaml";

export interface FileNode {
  readonly kind: "file";
  /** Equal ids mean equal content. */
  readonly id: string;
  readonly executable?: boolean;
  /** Undefined, without reading it, if the file is larger than `maxBytes`. */
  read(maxBytes: number): Promise<Buffer | undefined>;
}

export interface DirectoryNode {
  readonly kind: "directory";
  /** Sorted. No name is `.` or `..`, or holds a slash. */
  names(): Promise<readonly string[]>;
  child(name: string): Promise<TreeNode | undefined>;
}

export interface LinkNode {
  readonly kind: "link";
  target(): Promise<string>;
}

/** Part of a read-only tree of files: a Git commit, an archive or a local folder. */
export type TreeNode = FileNode | DirectoryNode | LinkNode;

/** The most that is read of a file that steers a render, such as a kustomization. */
const MAX_TEXT_BYTES = 4 * 1024 * 1024;

export async function readText(file: FileNode, path: string, maxBytes = MAX_TEXT_BYTES): Promise<string> {
  return decodeText((await file.read(maxBytes)) ?? fileTooLarge(path, maxBytes), path);
}

const READ_AHEAD_FILES = 32;
const READ_AHEAD_BYTES = 256 * 1024;

/**
 * Reads files in order, within one budget for all. `bytes` is undefined for the file that breaks it.
 * Small files are asked for together, since each round trip to git costs more than their content.
 */
export async function* readInOrder<Item extends { readonly node: FileNode }>(
  items: readonly Item[],
  maxBytes: number,
): AsyncGenerator<Item & { readonly bytes: Buffer | undefined }> {
  let room = maxBytes;
  for (let start = 0; start < items.length; start += READ_AHEAD_FILES) {
    const batch = items.slice(start, start + READ_AHEAD_FILES);
    const small = await Promise.all(batch.map(({ node }) => node.read(READ_AHEAD_BYTES)));
    for (const [index, item] of batch.entries()) {
      const bytes = small[index] ?? (await item.node.read(room));
      room -= bytes?.length ?? 0;
      yield { ...item, bytes: room < 0 ? undefined : bytes };
    }
  }
}

export function fileTooLarge(path: string, maxBytes: number): never {
  throw new RepoError("limit", `${path} is larger than the limit of ${formatBytes(maxBytes)}`);
}

export function childPath(directory: string, name: string): string {
  return directory === "" ? name : `${directory}/${name}`;
}

/** Recodes a UTF-16 file, which the tools cut into documents as bytes. Any other keeps its bytes and checksum. */
export function asUtf8(file: FileNode, path: string): FileNode {
  return {
    kind: "file",
    id: `utf-8:${file.id}`,
    async read(maxBytes) {
      const bytes = await file.read(maxBytes);
      return bytes && recodeUtf16(bytes, path);
    },
  };
}
