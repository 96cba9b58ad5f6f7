import { isRecord } from "@flotilla/proto";
import { asRecord, own, sameJson } from "../json.ts";
import { fieldOf, type SchemaNode } from "../schema/types.ts";
import type { Identify } from "./applied.ts";

/** A key that Git leaves out takes its default, so `port: 53` is the live `53/TCP`. */
export function identifyBy(keys: readonly string[], items: SchemaNode | undefined): Identify {
  return (item) => {
    if (keys.length === 0 || !isRecord(item)) return JSON.stringify(item);
    return keys.map((key) => own(item, key) || fieldOf(items, key)?.fallback || "").join("\0");
  };
}

/** Whether the server would refuse a list that held both items. */
export function clashes(items: SchemaNode | undefined, desired: unknown, foreign: unknown): boolean {
  if (items?.kind !== "object" || !items.portNames) return false;
  const [wanted, found] = [asRecord(desired)?.name, asRecord(foreign)?.name];
  return wanted && found ? wanted === found : items.portNames === "required";
}

/** Whether `foreign` is `desired` after somebody edited its key, such as a port's number or a mount's path. */
export function isRekeyed(
  items: SchemaNode | undefined,
  keys: readonly string[],
  desired: unknown,
  foreign: unknown,
): boolean {
  if (!isRecord(desired) || !isRecord(foreign)) return false;
  const content = Object.keys(desired).filter((name) => !keys.includes(name));
  // An item that is only a name, such as a pull secret, gives no evidence.
  if (content.length === 0) return items?.kind === "object" && items.portNames !== undefined;
  return content.every((name) => sameJson(desired[name], own(foreign, name)));
}

/** A merged item, and its position in the live list where it has one. */
export type Placed = { readonly value: unknown; readonly liveIndex: number | undefined };

/** Git's items in Git's order, with the others where they stood among them. */
export function interleave(desired: readonly Placed[], foreign: readonly Placed[]): unknown[] {
  const merged: unknown[] = [];
  let next = 0;
  for (const { value, liveIndex = -1 } of desired) {
    for (; (foreign[next]?.liveIndex ?? Infinity) < liveIndex; next++) merged.push(foreign[next]?.value);
    merged.push(value);
  }
  return [...merged, ...foreign.slice(next).map((item) => item.value)];
}
