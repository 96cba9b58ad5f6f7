import { hash } from "node:crypto";

/** Of a JSON value, short enough for an annotation or for a person to type. */
export function shortDigest(value: unknown, length = 12): string {
  return hash("sha256", JSON.stringify(value), "hex").slice(0, length);
}
