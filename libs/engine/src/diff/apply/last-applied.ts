import { isRecord, type KubeObject, LAST_APPLIED_ANNOTATION } from "@flotilla/proto";
import { foldStringData, OUTLINE_ANNOTATION, withoutServerMetadata } from "../normalize.ts";
import { outlineRecord } from "./outline.ts";

/** The API server's limit on all of an object's annotations together. */
export const MAX_ANNOTATION_BYTES = 256 * 1024;

/** Byte for byte what Go's encoder writes, so that kubectl, Argo CD and Flotilla see nothing to change. */
function encode(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(encode).join(",")}]`;
  if (!isRecord(value)) return JSON.stringify(value ?? null);
  const keys = Object.keys(value).filter((key) => value[key] !== undefined);
  return `{${keys
    .sort()
    .map((key) => `${JSON.stringify(key)}:${encode(value[key])}`)
    .join(",")}}`;
}

function escapeHtml(json: string): string {
  return json.replace(
    /[<>&\u2028\u2029]/g,
    (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

/** The record of a manifest that the next client-side apply will compare with. */
export function lastAppliedRecord(manifest: KubeObject): string {
  const { [LAST_APPLIED_ANNOTATION]: _older, ...annotations } = manifest.metadata.annotations ?? {};
  return `${escapeHtml(encode({ ...manifest, metadata: { ...manifest.metadata, annotations } }))}\n`;
}

export function withLastApplied(manifest: KubeObject): KubeObject {
  const clean = withoutServerMetadata(manifest);
  const annotations = {
    ...clean.metadata.annotations,
    [LAST_APPLIED_ANNOTATION]: lastAppliedRecord(manifest),
  };
  return { ...clean, metadata: { ...clean.metadata, annotations } };
}

function outlineOf(manifest: KubeObject): string | undefined {
  return outlineRecord(foldStringData(withoutServerMetadata(manifest)));
}

/** The manifest with its outline, where that fits, so that a later diff can tell what Git has dropped. */
export function withOutline(manifest: KubeObject): KubeObject {
  const clean = withoutServerMetadata(manifest);
  const record = outlineOf(manifest);
  if (record === undefined) return clean;
  const annotations = { ...clean.metadata.annotations, [OUTLINE_ANNOTATION]: record };
  const outlined = { ...clean, metadata: { ...clean.metadata, annotations } };
  return annotationBytes(outlined) <= MAX_ANNOTATION_BYTES ? outlined : clean;
}

export function annotationBytes({ metadata }: KubeObject): number {
  return Object.entries(metadata.annotations ?? {}).reduce(
    (total, [key, value]) => total + Buffer.byteLength(key) + Buffer.byteLength(String(value)),
    0,
  );
}

/** Whether `manifest` matches the record of the last client-side apply or replace. Undefined where there is none. */
export function isLastApplied(manifest: KubeObject, live: KubeObject): boolean | undefined {
  const record = live.metadata.annotations?.[LAST_APPLIED_ANNOTATION];
  if (record !== undefined) return record === lastAppliedRecord(manifest);
  const outline = live.metadata.annotations?.[OUTLINE_ANNOTATION];
  return outline === undefined ? undefined : outline === outlineOf(manifest);
}
