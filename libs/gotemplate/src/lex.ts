import { syntaxError } from "./errors.ts";

export interface Token {
  readonly kind: "word" | "field" | "variable" | "literal" | "punctuation";
  readonly text: string;
  /** `.a.b` is one operand and `.a .b` is two. */
  readonly afterSpace: boolean;
}

export interface Action {
  readonly tokens: readonly Token[];
  readonly offset: number;
}

const NAME = "[\\p{L}_][\\p{L}\\p{Nd}_]*";
const TOKEN = new RegExp(
  [
    "(\"(?:[^\"\\\\\\n]|\\\\.)*\"|`[^`]*`|'(?:[^'\\\\\\n]|\\\\.)+'|[-+]?\\.?\\d(?:[eE][-+]|[\\w.])*)",
    `(\\.${NAME})`,
    "(\\$[\\p{L}\\p{Nd}_]*)",
    `(${NAME})`,
    "(:=|[=|(),.])",
  ].join("|"),
  "uy",
);
const KINDS = ["literal", "field", "variable", "word", "punctuation"] as const;
const COMMENT = /\/\*.*?\*\/(?=(?:[ \t\r\n]-)?\}\})/sy;

function isSpace(character: string | undefined): boolean {
  return character === " " || character === "\t" || character === "\r" || character === "\n";
}

function skipSpace(source: string, from: number, direction: 1 | -1 = 1): number {
  let at = from;
  while (isSpace(source[at])) at += direction;
  return at;
}

/** Splits a template into text and actions, applying `{{-` and `-}}` and dropping comments. */
export function lex(source: string): (string | Action)[] {
  const pieces: (string | Action)[] = [];
  let at = 0;
  for (let open = source.indexOf("{{"); open >= 0; open = source.indexOf("{{", at)) {
    const trims = source[open + 2] === "-" && isSpace(source[open + 3]);
    pieces.push(source.slice(at, trims ? skipSpace(source, open - 1, -1) + 1 : open));
    COMMENT.lastIndex = open + (trims ? 4 : 2);
    const start = COMMENT.lastIndex;
    const isComment = COMMENT.test(source);
    const { tokens, end } = lexAction(source, isComment ? COMMENT.lastIndex : start);
    if (!isComment) pieces.push({ tokens, offset: open });
    at = end;
  }
  pieces.push(source.slice(at));
  return pieces.filter((piece) => piece !== "");
}

function lexAction(source: string, start: number): { tokens: Token[]; end: number } {
  const tokens: Token[] = [];
  for (let at = start; ; at = TOKEN.lastIndex) {
    const next = skipSpace(source, at);
    const afterSpace = next > at;
    if (source.startsWith("}}", next)) return { tokens, end: next + 2 };
    if (afterSpace && source.startsWith("-}}", next)) return { tokens, end: skipSpace(source, next + 3) };
    TOKEN.lastIndex = next;
    const match = TOKEN.exec(source);
    if (!match) throw syntaxError(source, Math.min(next, source.length), describeStray(source[next]));
    const kind = KINDS.find((_, index) => match[index + 1] !== undefined) ?? "punctuation";
    tokens.push({ kind, text: match[0], afterSpace });
  }
}

function describeStray(character: string | undefined): string {
  if (character === undefined) return "unclosed action";
  if ("\"'`".includes(character)) return "unterminated quoted string";
  const hint = character === "-" ? '; write (index . "a-b") for a key with a dash' : "";
  return `unexpected ${JSON.stringify(character)} in action${hint}`;
}
