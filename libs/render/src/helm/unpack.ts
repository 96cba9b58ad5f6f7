import { promisify } from "node:util";
import { gunzip } from "node:zlib";
import { describeError, RepoError } from "@flotilla/runtime";
import { type FileNode, fileTooLarge } from "../tree/node.ts";

const SUBCHART = /(?:^|[/\\])charts[/\\].*\.tgz[/\\.]*$/s;
const MAX_NESTED_ARCHIVES = 10;

type Content = readonly [path: string, bytes: Buffer];

/**
 * Reads the wanted files of a chart, those within packaged subcharts too. Such a file's path is the archive's,
 * a colon and its own. `maxBytes` bounds each file, and all that is unpacked.
 */
export async function* readUnpacked(
  files: Iterable<readonly [path: string, file: FileNode]>,
  isWanted: (path: string) => boolean,
  maxBytes: number,
): AsyncGenerator<Content> {
  const isRelevant = (path: string): boolean => isWanted(path) || SUBCHART.test(path);
  let room = maxBytes;
  async function* open(path: string, name: string, bytes: Buffer, depth: number): AsyncGenerator<Content> {
    if (!SUBCHART.test(name)) return yield [path, bytes];
    if (depth === MAX_NESTED_ARCHIVES) throw new RepoError("limit", `${path} is nested too deeply`);
    const tar = await promisify(gunzip)(bytes, { maxOutputLength: Math.max(room, 1) }).catch((error) => {
      if (error instanceof RangeError) fileTooLarge(`${path}, unpacked,`, maxBytes);
      return notAnArchive(path, error);
    });
    room -= tar.length;
    for (const [inner, content] of await entriesOf(tar, isRelevant).catch((error) =>
      notAnArchive(path, error),
    ))
      yield* open(`${path}: ${inner}`, inner, content, depth + 1);
  }
  for (const [path, file] of files)
    if (isRelevant(path))
      yield* open(path, path, (await file.read(maxBytes)) ?? fileTooLarge(path, maxBytes), 0);
}

function notAnArchive(path: string, error: unknown): never {
  throw new RepoError("render", `${path} is not a packaged chart: ${describeError(error)}`);
}

async function entriesOf(tar: Buffer, isRelevant: (path: string) => boolean): Promise<Content[]> {
  const entries = (await import("tar-stream")).default.extract();
  // A fault reaches the loop below.
  entries.on("error", () => undefined);
  entries.end(tar);
  const found: Content[] = [];
  for await (const entry of entries) {
    const chunks: Buffer[] = [];
    for await (const chunk of entry as AsyncIterable<Buffer>) chunks.push(chunk);
    const { name, type } = entry.header;
    if (type !== "directory" && isRelevant(name)) found.push([name, Buffer.concat(chunks)]);
  }
  return found;
}
