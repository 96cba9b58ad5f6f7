// The plain scalars of the YAML 1.1 dialect that Kubernetes reads: no timestamps, no base 60.

const BOOLEAN = /^(?:[yYnN]|yes|Yes|YES|no|No|NO|true|True|TRUE|false|False|FALSE|on|On|ON|off|Off|OFF)$/;
const TRUE = /^(?:[yYtT]|on|On|ON)/;
const INTEGER = /^([-+]?)(0[xX][\da-fA-F]+|0[bB][01]+|0[oO]?[0-7]+|0|[1-9]\d*)$/;
const FLOAT = /^[-+]?(?:\.\d+|\d+(?:\.\d*)?)(?:[eE][-+]?\d+)?$/;
const NOT_FINITE = /^(?:[-+]?\.(?:inf|Inf|INF)|\.(?:nan|NaN|NAN))$/;
const MIN_INT64 = -(2n ** 63n);
const MAX_UINT64 = 2n ** 64n - 1n;

/** A number that JSON in JavaScript cannot carry exactly: beyond 2^53, infinite or not a number. */
export class InexactNumber {
  constructor(
    readonly literal: string,
    readonly nearest: number,
  ) {}

  // js-yaml asks a key for its text only if it does not look like a plain object.
  get [Symbol.toStringTag](): string {
    return "InexactNumber";
  }

  toString(): string {
    return this.literal;
  }
}

export function readBoolean(text: string): boolean | undefined {
  return text.length <= 5 && BOOLEAN.test(text) ? TRUE.test(text) : undefined;
}

export function readNumber(text: string): number | InexactNumber | undefined {
  const first = text.charCodeAt(0);
  if (!(first >= 0x2b && first <= 0x39)) return undefined;
  if (NOT_FINITE.test(text)) return new InexactNumber(text, Number.NaN);
  const plain = text.replaceAll("_", "");
  return readInteger(plain, text) ?? readFloat(plain);
}

function readInteger(plain: string, literal: string): number | InexactNumber | undefined {
  const [, sign, digits] = (plain.length <= 70 && INTEGER.exec(plain)) || [];
  if (digits === undefined) return undefined;
  const magnitude = BigInt(digits.replace(/^0(?=\d)/, "0o"));
  const exact = sign === "-" ? -magnitude : magnitude;
  if (exact < MIN_INT64 || exact > MAX_UINT64) return undefined;
  const nearest = Number(exact);
  return String(nearest) === String(exact) ? nearest : new InexactNumber(literal, nearest);
}

function readFloat(plain: string): number | undefined {
  const value = FLOAT.test(plain) ? Number(plain) : Number.NaN;
  return Number.isFinite(value) ? value : undefined;
}
