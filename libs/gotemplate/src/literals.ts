const SIMPLE_ESCAPES: Readonly<Record<string, string>> = {
  a: "\x07",
  b: "\b",
  f: "\f",
  n: "\n",
  r: "\r",
  t: "\t",
  v: "\v",
  "\\": "\\",
  '"': '"',
  "'": "'",
};
const ESCAPE =
  /((?:\\x[\da-fA-F]{2}|\\[0-3][0-7]{2})+)|\\(u[\da-fA-F]{4}|U000[\da-fA-F]{5}|U0010[\da-fA-F]{4})|\\(.)/g;

/** A Go string, character or number literal; undefined if it is malformed. */
export function parseLiteral(text: string): string | bigint | number | undefined {
  if (text.startsWith("`")) return text.slice(1, -1).replaceAll("\r", "");
  if (text.startsWith('"')) return unescapeText(text.slice(1, -1));
  if (text.startsWith("'")) {
    const [character, ...rest] = unescapeText(text.slice(1, -1)) ?? "";
    return character === undefined || rest.length > 0 ? undefined : BigInt(character.codePointAt(0) ?? 0);
  }
  const float = /[.eE]/.test(text) ? Number(text.replaceAll("_", "")) : Number.NaN;
  return parseInteger(text) ?? (Number.isFinite(float) ? float : undefined);
}

/** A 64-bit integer in any of Go's bases, where a leading zero means octal. */
export function parseInteger(text: string): bigint | undefined {
  const match = /^([-+]?)(0x[\da-f_]+|0b[01_]+|0o?[0-7_]+|0|[1-9][\d_]*)$/i.exec(text);
  if (!match?.[2] || text.length > 80 || /__|_$/.test(text)) return undefined;
  const magnitude = BigInt(match[2].replaceAll("_", "").replace(/^0(?=\d)/, "0o"));
  const value = match[1] === "-" ? -magnitude : magnitude;
  return BigInt.asIntN(64, value) === value ? value : undefined;
}

function unescapeText(body: string): string | undefined {
  let valid = true;
  const text = body.replace(ESCAPE, (_, bytes?: string, codePoint?: string, simple = ""): string => {
    if (codePoint) return String.fromCodePoint(Number.parseInt(codePoint.slice(1), 16));
    if (bytes) return Buffer.from(bytes.split("\\").slice(1).map(parseByte)).toString();
    valid &&= simple in SIMPLE_ESCAPES;
    return SIMPLE_ESCAPES[simple] ?? "";
  });
  return valid ? text : undefined;
}

function parseByte(digits: string): number {
  return Number(digits.startsWith("x") ? `0${digits}` : `0o${digits}`);
}
