/** Formatting and parsing by Go's reference time, `Mon Jan 2 15:04:05 MST 2006`. */

export interface Zone {
  readonly name: string;
  readonly offsetMinutes: number;
}

export const UTC: Zone = { name: "UTC", offsetMinutes: 0 };

const MONTHS = "January February March April May June July August September October November December".split(
  " ",
);
const DAYS = "Sunday Monday Tuesday Wednesday Thursday Friday Saturday".split(" ");
const ELEMENT =
  /(January|Jan|Monday|Mon|MST|2006|[-Z]07(?::?00)?|[.,](?:0+|9+)(?!\d)|002|0[1-6]|15|_2(?!006)|[1-5]|PM|pm)/;

function padded(value: number, width = 2): string {
  return String(value).padStart(width, "0");
}

function formatOffset(element: string, minutes: number): string {
  if (element.startsWith("Z") && minutes === 0) return "Z";
  const hours = `${minutes < 0 ? "-" : "+"}${padded(Math.trunc(Math.abs(minutes) / 60))}`;
  return hours + element.slice(3).replace("00", padded(Math.abs(minutes) % 60));
}

function formatFraction(element: string, milliseconds: number): string {
  const text = (element.charAt(0) + padded(milliseconds, 3))
    .padEnd(element.length, "0")
    .slice(0, element.length);
  return element.endsWith("0") ? text : text.replace(/[.,]?0*$/, "");
}

export function formatTime(epochMs: number, zone: Zone, layout: string): string {
  const time = new Date(epochMs + zone.offsetMinutes * 60_000);
  const [year, month, day, hour] = [
    time.getUTCFullYear(),
    time.getUTCMonth(),
    time.getUTCDate(),
    time.getUTCHours(),
  ];
  const numbers = [month + 1, day, hour % 12 || 12, time.getUTCMinutes(), time.getUTCSeconds(), year % 100];
  const named: Record<string, string | undefined> = {
    January: MONTHS[month],
    Jan: MONTHS[month]?.slice(0, 3),
    Monday: DAYS[time.getUTCDay()],
    Mon: DAYS[time.getUTCDay()]?.slice(0, 3),
    MST: zone.name || formatOffset("-0700", zone.offsetMinutes),
    "2006": padded(year, 4),
    "002": padded((Date.UTC(year, month, day) - Date.UTC(year, 0, 0)) / 86_400_000, 3),
    "15": padded(hour),
    _2: String(day).padStart(2),
    PM: hour < 12 ? "AM" : "PM",
    pm: hour < 12 ? "am" : "pm",
  };
  return layout.replace(new RegExp(ELEMENT, "g"), (element) => {
    if (/^[-Z]/.test(element)) return formatOffset(element, zone.offsetMinutes);
    if (/^[.,]/.test(element)) return formatFraction(element, time.getUTCMilliseconds());
    // The reference time's fields are 1 to 6, in the order of `numbers`.
    return named[element] ?? padded(numbers[Number(element) - 1] ?? 0, element.length);
  });
}

function patternOf(element: string): RegExp {
  if (/^[-Z]/.test(element)) return /^(?:Z|[-+]\d\d(?::?\d\d)?)/;
  if (/^[.,]/.test(element)) return /^(?:[.,]\d+)?/;
  if (element === "05" || element === "5") return /^\d\d?(?:\.\d+)?/;
  if (element === "2006") return /^\d{4}/;
  if (element.startsWith("0")) return new RegExp(`^\\d{${element.length}}`);
  if (element === "Jan" || element === "Mon") return /^[a-z]{3}/i;
  return /^[a-z]/i.test(element) ? /^[a-z]+/i : /^ ?\d\d?/;
}

function readElements(layout: string, text: string): Map<string, string> | undefined {
  const found = new Map<string, string>();
  let rest = text;
  for (const [position, piece] of layout.split(ELEMENT).entries()) {
    const taken = position % 2 === 1 ? patternOf(piece).exec(rest)?.[0] : piece;
    if (taken === undefined || !rest.startsWith(taken)) return undefined;
    if (position % 2 === 1) found.set(/^[-Z]/.test(piece) ? "offset" : piece, taken);
    rest = rest.slice(taken.length);
  }
  return rest === "" ? found : undefined;
}

export function parseTime(layout: string, text: string): { epochMs: number; zone: Zone } {
  const found = readElements(layout, text);
  const field = (...elements: string[]): string | undefined =>
    elements.map((name) => found?.get(name)).find(Boolean);
  const shortYear = Number(field("06"));
  const year = Number(field("2006") ?? (field("06") ? shortYear + (shortYear < 69 ? 2000 : 1900) : 0));
  const monthName = field("January", "Jan")?.toLowerCase();
  const month = monthName
    ? MONTHS.findIndex((name) => name.toLowerCase().startsWith(monthName))
    : Number(field("01", "1") ?? 1) - 1;
  const half = field("PM", "pm")?.toUpperCase();
  const clockHour = Number(field("15", "03", "3") ?? 0);
  const hour = half ? (clockHour % 12) + (half === "PM" ? 12 : 0) : clockHour;
  const [minute, second] = [Number(field("04", "4") ?? 0), Number(field("05", "5") ?? 0)];
  const date = new Date(0);
  date.setUTCFullYear(year, month, Number(field("02", "2", "_2") ?? 1));
  if (!found || date.getUTCMonth() !== month || hour > 23 || minute > 59 || second >= 60) {
    throw new Error(`cannot parse "${text}" as "${layout}"`);
  }
  const [, sign = "+", hours = "0", minutes = "0"] =
    /([-+])(\d\d):?(\d\d)?/.exec(field("offset") ?? "") ?? [];
  const offsetMinutes = Number(`${sign}1`) * (Number(hours) * 60 + Number(minutes));
  const epochMs = date.getTime() + Math.round(((hour * 60 + minute - offsetMinutes) * 60 + second) * 1000);
  return { epochMs, zone: offsetMinutes === 0 ? UTC : { name: "", offsetMinutes } };
}

/** The zone's offset and abbreviation at that moment. An unknown zone is UTC, as in Sprig. */
export function zoneAt(timeZone: string, epochMs: number): Zone {
  if (timeZone === "UTC" || timeZone === "Local") return UTC;
  const describe = (timeZoneName: "short" | "longOffset"): string =>
    new Intl.DateTimeFormat("en-US", { timeZone, timeZoneName }).format(epochMs).replace(/^.* /, "");
  try {
    const [, sign = "+", hours = "0", minutes = "0"] =
      /([-+])(\d\d):(\d\d)/.exec(describe("longOffset")) ?? [];
    const name = describe("short");
    return {
      name: /\d/.test(name) ? "" : name,
      offsetMinutes: Number(`${sign}1`) * (Number(hours) * 60 + Number(minutes)),
    };
  } catch {
    return UTC;
  }
}
