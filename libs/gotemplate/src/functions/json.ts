import { formatValue, joinText } from "../format.ts";
import { isDict, NIL_LIST, sortedKeys, type Value } from "../values.ts";
import { define, type FunctionTable, ofText, orElse, withMustAliases } from "./define.ts";

/** Keys are sorted. `newline` is empty for compact output, or else a line break and the current indent. */
function toJson(value: Value, newline: string): string {
  if (value === NIL_LIST) return "null";
  const inner = newline && `${newline}  `;
  const enclose = (open: string, items: string[], close: string): string =>
    items.length === 0 ? open + close : open + inner + joinText(items, `,${inner}`) + newline + close;
  if (Array.isArray(value))
    return enclose(
      "[",
      value.map((item) => toJson(item, inner)),
      "]",
    );
  if (isDict(value)) {
    const colon = newline ? ": " : ":";
    return enclose(
      "{",
      sortedKeys(value).map((key) => JSON.stringify(key) + colon + toJson(value[key], inner)),
      "}",
    );
  }
  return typeof value === "bigint" ? formatValue(value) : JSON.stringify(value ?? null);
}

function escapeHtml(json: string): string {
  return json.replace(
    /[<>&\u2028\u2029]/g,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

export function jsonFunctions(): FunctionTable {
  const mustFromJson = ofText((text) => JSON.parse(text));
  return {
    mustFromJson,
    fromJson: orElse(mustFromJson, () => null),
    ...withMustAliases({
      toJson: define(["any"], (value) => escapeHtml(toJson(value, ""))),
      toPrettyJson: define(["any"], (value) => escapeHtml(toJson(value, "\n"))),
      toRawJson: define(["any"], (value) => toJson(value, "")),
    }),
  };
}
