import { isRecord } from "@flotilla/proto";

/** Beyond this, the outline itself could push a large object past the server's limits. */
const MAX_OUTLINE_BYTES = 64 * 1024;

/** Values go, except where one could be the key of a list item. A Secret's data lies in no list. */
function outline(value: unknown, stepsFromList: number): unknown {
  if (Array.isArray(value)) return value.map((item) => outline(item, 1));
  if (!isRecord(value)) return stepsFromList <= 2 ? value : 0;
  const names = Object.keys(value).filter((name) => value[name] !== undefined);
  return Object.fromEntries(names.sort().map((name) => [name, outline(value[name], stepsFromList + 1)]));
}

/** Which fields and list items a manifest sets, as JSON. Undefined if even that is too large to keep. */
export function outlineRecord(manifest: unknown): string | undefined {
  const record = JSON.stringify(outline(manifest, Number.POSITIVE_INFINITY));
  return Buffer.byteLength(record) <= MAX_OUTLINE_BYTES ? record : undefined;
}
