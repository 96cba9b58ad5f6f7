import { PassThrough } from "node:stream";
import { FakeClock } from "@flotilla/runtime";
import { expect, test } from "vitest";
import { sendEvents } from "./send.ts";

/** An endless stream into a connection that nobody reads. */
function stalled() {
  const clock = new FakeClock();
  const response = Object.assign(new PassThrough({ highWaterMark: 1024 }), {
    writeHead: () => ({ flushHeaders() {} }),
  });
  const source = { made: 0, closed: false };
  async function* events() {
    try {
      for (;;) yield { event: "ping", data: { number: source.made++, padding: "x".repeat(4096) } };
    } finally {
      source.closed = true;
    }
  }
  const sent = sendEvents(response, events(), { clock, signal: new AbortController().signal });
  return { clock, response, source, sent };
}

test("no event is made until the reader has room for it", async () => {
  const { clock, response, source } = stalled();
  await clock.advance(30_000);
  expect(source.made).toBe(1);
  expect(response.read().toString()).toMatch(/^event: ping\ndata: {"number":0,.*}\n\n$/);
  await clock.advance(0);
  expect(source.made).toBe(2);
});

test("a reader that takes nothing for a minute is cut off", async () => {
  const { clock, response, source, sent } = stalled();
  await clock.advance(62_000);
  await sent;
  expect([source.closed, response.destroyed]).toEqual([true, true]);
});
