import { isUtf8 } from "node:buffer";
import { countLines, YamlError } from "./error.ts";

/**
 * Decodes UTF-8 or UTF-16, with or without a byte-order mark, and turns CRLF and CR into LF.
 * Any other encoding is an error: guessing a code page would change the user's text silently.
 */
export function decodeText(bytes: Uint8Array, origin?: string): string {
  const buffer = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength);
  const text = decode(buffer, origin).replace(/^\uFEFF+/, "");
  return text.includes("\r") ? text.replace(/\r\r\n|\r\n?/g, "\n") : text;
}

function decode(buffer: Buffer, origin: string | undefined): string {
  const encoding = detectEncoding(buffer);
  if (encoding === "utf-8") return decodeUtf8(buffer, origin);
  if (encoding === "utf-32")
    throw new YamlError("encoding", "UTF-32 is not supported; save the file as UTF-8", origin);
  if (buffer.length % 2 !== 0)
    throw new YamlError("encoding", "the UTF-16 text ends in the middle of a character", origin);
  return (encoding === "utf-16be" ? Buffer.from(buffer).swap16() : buffer).toString("utf16le");
}

/** By the mark or, as the YAML specification does, by the zero bytes of a first ASCII character. */
function detectEncoding([a, b, c, d]: Buffer): "utf-8" | "utf-16le" | "utf-16be" | "utf-32" {
  if ((a === 0 && b === 0) || (c === 0 && d === 0 && (b === 0 || b === 0xfe))) return "utf-32";
  if ((a === 0xfe && b === 0xff) || (a === 0 && b !== undefined)) return "utf-16be";
  if ((a === 0xff && b === 0xfe) || b === 0) return "utf-16le";
  return "utf-8";
}

function decodeUtf8(buffer: Buffer, origin: string | undefined): string {
  const text = buffer.toString("utf8");
  if (isUtf8(buffer)) return text;
  const line = 1 + countLines(text, 0, text.indexOf("\uFFFD"));
  throw new YamlError("encoding", "the text is neither UTF-8 nor UTF-16; save it as UTF-8", origin, line);
}
