import { createReadStream } from "node:fs";
import { buffer } from "node:stream/consumers";
import { parseSetDefinition, type SetDefinition } from "@flotilla/appset";
import { isRecord } from "@flotilla/proto";
import { describeError } from "@flotilla/runtime";
import { decodeText, readYamlDocuments } from "@flotilla/yaml";
import { usageError } from "../program/errors.ts";

const MAX_BYTES = 16 << 20;

async function* bounded(stream: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  let bytes = 0;
  for await (const chunk of stream) {
    bytes += chunk.length;
    if (bytes > MAX_BYTES) throw new Error(`it is larger than ${MAX_BYTES >> 20} MiB`);
    yield chunk;
  }
}

/** The ApplicationSets of a file, also inside a List. Other kinds are passed over. */
export async function readSets(file: string, namespace: string): Promise<SetDefinition[]> {
  const origin = file === "-" ? "standard input" : file;
  const bytes = await buffer(bounded(file === "-" ? process.stdin : createReadStream(file))).catch(
    (error: unknown) => {
      throw usageError(`cannot read ${origin}: ${describeError(error)}`);
    },
  );
  const sets = [...readYamlDocuments(decodeText(bytes, origin), origin)].flatMap(({ value, line }) =>
    (isRecord(value) && Array.isArray(value.items) ? value.items : [value])
      .filter((object) => isRecord(object) && object.kind === "ApplicationSet")
      .map((object) => parseSetDefinition(object, namespace, `${origin}:${line}`)),
  );
  if (sets.length === 0) throw usageError(`${origin} holds no ApplicationSet`);
  return sets;
}
