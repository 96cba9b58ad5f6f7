import { spend } from "./budget.ts";

/**
 * Go's values in JavaScript. A number is a float64, as when Go reads JSON; integers are bigints.
 * `null` is nil, and `undefined` is the absent value that prints as `<no value>`.
 */
export type Value = string | number | bigint | boolean | null | undefined | Value[] | Dict | Struct;

export interface Dict {
  [key: string]: Value;
}

/** A Go value with methods, such as a time or a version. */
export abstract class Struct {
  abstract readonly typeName: string;
  /** Calls the method; undefined if there is none of that name. */
  abstract call(method: string, args: readonly Value[]): Value;
  abstract toString(): string;
  toJSON(): string {
    return this.toString();
  }
}

/** Go's nil slice: an empty list that JSON and YAML write as null. */
export const NIL_LIST: Value[] = [];

const stringMaps = new WeakSet<object>();

/** Marks a map as Go's `map[string]string`, in which `index` finds "" for a missing key. */
export function stringMap<T extends Readonly<Record<string, string>>>(map: T): T {
  stringMaps.add(map);
  return map;
}

export function zeroElement(map: Dict): Value {
  return stringMaps.has(map) ? "" : null;
}

export function isDict(value: unknown): value is Dict {
  return typeof value === "object" && value !== null && !Array.isArray(value) && !(value instanceof Struct);
}

export function isNil(value: Value): value is null | undefined {
  return value === null || value === undefined;
}

/** Reads own keys only, so that a template cannot reach `constructor` or `__proto__`. */
export function getKey(map: Dict, key: string): Value {
  return Object.hasOwn(map, key) ? map[key] : undefined;
}

export function setKey(map: Dict, key: string, value: Value): void {
  if (key !== "__proto__") map[key] = value ?? null;
  else Object.defineProperty(map, key, { value, enumerable: true, writable: true, configurable: true });
}

export function sortedKeys(map: Dict): string[] {
  const keys = Object.keys(map);
  spend(keys.length);
  return keys.sort();
}

export function isTruthy(value: Value): boolean {
  if (Array.isArray(value)) return value.length > 0;
  return isDict(value) ? sortedKeys(value).length > 0 : Boolean(value);
}

export function kindOf(value: Value): string {
  if (isNil(value)) return "invalid";
  if (typeof value === "string") return "string";
  if (typeof value === "number") return "float64";
  if (typeof value === "bigint") return "int";
  if (typeof value === "boolean") return "bool";
  if (Array.isArray(value)) return "slice";
  return value instanceof Struct ? "struct" : "map";
}

export function typeOf(value: Value): string {
  if (isNil(value)) return "<nil>";
  if (value instanceof Struct) return value.typeName;
  if (Array.isArray(value)) return "[]interface {}";
  if (isDict(value)) return stringMaps.has(value) ? "map[string]string" : "map[string]interface {}";
  return kindOf(value);
}

export function deepEqual(a: Value, b: Value): boolean {
  spend(1);
  if (Array.isArray(a) && Array.isArray(b)) {
    return a.length === b.length && a.every((item, index) => deepEqual(item, b[index]));
  }
  if (isDict(a) && isDict(b)) {
    const keys = sortedKeys(a);
    return deepEqual(keys, sortedKeys(b)) && keys.every((key) => deepEqual(a[key], b[key]));
  }
  return (a ?? null) === (b ?? null);
}

export function deepCopy(value: Value): Value {
  spend(1);
  if (Array.isArray(value)) return value === NIL_LIST ? value : value.map(deepCopy);
  if (!isDict(value)) return value;
  const copy = Object.fromEntries(Object.entries(value).map(([key, item]) => [key, deepCopy(item)]));
  if (stringMaps.has(value)) stringMaps.add(copy);
  return copy;
}

/** Go indexes strings by UTF-8 byte. */
export function sliceBytes(text: string, start: number, end?: number): string {
  return Buffer.from(text).subarray(start, end).toString();
}
