import { spend, spendText } from "./budget.ts";
import { isDict, isNil, sortedKeys, typeOf, type Value } from "./values.ts";

/** A value as Go's `%v` prints it. */
export function formatValue(value: Value): string {
  if (typeof value === "string") return value;
  if (isNil(value)) return "<nil>";
  if (typeof value === "number") return formatGeneral(value);
  return formatNested(value, formatValue) ?? value.toString();
}

/** Joins pieces whose number and size the template controls, checking the budget before it allocates. */
export function joinText(pieces: readonly string[], separator: string): string {
  spend(pieces.length);
  spendText(pieces.reduce((length, piece) => length + piece.length + separator.length, 0));
  return pieces.join(separator);
}

function formatNested(value: Value, format: (item: Value) => string): string | undefined {
  if (Array.isArray(value)) return `[${joinText(value.map(format), " ")}]`;
  if (!isDict(value)) return undefined;
  const entries = sortedKeys(value).map((key) => `${format(key)}:${format(value[key])}`);
  return `map[${joinText(entries, " ")}]`;
}

function formatExponent(value: number, digits?: number): string {
  return value.toExponential(digits).replace(/e([+-])(\d)$/, "e$10$2");
}

function formatGeneral(value: number, precision?: number): string {
  if (!Number.isFinite(value)) return Number.isNaN(value) ? "NaN" : `${value > 0 ? "+" : "-"}Inf`;
  const rounded = precision === undefined ? value : Number(value.toPrecision(Math.max(precision, 1)));
  const exponent = Number(rounded.toExponential().split("e")[1]);
  return exponent < -4 || exponent >= (precision ?? 6) ? formatExponent(rounded) : String(rounded);
}

/** Unlike `toFixed`, Go rounds an exact tie to the even digit. */
function formatFixed(value: number, digits: number): string {
  if (Math.abs(value) >= 1e21) return `${BigInt(value)}${(0).toFixed(digits).slice(1)}`;
  const tie = /^(.*[02468])\.?50{20}$/.exec(value.toFixed(Math.min(digits + 21, 100)));
  return tie?.[1] ?? value.toFixed(digits);
}

const ESCAPES: Readonly<Record<string, string>> = {
  "\x07": "\\a",
  "\b": "\\b",
  "\f": "\\f",
  "\n": "\\n",
  "\r": "\\r",
  "\t": "\\t",
  "\v": "\\v",
  '"': '\\"',
  "\\": "\\\\",
};

/** A Go string literal, as `%q` prints it. */
export function quote(text: string): string {
  const escaped = text.replace(/["\\]|[^\p{L}\p{M}\p{N}\p{P}\p{S} ]/gu, (character) => {
    const code = character.codePointAt(0) ?? 0;
    const [prefix, width] = code < 0x80 ? ["x", 2] : code < 0x10000 ? ["u", 4] : ["U", 8];
    return ESCAPES[character] ?? `\\${prefix}${code.toString(16).padStart(width, "0")}`;
  });
  return `"${escaped}"`;
}

interface Directive {
  readonly flags: string;
  readonly width: number;
  readonly precision: number | undefined;
  readonly verb: string;
}

const RADIX: Readonly<Record<string, readonly [radix: number, prefix: string]>> = {
  v: [10, ""],
  d: [10, ""],
  b: [2, "0b"],
  o: [8, "0"],
  x: [16, "0x"],
};

function formatInteger(value: bigint, { flags, precision, verb }: Directive): string | undefined {
  if (verb === "c") return String.fromCodePoint(Number(value));
  if (verb === "q") return `'${String.fromCodePoint(Number(value))}'`;
  const [radix, prefix] = RADIX[verb] ?? [];
  if (radix === undefined) return undefined;
  const digits = (value < 0n ? -value : value).toString(radix).padStart(precision ?? 0, "0");
  return `${value < 0n ? "-" : ""}${flags.includes("#") ? prefix : ""}${digits}`;
}

function formatFloat(value: number, { precision, verb }: Directive): string | undefined {
  if (verb === "v" || verb === "g" || !Number.isFinite(value)) return formatGeneral(value, precision);
  if (verb === "f") return formatFixed(value, precision ?? 6);
  return verb === "e" ? formatExponent(value, precision ?? 6) : undefined;
}

