export type JsonnetImport = {
  readonly path: string;
  /** False for `importstr` and `importbin`, whose files import nothing further. */
  readonly isCode: boolean;
};

const IMPORT_KEYWORDS = new Set(["import", "importstr", "importbin"]);
const WORD = /[A-Za-z_]\w*|\d+(?:\.\d+)?(?:[eE][-+]?\d+)?/y;
const ESCAPES: Readonly<Record<string, string>> = { b: "\b", f: "\f", n: "\n", r: "\r", t: "\t" };

/** Every import of a Jsonnet program. The language allows only a literal after the keyword, so none is missed. */
export function findImports(code: string): JsonnetImport[] {
  const imports: JsonnetImport[] = [];
  let keyword: string | undefined;
  for (let at = 0; at < code.length; ) {
    const token = nextToken(code, at);
    if (token.text !== undefined && keyword) imports.push({ path: token.text, isCode: keyword === "import" });
    if (!token.blank) keyword = token.word && IMPORT_KEYWORDS.has(token.word) ? token.word : undefined;
    at = token.end;
  }
  return imports;
}

type Token = {
  readonly end: number;
  readonly blank?: boolean;
  readonly word?: string;
  readonly text?: string;
};

function nextToken(code: string, at: number): Token {
  const char = code.charAt(at);
  if (" \t\r\n(".includes(char)) return { end: at + 1, blank: true };
  if (char === "#" || code.startsWith("//", at)) return { end: endOf(code, "\n", at), blank: true };
  if (code.startsWith("/*", at)) return { end: endOf(code, "*/", at + 2), blank: true };
  if (code.startsWith("|||", at)) return { end: endOfTextBlock(code, at) };
  if (char === '"' || char === "'") return quotedString(code, at);
  if (code.startsWith('@"', at) || code.startsWith("@'", at)) return verbatimString(code, at + 1);
  WORD.lastIndex = at;
  const word = WORD.exec(code)?.[0];
  return { end: at + (word?.length ?? 1), word };
}

function endOf(code: string, closer: string, from: number): number {
  const at = code.indexOf(closer, from);
  return at === -1 ? code.length : at + closer.length;
}

function quotedString(code: string, start: number): Token {
  let at = start + 1;
  while (at < code.length && code[at] !== code[start]) at += code[at] === "\\" ? 2 : 1;
  const text = code
    .slice(start + 1, at)
    .replace(/\\(?:u([\da-fA-F]{4})|(.))/gs, (_, hex: string | undefined, char: string) =>
      hex ? String.fromCharCode(Number.parseInt(hex, 16)) : (ESCAPES[char] ?? char),
    );
  return { end: at + 1, text };
}

function verbatimString(code: string, start: number): Token {
  const quote = code.charAt(start);
  let end = endOf(code, quote, start + 1);
  while (code[end] === quote) end = endOf(code, quote, end + 1);
  return { end, text: code.slice(start + 1, end - 1).replaceAll(quote + quote, quote) };
}

/** A text block runs while its lines are empty or start with the indentation of its first. */
function endOfTextBlock(code: string, start: number): number {
  let at = endOf(code, "\n", start);
  while (code[at] === "\n") at++;
  const indent = /^[ \t]*/.exec(code.slice(at, endOf(code, "\n", at)))?.[0] ?? "";
  while (at < code.length && (code[at] === "\n" || code.startsWith(indent, at))) at = endOf(code, "\n", at);
  return endOf(code, "|||", at);
}
