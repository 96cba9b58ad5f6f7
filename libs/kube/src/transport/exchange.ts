import type { IncomingHttpHeaders } from "node:http";
import type { Readable } from "node:stream";

/** Watches have connections of their own, so a write never waits for a stream that a watch holds. */
export type Lane = "request" | "watch";

export interface HttpRequest {
  readonly method: string;
  readonly path: string;
  readonly headers: Readonly<Record<string, string | string[]>>;
  readonly body: string | undefined;
  readonly lane: Lane;
  /** Aborting it ends the exchange at any point, also while the body is being read. */
  readonly signal: AbortSignal;
  /** Runs once a connection is at hand, with no wait between it and the first byte. It may throw. */
  readonly beforeSend: (() => void) | undefined;
}

export interface HttpResponse {
  readonly status: number;
  readonly headers: IncomingHttpHeaders;
  readonly body: Readable;
  /** After the body's last chunk: whether the server ended it, as opposed to a cut. */
  readonly isComplete: () => boolean;
}
