import { spend } from "../budget.ts";
import { Struct, type Value } from "../values.ts";
import { define, type FunctionTable, orElse } from "./define.ts";
import { formatTime, parseTime, UTC, type Zone, zoneAt } from "./time-layout.ts";

const UNIT_MS: Readonly<Record<string, number>> = {
  ns: 1e-6,
  us: 1e-3,
  µs: 1e-3,
  ms: 1,
  s: 1e3,
  m: 6e4,
  h: 36e5,
};
const DAY_MS = 864e5;
const ROUNDING_UNITS = [
  ["y", 365 * DAY_MS],
  ["mo", 30 * DAY_MS],
  ["d", DAY_MS],
  ["h", 36e5],
  ["m", 6e4],
  ["s", 1e3],
] as const;
const NUMBER_LAYOUTS = new Map([
  ["Year", "2006"],
  ["YearDay", "002"],
  ["Day", "2"],
  ["Hour", "15"],
  ["Minute", "4"],
  ["Second", "5"],
]);
const ZERO_TIME_MS = -62135596800000;
/** Looking up a time zone is as dear as this many ordinary steps. */
const ZONE_STEPS = 500;

class Time extends Struct {
  readonly typeName = "time.Time";
  readonly epochMs: number;
  readonly zone: Zone;

  constructor(epochMs: number, zone = UTC) {
    super();
    this.epochMs = epochMs;
    this.zone = zone;
  }

  call(method: string, [argument]: readonly Value[]): Value {
    const layout = NUMBER_LAYOUTS.get(method);
    if (layout) return BigInt(this.format(layout));
    if (method === "Format" && typeof argument === "string") return this.format(argument);
    if (method === "Month") return this.format("January");
    if (method === "Weekday") return this.format("Monday");
    if (method === "Unix") return BigInt(Math.floor(this.epochMs / 1000));
    if (method === "UTC") return new Time(this.epochMs);
    if (!(argument instanceof Time)) return undefined;
    if (method === "Before") return this.epochMs < argument.epochMs;
    return method === "After" ? this.epochMs > argument.epochMs : undefined;
  }

  format(layout: string): string {
    return formatTime(this.epochMs, this.zone, layout);
  }

  toString(): string {
    return this.format("2006-01-02 15:04:05.999 -0700 MST");
  }

  override toJSON(): string {
    return this.format("2006-01-02T15:04:05.999Z07:00");
  }
}

/** An integer counts as Unix seconds, and anything else that is not a time as now. */
function epochMsOf(value: Value): number {
  if (value instanceof Time) return value.epochMs;
  return typeof value === "bigint" ? Number(value) * 1000 : Date.now();
}

function requireTime(value: Value): Time {
  if (value instanceof Time) return value;
  throw new Error("expected a time");
}

function dateInZone(layout: string, value: Value, zone: string): string {
  if (zone !== "UTC") spend(ZONE_STEPS);
  const epochMs = epochMsOf(value);
  return formatTime(epochMs, zoneAt(zone, epochMs), layout);
}

function parseDurationMs(text: string): number | undefined {
  let total = 0;
  const rest = text
    .replace(/^[-+]/, "")
    .replace(/(\d+(?:\.\d*)?|\.\d+)(ns|us|µs|ms|s|m|h)/gy, (_, amount, unit) => {
      total += Number(amount) * (UNIT_MS[unit] ?? 0);
      return "";
    });
  if (text !== "0" && (text === "" || rest !== "")) return undefined;
  return text.startsWith("-") ? -total : total;
}

function formatSeconds(total: number): string {
  const seconds = Math.abs(total);
  const hours = seconds >= 3600 ? `${Math.floor(seconds / 3600)}h` : "";
  const minutes = seconds >= 60 ? `${Math.floor(seconds / 60) % 60}m` : "";
  return `${total < 0 ? "-" : ""}${hours}${minutes}${seconds % 60}s`;
}

function durationMsOf(value: Value): number {
  if (typeof value === "string") return parseDurationMs(value) ?? 0;
  if (typeof value === "bigint") return Number(value) / 1e6;
  return value instanceof Time ? Date.now() - value.epochMs : 0;
}

function roundDuration(value: Value): string {
  const ms = Math.abs(durationMsOf(value));
  const unit = ROUNDING_UNITS.find(([, size]) => ms > size);
  return unit ? `${Math.floor(ms / unit[1])}${unit[0]}` : "0s";
}

/** The local zone is always UTC, so that every coordinator renders the same text. */
export function dateFunctions(): FunctionTable {
  const inZone = define(["string", "any", "string"], dateInZone);
  const mustDateModify = define(["string", "any"], (change, value) => {
    const ms = parseDurationMs(change);
    if (ms === undefined) throw new Error(`invalid duration "${change}"`);
    const time = requireTime(value);
    return new Time(time.epochMs + ms, time.zone);
  });
  const dateModify = orElse(mustDateModify, (_, value) => requireTime(value));
  const mustToDate = define(["string", "string"], (layout, text) => {
    const { epochMs, zone } = parseTime(layout, text);
    return new Time(epochMs, zone);
  });
  return {
    now: define([], () => new Time(Date.now())),
    date: define(["string", "any"], (layout, value) => dateInZone(layout, value, "UTC")),
    dateInZone: inZone,
    date_in_zone: inZone,
    htmlDate: define(["any"], (value) => dateInZone("2006-01-02", value, "UTC")),
    htmlDateInZone: define(["any", "string"], (value, zone) => dateInZone("2006-01-02", value, zone)),
    dateModify,
    date_modify: dateModify,
    mustDateModify,
    must_date_modify: mustDateModify,
    mustToDate,
    toDate: orElse(mustToDate, () => new Time(ZERO_TIME_MS)),
    unixEpoch: define(["any"], (value) => String(Math.floor(requireTime(value).epochMs / 1000))),
    ago: define(["any"], (value) => formatSeconds(Math.round((Date.now() - epochMsOf(value)) / 1000))),
    duration: define(["any"], (value) => formatSeconds(/^-?\d+$/.test(String(value)) ? Number(value) : 0)),
    durationRound: define(["any"], roundDuration),
  };
}
