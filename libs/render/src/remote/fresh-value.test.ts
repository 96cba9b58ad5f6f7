import { childScope, FakeClock, sleep } from "@flotilla/runtime";
import fc from "fast-check";
import { expect, it } from "vitest";
import { FreshValue } from "./fresh-value.ts";

/** The value is the time at which its load started. */
function setUp() {
  const clock = new FakeClock();
  const fresh = new FreshValue(clock);
  const starts = [];
  const load = async () => {
    const startedMs = clock.nowMs();
    starts.push(startedMs);
    await sleep(clock, 100, childScope().signal);
    return startedMs;
  };
  return { clock, fresh, starts, get: (notBeforeMs) => fresh.get(notBeforeMs, load) };
}

it("never gives a value older than was asked for, and runs one load at a time", async () => {
  const calls = fc.array(fc.record({ afterMs: fc.nat(150), ageMs: fc.nat(300) }), { minLength: 1 });
  const property = fc.asyncProperty(calls, async (plan) => {
    const { clock, starts, get } = setUp();
    const margins = [];
    for (const { afterMs, ageMs } of plan) {
      await clock.advance(afterMs);
      const notBeforeMs = clock.nowMs() - ageMs;
      margins.push(get(notBeforeMs).then((startedMs) => startedMs - notBeforeMs));
    }
    await clock.advance(200);
    expect(Math.min(...(await Promise.all(margins)))).toBeGreaterThanOrEqual(0);
    expect(starts.filter((at, index) => index > 0 && at - starts[index - 1] < 100)).toEqual([]);
  });
  await fc.assert(property, { seed: 6, numRuns: 50 });
});

it("serves a burst with two loads, and loads again once invalidated", async () => {
  const { clock, fresh, starts, get } = setUp();
  for (let call = 0; call < 50; call++) {
    void get(clock.nowMs());
    await clock.advance(1);
  }
  await clock.advance(200);
  expect(await get(0)).toBe(100);
  fresh.invalidate();
  void get(0);
  expect(starts).toEqual([0, 100, 250]);
});
