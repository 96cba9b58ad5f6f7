import { pipeline, type Readable } from "node:stream";
import { createGunzip } from "node:zlib";
import { KubeError, type KubeStatus } from "../errors.ts";
import type { HttpResponse } from "../transport/exchange.ts";
import { decodeStatus, isProtobuf } from "./protobuf.ts";

const NEWLINE = 0x0a;

/** The body's chunks, unzipped. A body that was cut short ends in an error. */
async function* chunksOf(response: HttpResponse): AsyncGenerator<Buffer> {
  const isZipped = response.headers["content-encoding"] === "gzip";
  // The error reaches the loop below: `pipeline` destroys the unzipping stream with it.
  const body: Readable = isZipped ? pipeline(response.body, createGunzip(), () => {}) : response.body;
  yield* body;
  if (!response.isComplete()) throw new Error("the connection was cut");
}

export async function readBody(response: HttpResponse, maxBytes: number): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of chunksOf(response)) {
    size += chunk.length;
    if (size > maxBytes) throw tooLarge(maxBytes);
    chunks.push(chunk);
  }
  return chunks.length === 1 ? (chunks[0] as Buffer) : Buffer.concat(chunks, size);
}

/** Yields the lines of a stream. Nothing more is read while the consumer is busy. */
export async function* readLines(response: HttpResponse, maxLineBytes: number): AsyncGenerator<Buffer> {
  let partial: Buffer[] = [];
  let partialBytes = 0;
  for await (const chunk of chunksOf(response)) {
    let start = 0;
    for (let end = chunk.indexOf(NEWLINE); end >= 0; end = chunk.indexOf(NEWLINE, start)) {
      const rest = chunk.subarray(start, end);
      const line = partialBytes > 0 ? Buffer.concat([...partial, rest]) : rest;
      [partial, partialBytes, start] = [[], 0, end + 1];
      if (line.length > 1) yield line;
    }
    if (start < chunk.length) partial.push(chunk.subarray(start));
    partialBytes += chunk.length - start;
    if (partialBytes > maxLineBytes) throw tooLarge(maxLineBytes);
  }
  if (partialBytes > 0) throw new Error("the stream ended in the middle of an event");
}

export function parseJson<T>(text: string, path: string): T {
  try {
    const value: unknown = JSON.parse(text);
    if (typeof value === "object" && value !== null) return value as T;
  } catch {
    // The parser's own message quotes the text, which may be a Secret's.
  }
  throw new KubeError("BadResponse", `the answer to ${path} is not a JSON object`);
}

/** Reads an error body. Proxies answer with text or HTML where Kubernetes sends a Status. */
export function parseStatus(httpStatus: number, body: Buffer): KubeStatus {
  try {
    const parsed = isProtobuf(body) ? decodeStatus(body) : (JSON.parse(body.toString()) as KubeStatus);
    if (typeof parsed.message === "string") return { ...parsed, code: httpStatus };
  } catch {
    // Not a Status: quoted below.
  }
  const excerpt = body.toString("utf8", 0, 1000).replace(/\s+/g, " ").trim().slice(0, 200);
  return { code: httpStatus, message: `the server answered ${httpStatus}${excerpt && `: ${excerpt}`}` };
}

function tooLarge(maxBytes: number): KubeError {
  return new KubeError("ResponseTooLarge", `the answer is larger than ${Math.round(maxBytes / 2 ** 20)} MiB`);
}