function formatString(value: string, { flags, precision, verb }: Directive): string | undefined {
  const text = precision === undefined ? value : [...value].slice(0, precision).join("");
  if (verb === "q" || (verb === "v" && flags.includes("#"))) return quote(text);
  if (verb === "x") return Buffer.from(text).toString("hex");
  return verb === "s" || verb === "v" ? text : undefined;
}

function formatScalar(value: Value, directive: Directive): string | undefined {
  if (typeof value === "bigint") return formatInteger(value, directive);
  if (typeof value === "number") return formatFloat(value, directive);
  if (typeof value === "boolean") return "tv".includes(directive.verb) ? String(value) : undefined;
  if (isNil(value)) return directive.verb === "v" ? "<nil>" : undefined;
  return formatString(value.toString(), directive);
}

function pad(text: string, { flags, width }: Directive, isNumber: boolean): string {
  const plus = flags.includes("+") ? "+" : flags.includes(" ") ? " " : "";
  const sign = !isNumber ? "" : text.startsWith("-") ? "-" : plus;
  const body = sign === "-" ? text.slice(1) : text;
  const missing = width && Math.max(0, width - sign.length - [...body].length);
  if (flags.includes("-")) return sign + body + " ".repeat(missing);
  return flags.includes("0") ? sign + "0".repeat(missing) + body : " ".repeat(missing) + sign + body;
}

function describe(value: Value): string {
  return isNil(value) ? "<nil>" : `${typeOf(value)}=${formatValue(value)}`;
}

function formatArgument(value: Value, directive: Directive): string {
  spendText(directive.width + (directive.precision ?? 0));
  if (directive.verb === "T") return pad(typeOf(value), directive, false);
  const nested = formatNested(value, (item) => (isNil(item) ? "<nil>" : formatArgument(item, directive)));
  if (nested !== undefined) return nested;
  const upper = "XEG".includes(directive.verb);
  const text = formatScalar(value, upper ? { ...directive, verb: directive.verb.toLowerCase() } : directive);
  if (text === undefined) return `%!${directive.verb}(${describe(value)})`;
  const isNumber = typeof value === "number" || typeof value === "bigint";
  return pad(upper ? text.toUpperCase() : text, directive, isNumber);
}

const DIRECTIVE = /%([-+# 0]*)(\*|[1-9]\d*)?(?:\.(\*|\d*))?(?:\[(\d+)\])?(.?)/gsu;

/** Go's `fmt.Sprintf`, with its in-band reports of wrong, missing and extra arguments. */
export function sprintf(format: string, args: readonly Value[]): string {
  const pieces: string[] = [];
  let next = 0;
  let reordered = false;
  let copied = 0;
  const size = (text: string): number => Number(text === "*" ? args[next++] : text) || 0;
  for (const match of format.matchAll(DIRECTIVE)) {
    const [whole, flags = "", width = "", precision, position, verb = ""] = match;
    pieces.push(format.slice(copied, match.index));
    copied = match.index + whole.length;
    const directive = {
      flags,
      verb,
      width: size(width),
      precision: precision === undefined ? undefined : size(precision),
    };
    if (position !== undefined) [next, reordered] = [Number(position) - 1, true];
    if (verb === "%" || verb === "") pieces.push(verb || "%!(NOVERB)");
    else if (next >= args.length) pieces.push(`%!${verb}(${position ? "BADINDEX" : "MISSING"})`);
    else pieces.push(formatArgument(args[next++], directive));
  }
  pieces.push(format.slice(copied));
  if (!reordered && next < args.length)
    pieces.push(`%!(EXTRA ${joinText(args.slice(next).map(describe), ", ")})`);
  return joinText(pieces, "");
}

/** Go's `fmt.Sprint`: a space goes between two operands when neither is a string. */
export function sprint(args: readonly Value[]): string {
  const spaced = (index: number): boolean =>
    index > 0 && typeof args[index] !== "string" && typeof args[index - 1] !== "string";
  return joinText(
    args.map((value, index) => (spaced(index) ? " " : "") + formatValue(value)),
    "",
  );
}
