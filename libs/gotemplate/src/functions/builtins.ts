import { formatValue, joinText, sprint, sprintf } from "../format.ts";
import {
  getKey,
  isDict,
  isNil,
  isTruthy,
  kindOf,
  sortedKeys,
  typeOf,
  type Value,
  zeroElement,
} from "../values.ts";
import { define, type FunctionTable, type TemplateFunction, variadic } from "./define.ts";

function equal(a: Value, b: Value): boolean {
  if (isNil(a) || isNil(b)) return isNil(a) && isNil(b);
  requireSameKind(a, b);
  if (typeof a === "object") throw new Error(`non-comparable type ${typeOf(a)}`);
  return a === b;
}

function less(a: Value, b: Value): boolean {
  if (!isOrdered(a) || !isOrdered(b)) throw new Error("invalid type for comparison");
  requireSameKind(a, b);
  return a < b;
}

function isOrdered(value: Value): value is string | number | bigint {
  return typeof value === "string" || typeof value === "number" || typeof value === "bigint";
}

function requireSameKind(a: Value, b: Value): void {
  if (kindOf(a) !== kindOf(b))
    throw new Error(`incompatible types for comparison: ${typeOf(a)} and ${typeOf(b)}`);
}

function length(value: Value): bigint {
  if (typeof value === "string") return BigInt(Buffer.byteLength(value));
  if (Array.isArray(value)) return BigInt(value.length);
  if (isDict(value)) return BigInt(sortedKeys(value).length);
  throw new Error(`len of type ${typeOf(value)}`);
}

function index(item: Value, key: Value): Value {
  if (isDict(item) && typeof key === "string") return getKey(item, key) ?? zeroElement(item);
  if (typeof key !== "bigint" || !(typeof item === "string" || Array.isArray(item))) {
    throw new Error(`can't index ${typeOf(item)} with ${typeOf(key)}`);
  }
  if (key < 0n || key >= length(item)) throw new Error(`index out of range: ${key}`);
  return typeof item === "string" ? BigInt(Buffer.from(item).readUInt8(Number(key))) : item[Number(key)];
}

function hex(character: string, width: number): string {
  return character.charCodeAt(0).toString(16).toUpperCase().padStart(width, "0");
}

export function escapeQuery(text: string): string {
  return encodeURIComponent(text)
    .replace(/[!'()*]/g, (character) => `%${hex(character, 2)}`)
    .replaceAll("%20", "+");
}

const HTML_ENTITIES: Readonly<Record<string, string>> = {
  "<": "&lt;",
  ">": "&gt;",
  "&": "&amp;",
  '"': "&#34;",
  "'": "&#39;",
};

function escaper(escapeText: (text: string) => string): TemplateFunction {
  return variadic([], "any", (args) => escapeText(sprint(args.map((arg) => arg ?? "<no value>"))));
}

function shortCircuit(stopsAt: boolean): TemplateFunction {
  return { ...variadic(["any"], "any", (first, rest) => (rest.length > 0 ? rest.at(-1) : first)), stopsAt };
}

/** The functions of text/template itself. Sprig replaces its `slice`. */
export function builtinFunctions(): FunctionTable {
  return {
    and: shortCircuit(false),
    or: shortCircuit(true),
    not: define(["any"], (value) => !isTruthy(value)),
    eq: variadic(["any", "any"], "any", (a, b, more) => [b, ...more].some((other) => equal(a, other))),
    ne: define(["any", "any"], (a, b) => !equal(a, b)),
    lt: define(["any", "any"], less),
    le: define(["any", "any"], (a, b) => !less(b, a)),
    gt: define(["any", "any"], (a, b) => less(b, a)),
    ge: define(["any", "any"], (a, b) => !less(a, b)),
    len: define(["any"], length),
    index: variadic(["any"], "any", (item, keys) => keys.reduce(index, item)),
    print: variadic([], "any", sprint),
    println: variadic([], "any", (args) => `${joinText(args.map(formatValue), " ")}\n`),
    printf: variadic(["string"], "any", sprintf),
    urlquery: escaper(escapeQuery),
    html: escaper((text) => text.replace(/[<>&"']/g, (character) => HTML_ENTITIES[character] ?? character)),
    js: escaper((text) =>
      text
        .replace(/[\\'"]/g, "\\$&")
        .replace(/[<>&=\p{Cc}\p{Zl}\p{Zp}]/gu, (character) => `\\u${hex(character, 4)}`),
    ),
  };
}
