import { groupBy, isRecord } from "@flotilla/proto";

export type JsonObject = Record<string, unknown>;

/** Field names and list indexes, from the root of an object. */
export type FieldPath = readonly (string | number)[];

/** Map keys are users' text, so `constructor` and `__proto__` must read as absent like any other. */
export function own<Value>(
  object: Readonly<Record<string, Value>> | undefined,
  key: string,
): Value | undefined {
  return object !== undefined && Object.hasOwn(object, key) ? object[key] : undefined;
}

export function asRecord(value: unknown): JsonObject | undefined {
  return isRecord(value) ? value : undefined;
}

export function childAt(value: unknown, step: string | number): unknown {
  if (Array.isArray(value)) return typeof step === "number" ? value[step] : undefined;
  return typeof step === "string" ? own(asRecord(value), step) : undefined;
}

export function valueAt(root: unknown, path: FieldPath): unknown {
  return path.reduce(childAt, root);
}

/** A copy of `object` with `changes` made. A change to undefined removes the key. */
export function withChanges(
  object: JsonObject | undefined,
  changes: Iterable<readonly [string, unknown]>,
): JsonObject {
  const entries = new Map(Object.entries(object ?? {}));
  for (const [key, value] of changes) {
    if (value === undefined) entries.delete(key);
    else entries.set(key, value);
  }
  return Object.fromEntries(entries);
}

export function isEmptyCollection(value: unknown): boolean {
  return Array.isArray(value) ? value.length === 0 : isRecord(value) && Object.keys(value).length === 0;
}

/** Deep equality in which a null field and an absent one are the same, as they are to the API server. */
export function sameJson(left: unknown, right: unknown): boolean {
  if ((left ?? null) === (right ?? null)) return true;
  if (Array.isArray(left)) {
    return (
      Array.isArray(right) &&
      left.length === right.length &&
      left.every((item, index) => sameJson(item, right[index]))
    );
  }
  if (!isRecord(left) || !isRecord(right)) return false;
  return (
    Object.keys(left).every((key) => sameJson(left[key], own(right, key))) &&
    Object.keys(right).every((key) => Object.hasOwn(left, key) || right[key] == null)
  );
}

/** The RFC 7386 patch that turns `before` into `after`. Unchanged parts are told by identity. */
export function mergePatchBetween(before: JsonObject, after: JsonObject): JsonObject {
  const entries: [string, unknown][] = [];
  for (const [key, value] of Object.entries(after)) {
    const old = own(before, key);
    if (old !== value)
      entries.push([key, isRecord(old) && isRecord(value) ? mergePatchBetween(old, value) : value]);
  }
  for (const key of Object.keys(before)) if (!Object.hasOwn(after, key)) entries.push([key, null]);
  return Object.fromEntries(entries);
}

/** `root` without the values at `paths`, which all refer to `root` as given. Untouched parts are shared. */
export function withoutPaths<Value>(root: Value, paths: readonly FieldPath[]): Value {
  const present = paths.filter((path) => path.length > 0 && valueAt(root, path) !== undefined);
  return present.length === 0 ? root : (removeBelow(root, present, 0) as Value);
}

function removeBelow(value: unknown, paths: readonly FieldPath[], depth: number): unknown {
  if (paths.some((path) => path.length === depth)) return undefined;
  const groups = groupBy(paths, (path) => path[depth] as string | number);
  const rest = (step: string | number): unknown => {
    const group = groups.get(step);
    return group ? removeBelow(childAt(value, step), group, depth + 1) : childAt(value, step);
  };
  if (Array.isArray(value)) return value.map((_, index) => rest(index)).filter((item) => item !== undefined);
  return withChanges(
    asRecord(value),
    [...groups.keys()].map((step) => [String(step), rest(step)] as const),
  );
}
