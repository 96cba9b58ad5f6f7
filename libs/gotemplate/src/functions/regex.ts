import { type Matcher, RE2JS } from "re2js";
import { spend } from "../budget.ts";
import { joinText } from "../format.ts";
import { define, type FunctionTable, ofText, orElse, withMustAliases } from "./define.ts";

const MAX_PATTERN_LENGTH = 4096;
const MAX_CACHED_PATTERNS = 64;
/** Matching takes time in proportion to program size × text length; this much of it is one step. */
const MATCH_WORK_PER_STEP = 16;

const STEPS_PER_MATCH = 32;

const compiled = new Map<string, RE2JS>();

function compile(pattern: string): RE2JS {
  let regex = compiled.get(pattern);
  if (regex) return regex;
  if (pattern.length > MAX_PATTERN_LENGTH)
    throw new Error(`the pattern is longer than ${MAX_PATTERN_LENGTH} characters`);
  regex = RE2JS.compile(pattern);
  if (compiled.size >= MAX_CACHED_PATTERNS) compiled.clear();
  compiled.set(pattern, regex);
  return regex;
}

/** A test for an unanchored match, in Go's syntax and in linear time. Throws on a bad pattern. */
export function compileRegex(pattern: string): (text: string) => boolean {
  const regex = compile(pattern);
  return (text) => regex.matcher(text).find();
}

/** Yields the matcher at each match. Like Go, it skips an empty match that touches the previous one. */
function* matches(pattern: string, text: string): Generator<Matcher> {
  const regex = compile(pattern);
  spend((regex.programSize() * (text.length + 1)) / MATCH_WORK_PER_STEP);
  const matcher = regex.matcher(text);
  let previousEnd = -1;
  while (matcher.find()) {
    spend(STEPS_PER_MATCH);
    if (matcher.end() !== previousEnd) yield matcher;
    previousEnd = matcher.end();
  }
}

function findAll(pattern: string, text: string, limit: number): string[] {
  const found: string[] = [];
  for (const match of matches(pattern, text)) {
    if (found.length === limit) break;
    found.push(match.group() ?? "");
    if (found.length === limit) break;
  }
  return found;
}

function replaceAll(pattern: string, text: string, replacement: (match: Matcher) => string): string {
  const pieces: string[] = [];
  let copied = 0;
  for (const match of matches(pattern, text)) {
    pieces.push(text.slice(copied, match.start()), replacement(match));
    copied = match.end();
  }
  return joinText([...pieces, text.slice(copied)], "");
}

/** Fills in `$1`, `${1}` and `$name`. A group that does not exist is empty. */
function expand(template: string, match: Matcher): string {
  const names: Readonly<Record<string, number>> = match.pattern().namedGroups();
  const pieces = template.split(/(\$\$|\$\w+|\$\{\w+\})/).map((piece, position) => {
    if (position % 2 === 0) return piece;
    if (piece === "$$") return "$";
    const name = piece.replace(/[${}]/g, "");
    const group = Object.hasOwn(names, name) ? Number(names[name]) : Number(name);
    return group <= match.groupCount() ? (match.group(group) ?? "") : "";
  });
  return joinText(pieces, "");
}

function split(pattern: string, text: string, limit: number): string[] {
  if (limit === 0) return [];
  if (text === "") return pattern === "" ? [] : [""];
  const parts: string[] = [];
  let copied = 0;
  for (const match of matches(pattern, text)) {
    if (parts.length === limit - 1) break;
    if (match.end() > 0) parts.push(text.slice(copied, match.start()));
    if (match.start() === text.length) return parts;
    copied = match.end();
  }
  return [...parts, text.slice(copied)];
}

export function regexFunctions(): FunctionTable {
  const regexMatch = define(["string", "string"], (pattern, text) => findAll(pattern, text, 1).length > 0);
  return {
    ...withMustAliases({
      regexMatch,
      regexFind: define(["string", "string"], (pattern, text) => findAll(pattern, text, 1)[0] ?? ""),
      regexFindAll: define(["string", "string", "int"], findAll),
      regexSplit: define(["string", "string", "int"], split),
      regexReplaceAll: define(["string", "string", "string"], (pattern, text, template) =>
        replaceAll(pattern, text, (match) => expand(template, match)),
      ),
      regexReplaceAllLiteral: define(["string", "string", "string"], (pattern, text, literal) =>
        replaceAll(pattern, text, () => literal),
      ),
    }),
    regexMatch: orElse(regexMatch, () => false),
    regexQuoteMeta: ofText((text) => text.replace(/[\\.+*?()|[\]{}^$]/g, "\\$&")),
  };
}
