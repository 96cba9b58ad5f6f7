import { hash } from "node:crypto";

/** SHA-256 of a JSON value, in hexadecimal. */
export function digestOf(value: unknown): string {
  return hash("sha256", JSON.stringify(value), "hex");
}
