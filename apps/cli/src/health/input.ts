import { isRecord, type KubeObject } from "@flotilla/proto";
import { DEFAULT_YAML_LIMITS, decodeText, readYamlDocuments } from "@flotilla/yaml";
import { originOf, readBytes } from "../program/input.ts";

/** Every object of the stream, with lists opened. Nothing is returned unless all of it is sound. */
export async function readObjects(file: string): Promise<KubeObject[]> {
  const origin = originOf(file);
  const bytes = await readBytes(file, DEFAULT_YAML_LIMITS.maxLength).catch((cause: unknown) => {
    throw new Error(`cannot read ${origin}`, { cause });
  });
  const documents = [...readYamlDocuments(decodeText(bytes, origin), origin)];
  return documents.flatMap(({ value, line }) => objectsOf(value, `${origin}:${line}`));
}

function objectsOf(value: unknown, place: string): KubeObject[] {
  const isList = isRecord(value) && String(value.kind).endsWith("List") && Array.isArray(value.items);
  const items = isList ? value.items : value;
  if (Array.isArray(items)) return items.flatMap((item) => objectsOf(item, place));
  if (!isRecord(value) || typeof value.apiVersion !== "string" || typeof value.kind !== "string") {
    throw new Error(`${place}: expected a Kubernetes object, with an apiVersion and a kind`);
  }
  const metadata = isRecord(value.metadata) ? value.metadata : {};
  return [{ ...value, apiVersion: value.apiVersion, kind: value.kind, metadata }];
}
