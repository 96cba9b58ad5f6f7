import { once } from "node:events";
import type { ServerResponse } from "node:http";
import type { ApiStreamEvent } from "@flotilla/proto";
import { type Clock, withDeadline } from "@flotilla/runtime";
import { toApiError } from "../errors.ts";

/** A reader that takes nothing for this long is cut off. It gets a snapshot when it comes back. */
const STALLED_READER_MS = 60_000;
const LAST_EVENT_MS = 1000;

/** Writes server-sent events, and takes the next only when the reader has room for it. */
export async function sendEvents(
  response: ServerResponse,
  events: AsyncIterable<ApiStreamEvent>,
  { clock, signal }: { clock: Clock; signal: AbortSignal },
): Promise<void> {
  // nginx would otherwise hold events back until its buffer is full.
  response.writeHead(200, { "content-type": "text/event-stream", "x-accel-buffering": "no" }).flushHeaders();
  try {
    for await (const event of events) {
      if (response.write(encode(event))) continue;
      const deadline = { clock, signal, timeoutMs: STALLED_READER_MS, what: "the reader" };
      await withDeadline(deadline, (signal) => once(response, "drain", { signal }));
    }
  } catch (error) {
    if (response.destroyed) return;
    response.end(encode({ event: "error", data: toApiError(error) }));
    response.once(
      "close",
      clock.setTimer(LAST_EVENT_MS, () => response.destroy()),
    );
  }
}

function encode({ event, data }: ApiStreamEvent): string {
  return `event: ${event}\ndata: ${JSON.stringify(data)}\n\n`;
}
