import { isRecord } from "@flotilla/proto";
import { RepoError } from "@flotilla/runtime";
import type { RenderLimits } from "../limits.ts";
import type { FileNode } from "../tree/node.ts";
import { leavesRepository } from "../tree/resolve.ts";
import { readUnpacked } from "./unpack.ts";

const SCHEMA = /(?:^|[/\\])values\.schema\.json[/\\.]*$/;
const REFERENCE_KEYS = ["$ref", "$dynamicRef", "$recursiveRef", "$schema"];
const WEB_URL = /^https?:\/\//i;

/** Refuses a values schema, a packaged subchart's too, that would make Helm open a file of this machine. */
export async function checkSchemas(
  files: Iterable<readonly [path: string, file: FileNode]>,
  { maxUnpackedSize }: RenderLimits,
): Promise<void> {
  for await (const [path, bytes] of readUnpacked(files, (name) => SCHEMA.test(name), maxUnpackedSize))
    checkSchema(path, bytes);
}

/** A schema on the web can name a file in turn. What Helm then says may quote the file, so it is withheld. */
export function withholdFileErrors(error: unknown): never {
  if (error instanceof RepoError && /file:\/\/\/(?!values\.schema\.json)/i.test(error.message))
    if (/schema/.test(error.message)) leavesRepository("a reference in a values schema");
  throw error;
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
