import { promisify } from "node:util";
import { gunzip } from "node:zlib";
import { isRecord } from "@flotilla/proto";
import { describeError, RepoError } from "@flotilla/runtime";
import type { RenderLimits } from "../limits.ts";
import { type FileNode, fileTooLarge } from "../tree/node.ts";
import { leavesRepository } from "../tree/resolve.ts";

const SCHEMA = /(?:^|[/\\])values\.schema\.json[/\\.]*$/;
const SUBCHART = /(?:^|[/\\])charts[/\\].*\.tgz[/\\.]*$/s;
const REFERENCE_KEYS = ["$ref", "$dynamicRef", "$recursiveRef", "$schema"];
const WEB_URL = /^https?:\/\//i;
const MAX_NESTED_ARCHIVES = 10;

/** Refuses a values schema, a packaged subchart's too, that would make Helm open a file of this machine. */
export async function checkSchemas(
  files: Iterable<readonly [path: string, file: FileNode]>,
  { maxUnpackedSize }: RenderLimits,
): Promise<void> {
  let room = maxUnpackedSize;
  const check = async (path: string, bytes: Buffer, depth: number): Promise<void> => {
    if (SCHEMA.test(path)) return checkSchema(path, bytes);
    if (depth === MAX_NESTED_ARCHIVES) throw new RepoError("limit", `${path} is nested too deeply`);
    const tar = await promisify(gunzip)(bytes, { maxOutputLength: Math.max(room, 1) }).catch((error) => {
      if (error instanceof RangeError) fileTooLarge(`${path}, unpacked,`, maxUnpackedSize);
      return notAnArchive(path, error);
    });
    room -= tar.length;
    for (const [name, content] of await relevantEntries(tar).catch((error) => notAnArchive(path, error)))
      await check(`${path}: ${name}`, content, depth + 1);
  };
  for (const [path, file] of files)
    if (isRelevant(path))
      await check(path, (await file.read(maxUnpackedSize)) ?? fileTooLarge(path, maxUnpackedSize), 0);
}

/** A schema on the web can name a file in turn. What Helm then says may quote the file, so it is withheld. */
export function withholdFileErrors(error: unknown): never {
  if (error instanceof RepoError && /file:\/\/\/(?!values\.schema\.json)/i.test(error.message))
    if (/schema/.test(error.message)) leavesRepository("a reference in a values schema");
  throw error;
}

function isRelevant(path: string): boolean {
  return SCHEMA.test(path) || SUBCHART.test(path);
}

function notAnArchive(path: string, error: unknown): never {
  throw new RepoError("render", `${path} is not a packaged chart: ${describeError(error)}`);
}

async function relevantEntries(tar: Buffer): Promise<[string, Buffer][]> {
  const entries = (await import("tar-stream")).default.extract();
  // A fault reaches the loop below.
  entries.on("error", () => undefined);
  entries.end(tar);
  const found: [string, Buffer][] = [];
  for await (const entry of entries) {
    const chunks: Buffer[] = [];
    for await (const chunk of entry as AsyncIterable<Buffer>) chunks.push(chunk);
    const { name, type } = entry.header;
    if (type !== "directory" && isRelevant(name)) found.push([name, Buffer.concat(chunks)]);
  }
  return found;
}

/** Helm reads a schema as `file:///values.schema.json`, so even a relative reference starts at the disk's root. */
function checkSchema(path: string, bytes: Buffer): void {
  const root = parseSchema(bytes);
  const isOnWeb = hasWebBase(root);
  // Every value is looked at, since a pointer can make a schema of any.
  const pending = [root];
  while (pending.length > 0) {
    for (const [key, value] of Object.entries(pending.pop() ?? {})) {
      if (typeof value === "object") pending.push(value);
      if (typeof value !== "string") continue;
      const isRelative = !/^[^/?#]*:/.test(value);
      const isSafe = /^(?:#|$|urn:)/.test(value) || WEB_URL.test(value) || (isOnWeb && isRelative);
      if (REFERENCE_KEYS.includes(key) ? !isSafe : /^\$?id$/.test(key) && /^file:/i.test(value))
        leavesRepository(`the ${key} ${value} in ${path}`);
    }
  }
}

/** Draft 4 has no `$id`, and drafts up to 7 ignore one that stands beside a `$ref`. */
function hasWebBase(root: unknown): boolean {
  if (!isRecord(root) || "$ref" in root || !WEB_URL.test(String(root.$id))) return false;
  return /^https?:\/\/json-schema\.org\/(?!draft-04)/.test(String(root.$schema ?? "http://json-schema.org/"));
}

/** What is not JSON is left for Helm to report. */
function parseSchema(bytes: Buffer): unknown {
  try {
    return JSON.parse(bytes.toString().replace(/^\uFEFF+/, ""));
  } catch (error) {
    if (error instanceof SyntaxError) return undefined;
    throw error;
  }
}
