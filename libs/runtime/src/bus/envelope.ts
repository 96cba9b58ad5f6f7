import { gunzipSync, gzipSync } from "node:zlib";
import { describeError, FlotillaError } from "../errors.ts";

type Issue = { readonly path: readonly PropertyKey[]; readonly message: string };

/** The part of a zod schema that decoding needs. */
export interface Schema<Body> {
  safeParse(
    value: unknown,
  ): { success: true; data: Body } | { success: false; error: { readonly issues: readonly Issue[] } };
}

/**
 * A kind of message or stored record. Adding an optional field keeps the version, since readers
 * ignore fields that they do not know. Any other change raises it.
 */
export type MessageType<Body> = {
  readonly name: string;
  readonly version: number;
  readonly schema: Schema<Body>;
};

const COMPRESS_ABOVE_BYTES = 32 * 1024;
const MAX_DECODED_BYTES = 32 * 1024 * 1024;
const GZIP_FIRST_BYTE = 0x1f;

/** JSON of `{ v, body }`, gzipped if large. */
export function encodeMessage<Body>(type: MessageType<Body>, body: Body): Uint8Array {
  const bytes = Buffer.from(JSON.stringify({ v: type.version, body }));
  return bytes.length > COMPRESS_ABOVE_BYTES ? gzipSync(bytes, { level: 1 }) : bytes;
}

/** Throws a FlotillaError with code `malformed` or `unsupported-version`. */
export function decodeMessage<Body>(type: MessageType<Body>, data: Uint8Array): Body {
  const malformed = (why: string): Error => new FlotillaError("malformed", `malformed ${type.name}: ${why}`);
  let envelope: unknown;
  try {
    const bytes =
      data[0] === GZIP_FIRST_BYTE ? gunzipSync(data, { maxOutputLength: MAX_DECODED_BYTES }) : data;
    envelope = JSON.parse(Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).toString());
  } catch (error) {
    // A JSON error quotes the text, which may hold a credential.
    throw malformed(error instanceof SyntaxError ? "it is not JSON" : describeError(error));
  }
  const { v, body } = (envelope ?? {}) as { v?: unknown; body?: unknown };
  if (typeof v !== "number") throw malformed("it has no version");
  if (v !== type.version) {
    const message = `${type.name} has version ${v}, and this release reads version ${type.version}`;
    throw new FlotillaError("unsupported-version", message);
  }
  const parsed = type.schema.safeParse(body);
  if (parsed.success) return parsed.data;
  const [issue] = parsed.error.issues;
  throw malformed(`${issue?.path.map(String).join(".") || "body"}: ${issue?.message}`);
}
