import { type Dict, formatValue, getKey, isDict, setKey, type Value } from "@flotilla/gotemplate";

/** One row's parameters. Rows share parts of them, so nothing may change them in place. */
export type Params = Readonly<Dict>;

/** `{a: {b: [1]}}` becomes `{"a.b.0": "1"}`. */
export function flatten(params: Params): Record<string, string> {
  const entries: [string, string][] = [];
  const visit = (path: string, value: Value): void => {
    if (!isDict(value) && !Array.isArray(value)) entries.push([path, formatValue(value)]);
    else for (const [key, item] of Object.entries(value)) visit(`${path}.${key}`, item);
  };
  for (const [key, value] of Object.entries(params)) visit(key, value);
  return Object.fromEntries(entries);
}

/** Merges maps at every depth. For anything else, `winner`'s value stands. */
export function overlay(base: Params, winner: Params): Params {
  const merged = { ...base };
  for (const [key, value] of Object.entries(winner)) {
    const existing = getKey(base, key);
    setKey(merged, key, isDict(existing) && isDict(value) ? overlay(existing, value) : value);
  }
  return merged;
}

/** Text that is equal for equal values. Plain JSON would refuse an integer parameter. */
export function toKey(value: unknown): string {
  return JSON.stringify(value, (_, item) => (typeof item === "bigint" ? Number(item) : item));
}
