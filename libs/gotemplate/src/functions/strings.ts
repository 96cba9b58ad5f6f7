import { spend, spendText } from "../budget.ts";
import { formatValue, joinText, quote } from "../format.ts";
import { isNil, sliceBytes, stringMap, type Value } from "../values.ts";
import { define, type FunctionTable, ofText, variadic } from "./define.ts";

/** Each item as text, leaving out nils. A value that is not a list counts as a list of one. */
export function toStrings(value: Value): string[] {
  const items = Array.isArray(value) ? value : [value];
  spend(items.length);
  return items.filter((item) => !isNil(item)).map(formatValue);
}

function split(text: string, separator: string, limit = -1): string[] {
  const parts = separator === "" ? [...text] : text.split(separator);
  spend(parts.length);
  if (limit < 0 || parts.length <= limit) return parts;
  return limit === 0 ? [] : [...parts.slice(0, limit - 1), parts.slice(limit - 1).join(separator)];
}

function numbered(parts: readonly string[]): Value {
  return stringMap(Object.fromEntries(parts.map((part, index) => [`_${index}`, part])));
}

function replace(search: string, replacement: string, text: string): string {
  return joinText(search === "" ? ["", ...text, ""] : text.split(search), replacement);
}

function repeat(count: number, text: string): string {
  spendText(count * text.length);
  return text.repeat(count);
}

function indent(width: number, text: string): string {
  const padding = repeat(width, " ");
  return padding + replace("\n", `\n${padding}`, text);
}

function trimCharacters(cutset: string, text: string): string {
  const cut = new Set(cutset);
  const characters = [...text];
  const isKept = (character: string): boolean => !cut.has(character);
  return characters.slice(characters.findIndex(isKept), characters.findLastIndex(isKept) + 1).join("");
}

function substring(start: number, end: number, text: string): string {
  const length = Buffer.byteLength(text);
  const from = Math.max(start, 0);
  const to = start >= 0 && (end < 0 || end > length) ? length : end;
  if (from > to || to > length) throw new Error(`slice bounds out of range [${from}:${to}]`);
  return sliceBytes(text, from, to);
}

function abbreviate(width: number, text: string): string {
  return width < 4 || Buffer.byteLength(text) <= width ? text : `${sliceBytes(text, 0, width - 3)}...`;
}

function abbreviateBoth(offset: number, width: number, text: string): string {
  const length = Buffer.byteLength(text);
  if (width < (offset > 0 ? 7 : 4) || length <= width) return text;
  const start = Math.min(offset, length - width + 3);
  return start <= 4 ? abbreviate(width, text) : `...${abbreviate(width - 3, sliceBytes(text, start))}`;
}

function wrap(text: string, columns: number, newline: string, breakWords: boolean): string {
  const width = Math.max(columns, 1);
  const lines: string[] = [];
  let at = 0;
  while (text.length - at > width) {
    spend(1);
    if (text[at] === " ") {
      at++;
      continue;
    }
    const space = text.slice(at, at + width + 1).lastIndexOf(" ");
    const end = space >= 0 ? at + space : breakWords ? at + width : text.indexOf(" ", at + width);
    if (end < 0) break;
    lines.push(text.slice(at, end));
    at = text[end] === " " ? end + 1 : end;
  }
  return joinText([...lines, text.slice(at)], newline || "\n");
}

/** `HTTPServer2xx` becomes `http_server_2xx`: a number opens a word if letters follow it, else closes one. */
function delimit(text: string, delimiter: string): string {
  return text
    .replace(/[-_\s]/g, delimiter)
    .replace(
      /(?<=\p{Ll})(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll})|(?<=\p{N})(?=\p{Lu})|(?<=\p{L})(?<!\p{N}\p{Ll}{1,64})(?=\p{N}{1,64}\p{Ll})/gu,
      delimiter,
    )
    .toLowerCase();
}

