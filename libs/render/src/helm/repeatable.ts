import { TemplateError } from "@flotilla/gotemplate";
import { RepoError } from "@flotilla/runtime";
import type { FileNode } from "../tree/node.ts";
import { callsInTemplates, callsInText, reachesChance } from "./chance.ts";
import { readUnpacked } from "./unpack.ts";

const MAX_READ_BYTES = 16 * 1024 * 1024;
const TEMPLATES = /(?:^|\/)templates\//;

/**
 * Whether nothing that Helm is given names a way to use chance or time. False for a chart that is too large
 * to read, or whose text is not understood.
 */
export async function looksRepeatable(
  files: Iterable<readonly [path: string, file: FileNode]>,
  args: readonly string[],
): Promise<boolean> {
  const calls = [args.map(callsInText)];
  let room = MAX_READ_BYTES;
  try {
    for await (const [path, bytes] of readUnpacked(files, () => true, MAX_READ_BYTES)) {
      room -= bytes.length;
      if (room < 0) return false;
      const text = bytes.toString();
      // Helm also reads values in UTF-16, where a zero byte stands between the letters of a name.
      calls.push(TEMPLATES.test(path) ? callsInTemplates(text) : [callsInText(text.replaceAll("\0", ""))]);
    }
  } catch (error) {
    if (error instanceof RepoError || error instanceof TemplateError) return false;
    throw error;
  }
  return !reachesChance(calls.flat());
}
