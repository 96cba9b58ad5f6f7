import { spend } from "../budget.ts";
import { deepEqual, isTruthy, type Value } from "../values.ts";
import { define, type FunctionTable, variadic, withMustAliases } from "./define.ts";
import { toInteger } from "./numbers.ts";
import { toStrings } from "./strings.ts";

function includes(list: readonly Value[], wanted: Value): boolean {
  return list.some((item) => deepEqual(item, wanted));
}

function unique(list: Value[]): Value[] {
  const kept: Value[] = [];
  for (const item of list) if (!includes(kept, item)) kept.push(item);
  return kept;
}

function slice(list: Value[], bounds: Value[]): Value {
  if (list.length === 0) return null;
  const [start = 0, end = list.length] = bounds.map((bound) => Number(toInteger(bound)));
  if (start < 0 || start > end || end > list.length) throw new Error("slice index out of bounds");
  return list.slice(start, end);
}

function chunk(size: number, list: Value[]): Value[] {
  if (size < 1) throw new Error("the chunk size must be positive");
  spend(list.length);
  return Array.from({ length: Math.ceil(list.length / size) }, (_, n) =>
    list.slice(n * size, (n + 1) * size),
  );
}

function concat(lists: Value[][]): Value[] {
  for (const list of lists) spend(list.length);
  return lists.flat();
}

function has(wanted: Value, list: Value): boolean {
  if (Array.isArray(list)) return includes(list, wanted);
  if (list === null || list === undefined) return false;
  throw new Error("expected a list");
}

export function listFunctions(): FunctionTable {
  const list = variadic([], "any", (items) => items.map((item) => item ?? null));
  const append = define(["list", "any"], (items, item) => [...items, item ?? null]);
  return {
    list,
    tuple: list,
    concat: variadic([], "list", concat),
    sortAlpha: define(["any"], (items) => toStrings(items).sort()),
    ...withMustAliases({
      append,
      push: append,
      prepend: define(["list", "any"], (items, item) => [item ?? null, ...items]),
      first: define(["list"], (items) => items[0]),
      last: define(["list"], (items) => items.at(-1)),
      rest: define(["list"], (items) => items.slice(1)),
      initial: define(["list"], (items) => items.slice(0, -1)),
      reverse: define(["list"], (items) => items.toReversed()),
      uniq: define(["list"], unique),
      without: variadic(["list"], "any", (items, unwanted) =>
        items.filter((item) => !includes(unwanted, item)),
      ),
      compact: define(["list"], (items) => items.filter(isTruthy)),
      has: define(["any", "any"], has),
      slice: variadic(["list"], "any", slice),
      chunk: define(["int", "list"], chunk),
    }),
  };
}
