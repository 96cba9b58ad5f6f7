import { formatDuration, parseDurationMs } from "@flotilla/proto";

/** One setting. `parse` throws an error that says what was expected. */
export type Flag<Value> = {
  readonly help: string;
  /** Shown after the flag's name in help. Absent for a switch, which takes no value. */
  readonly placeholder?: string;
  readonly parse: (text: string) => Value;
  readonly fallback: Value;
  /** The default as a user would type it. */
  readonly shownDefault?: string;
  /** Other variables to read, after the flag's own. */
  readonly otherEnv?: readonly string[];
  /** The value may hold a credential, so errors do not repeat it. */
  readonly secret?: boolean;
};

/** Keys are camel case: `listPageSize` is `--list-page-size` and `FLOTILLA_LIST_PAGE_SIZE`. A final `Ms` is dropped. */
export type FlagTable = Readonly<Record<string, Flag<unknown>>>;
export type FlagValues<Table extends FlagTable> = { readonly [Key in keyof Table]: Table[Key]["fallback"] };

export type ListenAddress = { readonly host: string; readonly port: number };

type Extras = Pick<Flag<unknown>, "placeholder" | "shownDefault" | "otherEnv" | "secret">;
type Range = { readonly min?: number; readonly max?: number };

function expected(what: string): never {
  throw new Error(`expected ${what}`);
}

/** A flag with its own parser. The default is given as text and goes through the same parser. */
function custom<Value>(
  help: string,
  fallback: string,
  parse: (text: string) => Value,
  extras?: Extras,
): Flag<Value> {
  return { help, placeholder: "VALUE", parse, fallback: parse(fallback), shownDefault: fallback, ...extras };
}

/** The same flag, undefined unless it is given. */
function optional<Value>(base: Flag<Value>): Flag<Value | undefined> {
  return { ...base, fallback: undefined, shownDefault: undefined };
}

function string(help: string, fallback = "", extras?: Extras): Flag<string> {
  return custom(help, fallback, (text) => text, { placeholder: "TEXT", ...extras });
}

function boolean(help: string, fallback = false, extras?: Extras): Flag<boolean> {
  const parse = (text: string): boolean => {
    if (/^(true|1|yes|on)$/i.test(text)) return true;
    return /^(false|0|no|off)$/i.test(text) ? false : expected("true or false");
  };
  return custom(help, String(fallback), parse, { placeholder: undefined, ...extras });
}

function numeric(what: string, pattern: RegExp) {
  return (help: string, fallback: number, { min = 0, max, ...extras }: Range & Extras = {}): Flag<number> => {
    const parse = (text: string): number => {
      const value = Number(text);
      if (pattern.test(text) && value >= min && value <= (max ?? Number.MAX_SAFE_INTEGER)) return value;
      return expected(max === undefined ? `${what} of at least ${min}` : `${what} from ${min} to ${max}`);
    };
    return custom(help, String(fallback), parse, { placeholder: "N", ...extras });
  };
}

/** Milliseconds, typed as `500ms`, `30s` or `1h30m`. `min` and `max` are milliseconds too. */
function duration(
  help: string,
  fallback: string,
  { min = 0, max, ...extras }: Range & Extras = {},
): Flag<number> {
  const parse = (text: string): number => {
    const durationMs = parseDurationMs(text) ?? expected("a duration such as 500ms, 30s or 5m");
    if (durationMs < min) expected(`at least ${formatDuration(min)}`);
    return max !== undefined && durationMs > max ? expected(`at most ${formatDuration(max)}`) : durationMs;
  };
  return custom(help, fallback, parse, { placeholder: "DURATION", ...extras });
}

function parseBytes(text: string): number {
  const [, amount, prefix, binary] = /^(\d+(?:\.\d+)?) ?(?:([KMGT])(i)?)?B?$/i.exec(text) ?? [];
  if (amount === undefined) expected("a size such as 512Mi or 2Gi");
  const power = prefix ? "KMGT".indexOf(prefix.toUpperCase()) + 1 : 0;
  return Math.round(Number(amount) * (binary ? 1024 : 1000) ** power);
}

function bytes(help: string, fallback: string, extras?: Extras): Flag<number> {
  return custom(help, fallback, parseBytes, { placeholder: "SIZE", ...extras });
}

function choice<const Value extends string>(
  help: string,
  choices: readonly Value[],
  fallback: NoInfer<Value>,
  extras?: Extras,
): Flag<Value> {
  const parse = (text: string): Value =>
    choices.find((one) => one === text) ?? expected(`one of ${choices.join(", ")}`);
  return custom(help, fallback, parse, { placeholder: choices.join("|"), ...extras });
}

export function splitList(text: string): string[] {
  return text
    .split(",")
    .map((item) => item.trim())
    .filter(Boolean);
}

function list(help: string, fallback = "", extras?: Extras): Flag<readonly string[]> {
  return custom(help, fallback, splitList, { placeholder: "A,B", ...extras });
}

function parseAddress(text: string): ListenAddress {
  const [, bracketed, plain, port] = /^(?:\[([\da-f:.]+)\]|([\w.-]*)):(\d{1,5})$/i.exec(text) ?? [];
  if (port === undefined || Number(port) > 65_535) expected("HOST:PORT, such as 127.0.0.1:8080");
  return { host: bracketed ?? (plain || "0.0.0.0"), port: Number(port) };
}

function address(help: string, fallback: string): Flag<ListenAddress> {
  return custom(help, fallback, parseAddress, { placeholder: "HOST:PORT" });
}

export const flag = {
  address,
  boolean,
  bytes,
  choice,
  custom,
  duration,
  integer: numeric("a whole number", /^-?\d+$/),
  list,
  number: numeric("a number", /^-?\d+(\.\d+)?$/),
  optional,
  string,
};
