import { DEFAULT_YAML_LIMITS, parseYaml } from "@flotilla/yaml";
import { spend } from "../budget.ts";
import { formatValue, joinText, quote } from "../format.ts";
import { isDict, isNil, NIL_LIST, sortedKeys, type Value } from "../values.ts";
import { define, type FunctionTable, ofText } from "./define.ts";

// The output of toYaml often lands in a string field, where another layout would count as a change
// when a set is taken over. So this follows Go's choice of quotes, key order and line breaks.

const LINE_WIDTH = 80;
const INDICATORS = /^(?:[ #,[\]{}&*!|>'"%@`]|[-?:](?: |$)|---|\.\.\.)|: | #|[: ]$/;
const LOOKS_LIKE_TIME =
  /^[-+]?\d[\d_]*(?::[0-5]?\d)+(?:\.[\d_]*)?$|^\d{4}-\d\d?-\d\d?(?:[Tt ][\d:.]+(?:Z|[-+][\d:]+)?)?$/;
const NEEDS_ESCAPES = /(?!\n)[\p{Cc}\u2028\u2029\ufeff\u{10000}-\u{10ffff}]| \n/u;
const KEY_ORDER = new Intl.Collator("en", { numeric: true });

function readsAsOtherType(text: string): boolean {
  if (text === "" || LOOKS_LIKE_TIME.test(text) || /^[-+]?\.(inf|nan)$/i.test(text)) return true;
  return text.length < 100 && /^[-+.\w~]+$/.test(text) && !INDICATORS.test(text) && parseYaml(text) !== text;
}

function singleLine(text: string): string {
  if (NEEDS_ESCAPES.test(text) || text.includes("\n") || readsAsOtherType(text)) return quote(text);
  return INDICATORS.test(text) ? `'${text.replaceAll("'", "''")}'` : text;
}

function literalBlock(text: string, indent: string): string {
  const indentHint = /^[ \n]/.test(text) ? "2" : "";
  const chomping = !text.endsWith("\n") ? "-" : text === "\n" || text.endsWith("\n\n") ? "+" : "";
  const lines = text.replace(/\n$/, "").split("\n");
  return joinText([`|${indentHint}${chomping}`, ...lines.map((line) => line && indent + line)], "\n");
}

/** Breaks at the first lone space past the line width. */
function fold(text: string, startColumn: number, indent: string): string {
  let column = startColumn;
  const words = text.split(/(?<=[^ ]) (?=[^ ])(?!['"]$)/).map((word, position) => {
    const breaks = position > 0 && column > LINE_WIDTH;
    const piece = position === 0 ? word : breaks ? indent + word : ` ${word}`;
    column = (breaks ? 0 : column) + piece.length;
    return breaks ? `\n${piece}` : piece;
  });
  return joinText(words, "");
}

/** A value that has no entries, starting at `column`; further lines start with `indent`. */
function leaf(value: Value, column: number, indent: string): string {
  if (isNil(value) || value === NIL_LIST) return "null";
  if (Array.isArray(value)) return "[]";
  if (isDict(value)) return "{}";
  if (Number.isSafeInteger(value)) return String(value);
  if (typeof value !== "string" && typeof value !== "object") return formatValue(value);
  const text = typeof value === "string" ? value : value.toJSON();
  const isBlock = text.includes("\n") && !NEEDS_ESCAPES.test(text) && !text.endsWith(" ");
  return isBlock ? literalBlock(text, indent) : fold(singleLine(text), column, indent);
}

/** Runs of digits compare as numbers, other characters by code, and letters after everything else. */
function compareKeys(a: string, b: string): number {
  let at = 0;
  while (at < a.length && a[at] === b[at]) at++;
  const [x = "", y = ""] = [a[at], b[at]];
  const letters = Number(/\p{L}/u.test(x)) - Number(/\p{L}/u.test(y));
  if (letters !== 0) return letters;
  if (/\d/.test(x) && /\d/.test(y)) return KEY_ORDER.compare(a, b);
  return Number(/\d/.test(x)) - Number(/\d/.test(y)) || (x < y ? -1 : 1);
}

/** A list or map with entries, without the indent of its first line; undefined for any other value. */
function block(value: Value, indent: string): string | undefined {
  const inner = `${indent}  `;
  let entries: string[] = [];
  if (Array.isArray(value)) {
    entries = value.map((item) => `- ${block(item, inner) ?? leaf(item, inner.length, inner)}`);
  } else if (isDict(value)) {
    entries = sortedKeys(value)
      .sort(compareKeys)
      .map((key) => {
        const label = `${singleLine(key)}:`;
        const childIndent = Array.isArray(value[key]) ? indent : inner;
        const child = block(value[key], childIndent);
        if (child !== undefined) return `${label}\n${childIndent}${child}`;
        return `${label} ${leaf(value[key], indent.length + label.length + 1, inner)}`;
      });
  }
  return entries.length > 0 ? joinText(entries, `\n${indent}`) : undefined;
}

/** Integers become floats, as they do on Go's way from YAML through JSON. */
function fromYaml(text: string): Value {
  spend(text.length / 4);
  const parsed = parseYaml(text, undefined, DEFAULT_YAML_LIMITS);
  const json = JSON.stringify(parsed, (_, item) => (typeof item === "bigint" ? Number(item) : item));
  spend(json.length / 4);
  return JSON.parse(json);
}

export function yamlFunctions(): FunctionTable {
  return {
    toYaml: define(["any"], (value) => block(value, "") ?? leaf(value, 0, "  ")),
    fromYaml: ofText((text) => {
      const value = fromYaml(text) ?? {};
      if (!isDict(value)) throw new Error("the YAML is not a map");
      return value;
    }),
    fromYamlArray: ofText((text) => {
      const value = fromYaml(text) ?? [];
      if (!Array.isArray(value)) throw new Error("the YAML is not a list");
      return value;
    }),
  };
}
