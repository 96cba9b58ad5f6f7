import { parseDurationMs } from "@flotilla/proto";
import type { SchemaNode } from "./types.ts";

const QUANTITY = /^([+-]?)(\d{0,30})(?:\.(\d{0,30}))?(?:([KMGTPE])i|([numkMGTPE])|[eE]([+-]?\d{1,2}))?$/;
const DECIMAL_SUFFIXES = ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"];
const BINARY_SUFFIXES = ["", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];
const NANOS = 10n ** 9n;
const NANOS_PER_MILLI = 10n ** 6n;

type Quantity = {
  readonly sign: string;
  readonly nanos: bigint;
  readonly notation: "binary" | "decimal" | "exponent";
};

function divideUp(amount: bigint, by: bigint): bigint {
  return (amount + by - 1n) / by;
}

function parseQuantity(value: unknown): Quantity | undefined {
  if (typeof value !== "string" && typeof value !== "number") return undefined;
  const [, sign, whole = "", fraction = "", binary, decimal, exponent] =
    QUANTITY.exec(`${value}`.trim()) ?? [];
  if (whole === "" && fraction === "") return undefined;
  const tens = decimal ? (DECIMAL_SUFFIXES.indexOf(decimal) - 3) * 3 : Number(exponent ?? 0);
  const power = BigInt(9 + tens - fraction.length);
  const digits =
    BigInt(whole + fraction) * 1024n ** BigInt(binary ? BINARY_SUFFIXES.indexOf(`${binary}i`) : 0);
  const nanos = power >= 0n ? digits * 10n ** power : divideUp(digits, 10n ** -power);
  const notation = binary ? "binary" : exponent ? "exponent" : "decimal";
  return { sign: sign === "-" && nanos > 0n ? "-" : "", nanos, notation };
}

function formatQuantity({ sign, nanos, notation }: Quantity): string {
  if (nanos === 0n) return "0";
  const binary = notation === "binary" && nanos >= 1024n * NANOS && nanos % NANOS === 0n;
  const [base, suffixes] = binary ? [1024n, BINARY_SUFFIXES] : [1000n, DECIMAL_SUFFIXES];
  let amount = binary ? nanos / NANOS : nanos;
  let step = 0;
  for (; amount % base === 0n && step < suffixes.length - 1; step++) amount /= base;
  const suffix = notation === "exponent" && step !== 3 ? `e${(step - 3) * 3}` : suffixes[step];
  return `${sign}${amount}${suffix}`;
}

function sameQuantity(desired: unknown, live: unknown): boolean {
  const [wanted, found] = [parseQuantity(desired), parseQuantity(live)];
  if (!wanted || !found || wanted.sign !== found.sign) return false;
  // The server rounds resource requests and limits up to a thousandth.
  return (
    found.nanos === wanted.nanos || found.nanos === divideUp(wanted.nanos, NANOS_PER_MILLI) * NANOS_PER_MILLI
  );
}

/** A quantity in thousandths, rounded up. Undefined where it is malformed. */
export function quantityMillis(value: unknown): bigint | undefined {
  const quantity = parseQuantity(value);
  return quantity && (quantity.sign ? -1n : 1n) * divideUp(quantity.nanos, NANOS_PER_MILLI);
}

/** A scalar as the server would store it. A malformed one is left for the server to refuse. */
export function canonicalScalar(node: SchemaNode | undefined, value: unknown): unknown {
  if (node?.kind !== "scalar") return value;
  switch (node.format) {
    case "quantity": {
      const quantity = parseQuantity(value);
      return quantity ? formatQuantity(quantity) : value;
    }
    case "bytes":
      return typeof value === "string" ? value.replace(/[\r\n]/g, "") : value;
    case "duration": {
      const durationMs = typeof value === "string" ? parseDurationMs(value) : undefined;
      return durationMs === undefined ? value : `${durationMs / 1000}s`;
    }
  }
}

export function sameScalar(node: SchemaNode | undefined, desired: unknown, live: unknown): boolean {
  if (desired === live) return true;
  if (node?.kind !== "scalar") return false;
  if (node.format === "quantity") return sameQuantity(desired, live);
  return canonicalScalar(node, desired) === canonicalScalar(node, live);
}
