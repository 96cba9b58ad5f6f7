import yaml from "js-yaml";
import { countLines, YamlError } from "./error.ts";
import { type Expansion, expand } from "./expand.ts";
import { kubernetesSchema } from "./schema.ts";

export interface YamlLimits {
  /** Characters of input. */
  readonly maxLength: number;
  /** Characters that aliases may add to one stream. */
  readonly maxAliasExpansion: number;
  readonly maxDepth: number;
  /** An integer beyond 2^53 becomes the nearest number, and is no error. For values that are only shown. */
  readonly roundsIntegers?: boolean;
}

export const DEFAULT_YAML_LIMITS: YamlLimits = {
  maxLength: 64 * 1024 * 1024,
  maxAliasExpansion: 4 * 1024 * 1024,
  maxDepth: 200,
};

export interface YamlDocument {
  readonly value: unknown;
  /** Where the document starts in the stream, from 1. */
  readonly line: number;
}

/** Only text with an alias, a merge, a mapping as key or an awkward number needs a second pass. */
const NEEDS_EXPANSION = /\*\S|<<|\{\s*\{|\? |[\d_]{16}|0[xX]|\.(?:inf|nan)/i;
/** It starts with the dashes and then looks back, which is much faster than looking back from every character. */
const SEPARATOR = /---(?<=(?:^|\n)(\uFEFF?)---)([^\n]*)\n?/g;
const LONG_NUMBER = /[:,[]\s*-?\d{16}/;
/** The most that text without aliases can cost per character, as `[1,1,1]` does. */
const PLAIN_COST = 8;

/**
 * Parses one document into plain JSON values; `null` if the text is empty or only comments.
 * `origin` names the file or field in errors. A second document is an error, so that none is lost.
 * @throws YamlError
 */
export function parseYaml(text: string, origin?: string, limits = DEFAULT_YAML_LIMITS): unknown {
  const reader = new StreamReader(text, origin, limits);
  return reader.read(text, 1);
}

/**
 * Parses a stream of documents, or of JSON objects, leaving out those that are empty or null.
 * @throws YamlError
 */
export function parseYamlDocuments(text: string, origin?: string, limits = DEFAULT_YAML_LIMITS): unknown[] {
  return Array.from(readYamlDocuments(text, origin, limits), (document) => document.value);
}

/** As `parseYamlDocuments`, one at a time and with lines. Documents before a fault are still yielded. */
export function* readYamlDocuments(
  text: string,
  origin?: string,
  limits = DEFAULT_YAML_LIMITS,
): Generator<YamlDocument> {
  const reader = new StreamReader(text, origin, limits);
  for (const part of splitJsonStream(text) ?? splitYamlStream(text, origin)) {
    const value = reader.read(part.text, part.line);
    if (value !== null) yield { value, line: part.line };
  }
}

/**
 * Parses strict JSON under the same limits and number rules, with a line in its errors.
 * @throws YamlError
 */
export function parseJson(text: string, origin?: string, limits = DEFAULT_YAML_LIMITS): unknown {
  const reader = new StreamReader(text, origin, limits);
  try {
    JSON.parse(text);
  } catch (error) {
    // V8's message may quote the input, so only its position is kept.
    const position = /at position (\d+)/.exec(String(error))?.[1];
    const at = position === undefined ? text.search(/^\s*(?:\/[/*]|#|```)|,\s*[\]}]/m) : Number(position);
    const line = at === -1 ? lineOfYamlFault(reader, text) : 1 + countLines(text, 0, at);
    const reason = "this is not valid JSON, which allows no comment, trailing comma or second value";
    throw new YamlError("syntax", reason + hintFor(text.split("\n", line ?? 0).slice(-2)), origin, line);
  }
  return reader.read(text, 1);
}

function lineOfYamlFault(reader: StreamReader, text: string): number | undefined {
  try {
    reader.read(text, 1);
    return undefined;
  } catch (error) {
    if (error instanceof YamlError) return error.line;
    throw error;
  }
}

interface Part {
  readonly text: string;
  readonly line: number;
}

/** Kubernetes cuts a stream at each line that starts with `---`, before any YAML is parsed. */
function* splitYamlStream(text: string, origin: string | undefined): Generator<Part> {
  let start = 0;
  let line = 1;
  for (const separator of text.matchAll(SEPARATOR)) {
    const [, mark = "", rest = ""] = separator;
    const separatorLine = line + countLines(text, start, separator.index);
    if (!/^\s*(?:#|$)/.test(rest))
      throw new YamlError("syntax", "only a comment may follow --- on its line", origin, separatorLine);
    yield { text: text.slice(start, separator.index - mark.length), line };
    start = separator.index + separator[0].length;
    line = separatorLine + 1;
  }
  yield { text: text.slice(start), line };
}

/** JSON objects that follow each other, as `jq` prints them; undefined if the text is anything else. */
function splitJsonStream(text: string): Part[] | undefined {
  if (!/^\s*\{\s*"/.test(text)) return undefined;
  const parts: Part[] = [];
  let [depth, start, line, quoted] = [0, 0, 1, false];
  for (let at = 0; at < text.length; at++) {
    const char = text.charAt(at);
    if (quoted) {
      if (char === "\\") at++;
      else quoted = char !== '"';
    } else if (char === "{") depth++;
    else if (depth === 0 && char.trim() !== "") return undefined;
    else if (char === '"') quoted = true;
    else if (char === "}" && --depth === 0) {
      parts.push({ text: text.slice(start, at + 1), line });
      line += countLines(text, start, at);
      start = at + 1;
    }
  }
  return depth === 0 ? parts : undefined;
}

/** Holds the alias budget, which all documents of a stream share. */
class StreamReader {
  private aliasBudget: number;

  constructor(
    stream: string,
    private readonly origin: string | undefined,
    private readonly limits: YamlLimits,
  ) {
    if (stream.length > limits.maxLength)
      throw new YamlError("limit", `the text is over the limit of ${limits.maxLength} characters`, origin);
    this.aliasBudget = limits.maxAliasExpansion;
  }

  read(text: string, line: number): unknown {
    const json = tryJson(text);
    const value = json ?? this.load(text, line);
    if (json === undefined && !NEEDS_EXPANSION.test(text)) return value;
    const expansion: Expansion = {
      budget: this.aliasBudget + text.length * PLAIN_COST,
      maxDepth: this.limits.maxDepth,
      roundsIntegers: this.limits.roundsIntegers,
      fail: (code, reason, literal = "") => {
        throw new YamlError(code, reason, this.origin, line + countLines(text, 0, text.indexOf(literal)));
      },
    };
    const expanded = expand(value, expansion);
    this.aliasBudget = Math.min(this.aliasBudget, expansion.budget);
    return expanded;
  }

  private load(text: string, line: number): unknown {
    // `json` lets the last of two equal keys win, as it does in Kubernetes.
    const options = { schema: kubernetesSchema(), json: true, maxDepth: this.limits.maxDepth };
    let values: unknown[];
    try {
      values = yaml.loadAll(text, null, options).filter((value) => value !== null);
    } catch (error) {
      if (!(error instanceof yaml.YAMLException)) throw error;
      const code = error.reason.includes("maxDepth") ? "limit" : "syntax";
      const lastLine = countLines(text, 0, text.trimEnd().length);
      const at = Math.min(error.mark.line, lastLine);
      throw new YamlError(
        code,
        error.reason + hintFor(text.split("\n", at + 1).slice(-2)),
        this.origin,
        line + at,
      );
    }
    if (values.length > 1)
      throw new YamlError("syntax", `expected one document, found ${values.length}`, this.origin, line);
    return values[0] ?? null;
  }
}

/** JSON.parse is several times faster, but silently rounds long integers. */
function tryJson(text: string): unknown {
  if (!/^\s*[{[]/.test(text) || LONG_NUMBER.test(text)) return undefined;
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** Names what pasting from a web page leaves in the lines at a fault, which the parser's reason does not. */
function hintFor(lines: readonly string[]): string {
  if (lines.some((line) => line.startsWith("```"))) return "; remove the Markdown fence";
  return lines.some((line) => line.includes("\u00a0")) ? "; there is a no-break space here" : "";
}
