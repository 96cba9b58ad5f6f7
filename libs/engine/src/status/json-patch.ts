import { isRecord } from "@flotilla/proto";
import { own } from "../diff/json.ts";

export type PatchStep =
  | { readonly op: "add"; readonly path: string; readonly value: unknown }
  | { readonly op: "remove"; readonly path: string };

/**
 * The JSON patch from `before` to `after`, where undefined fields are absent. Lists are replaced whole.
 * A merge patch would not do: it cannot write the nulls that Helm values may hold.
 */
export function changesBetween(before: unknown, after: unknown, path = ""): PatchStep[] {
  if (isSameJson(before, after)) return [];
  if (after === undefined) return [{ op: "remove", path }];
  if (!isRecord(before) || !isRecord(after)) return [{ op: "add", path, value: after }];
  return [...new Set([...Object.keys(before), ...Object.keys(after)])].flatMap((key) =>
    changesBetween(
      own(before, key),
      own(after, key),
      `${path}/${key.replaceAll("~", "~0").replaceAll("/", "~1")}`,
    ),
  );
}

function isSameJson(a: unknown, b: unknown): boolean {
  if (a === b) return true;
  if (Array.isArray(a) && Array.isArray(b)) {
    return a.length === b.length && a.every((item, index) => isSameJson(item, b[index]));
  }
  if (!isRecord(a) || !isRecord(b)) return false;
  for (const key in a) if (!isSameJson(a[key], own(b, key))) return false;
  for (const key in b) if (b[key] !== undefined && !Object.hasOwn(a, key)) return false;
  return true;
}

/** A copy of `target` with the steps applied. They may come from another value, so a path's missing parents are made. */
export function applyChanges(target: unknown, steps: readonly PatchStep[]): unknown {
  // Each record is copied once and then changed in place, or many steps into one map would take quadratic time.
  const copies = new Set<unknown>();
  const withStep = (value: unknown, [segment, ...rest]: readonly string[], step: PatchStep): unknown => {
    if (segment === undefined) return step.op === "add" ? step.value : undefined;
    if (!isRecord(value) && step.op === "remove") return value;
    const key = segment.replaceAll("~1", "/").replaceAll("~0", "~");
    const given = isRecord(value) ? value : {};
    const fields = copies.has(given) ? given : { ...given };
    copies.add(fields);
    const inner = withStep(own(fields, key), rest, step);
    // An assignment to the key `__proto__` would set the prototype.
    if (inner === undefined) delete fields[key];
    else
      Object.defineProperty(fields, key, {
        value: inner,
        enumerable: true,
        writable: true,
        configurable: true,
      });
    return fields;
  };
  return steps.reduce((value, step) => withStep(value, step.path.split("/").slice(1), step), target);
}
