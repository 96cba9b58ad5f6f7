import { createReadStream } from "node:fs";
import { buffer } from "node:stream/consumers";
import { formatBytes, isRecord } from "@flotilla/proto";
import { describeError } from "@flotilla/runtime";
import { decodeText, readYamlDocuments } from "@flotilla/yaml";
import { usageError } from "./errors.ts";

const MAX_BYTES = 16 << 20;

async function* bounded(stream: AsyncIterable<Buffer>, maxBytes: number): AsyncGenerator<Buffer> {
  let bytes = 0;
  for await (const chunk of stream) {
    bytes += chunk.length;
    if (bytes > maxBytes) throw new Error(`it is larger than ${formatBytes(maxBytes)}`);
    yield chunk;
  }
}

export function originOf(file: string): string {
  return file === "-" ? "standard input" : file;
}

/** The content of a file that the user named. `-` is standard input. */
export function readBytes(file: string, maxBytes: number): Promise<Buffer> {
  return buffer(bounded(file === "-" ? process.stdin : createReadStream(file), maxBytes));
}

/** The text of such a file. One that cannot be read is a usage error. */
export async function readInput(file: string): Promise<string> {
  const bytes = await readBytes(file, MAX_BYTES).catch((error: unknown) => {
    throw usageError(`cannot read ${originOf(file)}: ${describeError(error)}`);
  });
  return decodeText(bytes, originOf(file));
}

export interface FoundObject {
  readonly object: Record<string, unknown>;
  /** `file:line`. */
  readonly origin: string;
}

/** A file's objects of one kind, also inside a List. Other kinds are passed over, and finding none is an error. */
export async function readObjects(
  file: string,
  kind: string,
  onOther?: (origin: string) => void,
): Promise<FoundObject[]> {
  const origin = originOf(file);
  const found: FoundObject[] = [];
  for (const { value, line } of readYamlDocuments(await readInput(file), origin))
    for (const object of isRecord(value) && Array.isArray(value.items) ? value.items : [value]) {
      if (isRecord(object) && object.kind === kind) found.push({ object, origin: `${origin}:${line}` });
      else if (object) onOther?.(`${origin}:${line}`);
    }
  if (found.length === 0) throw usageError(`${origin} holds no ${kind}`);
  return found;
}