function pascalCase(text: string): string {
  return text.replace(/([-_\s]*)([^-_\s]*)/g, (whole, gap: string, word: string, offset: number) => {
    if (word === "") return whole;
    const tail = word === word.toUpperCase() ? word.slice(1).toLowerCase() : word.slice(1);
    return (offset === 0 ? gap : gap.slice(0, -1)) + word.charAt(0).toUpperCase() + tail;
  });
}

function swapCase(character: string): string {
  return character === character.toLowerCase() ? character.toUpperCase() : character.toLowerCase();
}

export function stringFunctions(): FunctionTable {
  const trimAll = define(["string", "string"], trimCharacters);
  return {
    hello: define([], () => "Hello!"),
    trim: ofText((text) => text.trim()),
    trimAll,
    trimall: trimAll,
    trimPrefix: define(["string", "string"], (prefix, text) =>
      text.startsWith(prefix) ? text.slice(prefix.length) : text,
    ),
    trimSuffix: define(["string", "string"], (suffix, text) =>
      text.endsWith(suffix) ? text.slice(0, text.length - suffix.length) : text,
    ),
    upper: ofText((text) => text.replace(/[^ß]+/g, (run) => run.toUpperCase())),
    lower: ofText((text) => text.toLowerCase()),
    title: ofText((text) => text.replace(/(?<![\p{L}\p{N}_])\p{Ll}/gu, (letter) => letter.toUpperCase())),
    untitle: ofText((text) => text.replace(/(?<!\S)\S/gu, (letter) => letter.toLowerCase())),
    swapcase: ofText((text) => text.replace(/\p{L}/gu, swapCase)),
    snakecase: ofText((text) => delimit(text, "_")),
    kebabcase: ofText((text) => delimit(text, "-")),
    camelcase: ofText(pascalCase),
    nospace: ofText((text) => text.replace(/\s/g, "")),
    initials: ofText((text) => text.match(/(?<!\S)\S/gu)?.join("") ?? ""),
    repeat: define(["int", "string"], repeat),
    substr: define(["int", "int", "string"], substring),
    trunc: define(["int", "string"], (count, text) =>
      count < 0 ? sliceBytes(text, count) : sliceBytes(text, 0, count),
    ),
    abbrev: define(["int", "string"], abbreviate),
    abbrevboth: define(["int", "int", "string"], abbreviateBoth),
    wrap: define(["int", "string"], (width, text) => wrap(text, width, "\n", false)),
    wrapWith: define(["int", "string", "string"], (width, newline, text) => wrap(text, width, newline, true)),
    contains: define(["string", "string"], (part, text) => text.includes(part)),
    hasPrefix: define(["string", "string"], (prefix, text) => text.startsWith(prefix)),
    hasSuffix: define(["string", "string"], (suffix, text) => text.endsWith(suffix)),
    quote: variadic([], "any", (args) => joinText(toStrings(args).map(quote), " ")),
    squote: variadic([], "any", (args) =>
      joinText(
        toStrings(args).map((text) => `'${text}'`),
        " ",
      ),
    ),
    cat: variadic([], "any", (args) => joinText(toStrings(args), " ")),
    indent: define(["int", "string"], indent),
    nindent: define(["int", "string"], (width, text) => `\n${indent(width, text)}`),
    replace: define(["string", "string", "string"], replace),
    plural: define(["string", "string", "int"], (one, many, count) => (count === 1 ? one : many)),
    toString: define(["any"], formatValue),
    toStrings: define(["any"], toStrings),
    join: define(["string", "any"], (separator, items) => joinText(toStrings(items), separator)),
    splitList: define(["string", "string"], (separator, text) => split(text, separator)),
    split: define(["string", "string"], (separator, text) => numbered(split(text, separator))),
    splitn: define(["string", "int", "string"], (separator, limit, text) =>
      numbered(split(text, separator, limit)),
    ),
  };
}
