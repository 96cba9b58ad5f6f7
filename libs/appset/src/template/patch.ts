import { isRecord } from "@flotilla/proto";
import { invalid } from "../errors.ts";
import { isEmpty } from "./canonical.ts";

const FREE_FORM = ["valuesObject", "elements", "input"];

/**
 * A strategic merge patch on an Application: maps merge, null removes, `$patch` deletes or replaces a
 * map, and lists are replaced, all but `metadata.finalizers`.
 */
export function strategicMerge(base: unknown, patch: unknown, path = ""): unknown {
  if (path === ".metadata.finalizers" && Array.isArray(base) && Array.isArray(patch)) {
    return [...new Set([...patch, ...base])];
  }
  if (!isRecord(patch)) return patch;
  const { $patch: directive, ...fields } = patch;
  if (directive === "delete") return {};
  if (directive !== undefined && directive !== "replace")
    throw invalid(`unknown $patch directive "${directive}"`);
  const merged = new Map(isRecord(base) && directive === undefined ? Object.entries(base) : []);
  for (const [key, value] of Object.entries(fields)) {
    if (value === null) merged.delete(key);
    else merged.set(key, strategicMerge(merged.get(key), value, `${path}.${key}`));
  }
  return Object.fromEntries(merged);
}

/** A generator's template over the set's: whatever it leaves empty comes from the set's. */
export function fillIn(override: unknown, base: unknown): unknown {
  if (!isRecord(override) || !isRecord(base)) return isEmpty(override) ? (base ?? override) : override;
  const filled = new Map(Object.entries(base));
  for (const [key, value] of Object.entries(override)) {
    // `enabled: false` is a choice, not a gap.
    filled.set(key, key === "enabled" ? value : fillIn(value, filled.get(key)));
  }
  return Object.fromEntries(filled);
}

/** The API server drops a null field, except in the parts that it stores as given. */
export function withoutNulls(value: unknown, field = ""): unknown {
  if (FREE_FORM.includes(field)) return value;
  if (Array.isArray(value)) return value.map((item) => withoutNulls(item));
  if (!isRecord(value)) return value;
  const entries = Object.entries(value).filter(([, item]) => item !== null);
  return Object.fromEntries(entries.map(([key, item]) => [key, withoutNulls(item, key)]));
}
