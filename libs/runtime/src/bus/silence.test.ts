import { expect, test } from "vitest";
import { childScope } from "../async/signals.ts";
import { FakeClock } from "../time/clock.ts";
import { watchForSilence } from "./silence.ts";

function setUp() {
  const server = { clock: new FakeClock(), inMsgs: 0, pings: 0, answersPings: true, silences: 0 };
  const connection = {
    stats: () => server,
    flush() {
      server.pings++;
      return new Promise((resolve) => server.answersPings && resolve());
    },
  };
  watchForSilence(connection, server.clock, childScope().signal, () => server.silences++);
  return server;
}

test.each([0, 100, 499, 501, 999, 1250])(
  "a server that stops after %i ms is noticed within two seconds",
  async (afterMs) => {
    const server = setUp();
    await server.clock.advance(10_000 + afterMs);
    expect(server.silences).toBe(0);
    server.answersPings = false;
    await server.clock.advance(2_000);
    expect(server.silences).toBe(1);
  },
);

test("messages count as answers, and spare the pings", async () => {
  const server = setUp();
  server.answersPings = false;
  for (let step = 0; step < 50; step++) {
    server.inMsgs++;
    await server.clock.advance(400);
  }
  expect(server).toMatchObject({ pings: 0, silences: 0 });
});
