import { posix } from "node:path";
import type { DirectoriesReply, FilesReply, FilesRequest, GitRequest } from "@flotilla/proto";
import { fileTooLarge, matchesDoublestar, matchesPathspec, resolvePath, walk } from "@flotilla/render";
import { decodeText } from "@flotilla/yaml";
import { type OpenSource, openSource, type Session } from "./open.ts";

/** A listing covers a whole repository, which may hold more files than any one render. */
const MAX_ENTRIES = 1_000_000;

function open(session: Session, request: GitRequest): Promise<OpenSource> {
  const { repoURL, revision: targetRevision, credentials } = request;
  return openSource(session, request, { source: { repoURL, targetRevision }, credentials });
}

export async function listDirectories(session: Session, request: GitRequest): Promise<DirectoriesReply> {
  const { root, revision } = await open(session, request);
  const isShown = (path: string): boolean => !posix.basename(path).startsWith(".");
  const entries = await walk({ path: "", node: root }, { maxFiles: MAX_ENTRIES, enter: isShown });
  const directories = entries.filter(({ path, node }) => node.kind === "directory" && isShown(path));
  return { revision, directories: directories.map(({ path }) => path).sort() };
}

export async function readFiles(session: Session, request: FilesRequest): Promise<FilesReply> {
  const { root, revision } = await open(session, request);
  const { include, exclude = [], globbing } = request;
  const matches = globbing === "doublestar" ? matchesDoublestar : matchesPathspec;
  const patterns = include.map((pattern) => posix.normalize(pattern));
  const enter = (path: string): boolean => patterns.some((pattern) => mayMatchBelow(pattern, path));
  const maxBytes = session.limits.maxManifestSize;
  const files: { path: string; text: string }[] = [];
  let room = maxBytes;
  for (const { path } of await walk({ path: "", node: root }, { maxFiles: MAX_ENTRIES, enter })) {
    if (
      !patterns.some((pattern) => matches(pattern, path)) ||
      exclude.some((pattern) => matches(pattern, path))
    )
      continue;
    const file = (await resolvePath(root, path))?.node;
    if (file?.kind !== "file") continue;
    const bytes = (await file.read(room)) ?? fileTooLarge(`the set of files up to ${path}`, maxBytes);
    room -= bytes.length;
    files.push({ path, text: decodeText(bytes, path) });
  }
  return { revision, files: files.sort((a, b) => (a.path < b.path ? -1 : 1)) };
}

/** Only directories along the pattern's fixed beginning, or below it, need to be read. */
function mayMatchBelow(pattern: string, directory: string): boolean {
  const fixed = pattern.replace(/^\.$|[*?[{\\].*/s, "");
  return fixed.startsWith(`${directory}/`) || `${directory}/`.startsWith(fixed);
}
