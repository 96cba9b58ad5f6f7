import { formatValue } from "../format.ts";
import {
  type Dict,
  deepCopy,
  getKey,
  isDict,
  isNil,
  isTruthy,
  setKey,
  sortedKeys,
  type Value,
} from "../values.ts";
import { define, type FunctionTable, type TemplateFunction, variadic, withMustAliases } from "./define.ts";

function dict(args: Value[]): Dict {
  const map: Dict = {};
  for (let index = 0; index < args.length; index += 2) {
    setKey(map, formatValue(args[index]), index + 1 < args.length ? args[index + 1] : "");
  }
  return map;
}

function filterKeys(map: Dict, keep: (key: string) => boolean): Dict {
  return Object.fromEntries(
    sortedKeys(map)
      .filter(keep)
      .map((key) => [key, map[key]]),
  );
}

/** Without `overwrite`, a value in the target stays unless it is empty. */
function mergeInto(target: Dict, source: Dict, overwrite: boolean): Dict {
  for (const key of sortedKeys(source)) {
    const existing = getKey(target, key);
    const incoming = source[key];
    if (isDict(existing) && isDict(incoming)) mergeInto(existing, incoming, overwrite);
    else if (overwrite || (!isTruthy(existing) && !isNil(incoming))) setKey(target, key, incoming);
  }
  return target;
}

function merger(overwrite: boolean): TemplateFunction {
  return mutating(
    variadic(["map"], "map", (target, sources) => {
      for (const source of sources) mergeInto(target, source, overwrite);
      return target;
    }),
  );
}

function dig(args: Value[]): Value {
  if (args.length < 3) throw new Error("dig needs at least three arguments");
  let current = args.at(-1);
  for (const key of args.slice(0, -2)) {
    if (!isDict(current) || typeof key !== "string")
      throw new Error("dig needs string keys that lead through maps");
    if (!Object.hasOwn(current, key)) return args.at(-2);
    current = current[key];
  }
  return current;
}

function mutating(definition: TemplateFunction): TemplateFunction {
  return { ...definition, mutates: true };
}

export function dictFunctions(): FunctionTable {
  return {
    dict: variadic([], "any", dict),
    get: define(["map", "string"], (map, key) => (Object.hasOwn(map, key) ? map[key] : "")),
    hasKey: define(["map", "string"], Object.hasOwn),
    set: mutating(
      define(["map", "string", "any"], (map, key, value) => {
        setKey(map, key, value);
        return map;
      }),
    ),
    unset: mutating(
      define(["map", "string"], (map, key) => {
        delete map[key];
        return map;
      }),
    ),
    // Go gives these two in random order. Sorted, an unchanged template has an unchanged result.
    keys: variadic([], "map", (maps) => maps.flatMap(sortedKeys)),
    values: define(["map"], (map) => sortedKeys(map).map((key) => map[key])),
    pluck: variadic(["string"], "map", (key, maps) =>
      maps.filter((map) => Object.hasOwn(map, key)).map((map) => map[key]),
    ),
    pick: variadic(["map"], "string", (map, keys) => filterKeys(map, (key) => keys.includes(key))),
    omit: variadic(["map"], "string", (map, keys) => filterKeys(map, (key) => !keys.includes(key))),
    dig: variadic([], "any", dig),
    ...withMustAliases({
      merge: merger(false),
      mergeOverwrite: merger(true),
      deepCopy: define(["any"], deepCopy),
    }),
  };
}
