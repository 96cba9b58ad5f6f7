import { spend } from "../budget.ts";
import { formatValue } from "../format.ts";
import { parseInteger } from "../literals.ts";
import type { Value } from "../values.ts";
import { define, type FunctionTable, ofText, type TemplateFunction, variadic } from "./define.ts";

/** Sprig's lenient conversion: what is not a number is 0. */
export function toInteger(value: Value): bigint {
  if (typeof value === "bigint") return value;
  if (typeof value === "number")
    return Number.isFinite(value) ? BigInt.asIntN(64, BigInt(Math.trunc(value))) : 0n;
  if (typeof value === "string") return parseInteger(value.replace(/\.0+$/, "")) ?? 0n;
  return value === true ? 1n : 0n;
}

function toFloat(value: Value): number {
  if (typeof value !== "string") return typeof value === "object" ? 0 : Number(value ?? 0);
  return /^[-+]?(\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?$/i.test(value) ? Number(value) : 0;
}

function integers(combine: (a: bigint, b: bigint) => bigint): (a: Value, b: Value) => bigint {
  return (a, b) => BigInt.asIntN(64, combine(toInteger(a), toInteger(b)));
}

function foldIntegers(combine: (a: bigint, b: bigint) => bigint): TemplateFunction {
  return variadic(["any"], "any", (first, rest) => rest.reduce(integers(combine), toInteger(first)));
}

/** How far `a` lies above `b`. `Math.max` does not take bigints. */
function excess(a: bigint, b: bigint): bigint {
  return a > b ? a - b : 0n;
}

function foldFloats(combine: (a: number, b: number) => number): TemplateFunction {
  return variadic(["any"], "any", (first, rest) =>
    rest.map(toFloat).reduce((a, b) => combine(a, b), toFloat(first)),
  );
}

function decimalPlaces(value: number): number {
  const [digits = "", exponent = "0"] = value.toExponential().split("e");
  return Math.max(0, (digits.split(".")[1]?.length ?? 0) - Number(exponent));
}

/** Sprig computes in decimal, so 0.1 + 0.2 is 0.3. Rounding to the places that the operands allow gives the same. */
function toPlaces(value: number, places: number): number {
  return Number(value.toFixed(Math.min(places, 100)));
}

function addDecimals(a: number, b: number): number {
  return toPlaces(a + b, Math.max(decimalPlaces(a), decimalPlaces(b)));
}

function divideDecimals(a: number, b: number): number {
  if (b === 0) throw new Error("division by zero");
  const scale = 10 ** Math.max(decimalPlaces(a), decimalPlaces(b));
  return toPlaces(Math.round(a * scale) / Math.round(b * scale), 16);
}

function round(value: Value, places: number, [threshold = 0.5]: number[]): number {
  const scaled = toFloat(value) * 10 ** places;
  return (scaled % 1 >= threshold ? Math.ceil(scaled) : Math.floor(scaled)) / 10 ** places;
}

function range(start: number, stop: number, step: number): bigint[] {
  const length = step === 0 ? 0 : Math.max(0, Math.ceil((stop - start) / step));
  spend(length);
  return Array.from({ length }, (_, index) => BigInt(start + index * step));
}

function sequence(args: number[]): string {
  const end = args.at(-1);
  if (end === undefined || args.length > 3) return "";
  const start = args.length > 1 ? (args[0] ?? 1) : 1;
  const direction = end < start ? -1 : 1;
  return range(start, end + direction, args.length === 3 ? (args[1] ?? 1) : direction).join(" ");
}

export function numberFunctions(): FunctionTable {
  const add = integers((a, b) => a + b);
  const max = foldIntegers((a, b) => a + excess(b, a));
  return {
    int: define(["any"], toInteger),
    int64: define(["any"], toInteger),
    float64: define(["any"], toFloat),
    atoi: ofText((text) => (/^[-+]?\d{1,19}$/.test(text) ? BigInt(text) : 0n)),
    toDecimal: define(["any"], (value) => parseInteger(`0o${formatValue(value)}`) ?? 0n),
    add: variadic([], "any", (args) => args.reduce(add, 0n)),
    add1: define(["any"], (value) => add(value, 1n)),
    sub: define(
      ["any", "any"],
      integers((a, b) => a - b),
    ),
    div: define(
      ["any", "any"],
      integers((a, b) => a / b),
    ),
    mod: define(
      ["any", "any"],
      integers((a, b) => a % b),
    ),
    mul: foldIntegers((a, b) => a * b),
    max,
    biggest: max,
    min: foldIntegers((a, b) => a - excess(a, b)),
    addf: variadic([], "any", (args) => args.map(toFloat).reduce(addDecimals, 0)),
    add1f: define(["any"], (value) => addDecimals(toFloat(value), 1)),
    subf: foldFloats((a, b) => addDecimals(a, -b)),
    mulf: foldFloats((a, b) => toPlaces(a * b, decimalPlaces(a) + decimalPlaces(b))),
    divf: foldFloats(divideDecimals),
    maxf: foldFloats(Math.max),
    minf: foldFloats(Math.min),
    ceil: define(["any"], (value) => Math.ceil(toFloat(value))),
    floor: define(["any"], (value) => Math.floor(toFloat(value))),
    round: variadic(["any", "int"], "float", round),
    until: define(["int"], (count) => range(0, count, Math.sign(count))),
    untilStep: define(["int", "int", "int"], range),
    seq: variadic([], "int", sequence),
  };
}
