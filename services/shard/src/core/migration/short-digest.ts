import { hash } from "node:crypto";

/**
 * A digest of a JSON value, short enough for an annotation or for a person to type. The order of keys counts.
 * Applications store these, so the result must never change.
 */
export function shortDigest(value: unknown, length = 12): string {
  return hash("sha256", JSON.stringify(value), "hex").slice(0, length);
}
