import { childScope, FakeClock, untilAborted } from "@flotilla/runtime";
import { expect, test } from "vitest";
import { MemoryPool } from "./memory-pool.ts";

const MIB = 2 ** 20;

/** A pool of 800 MiB, and runs that end only when they are aborted. */
function setUp() {
  const clock = new FakeClock();
  const server = { overdraftMiB: 0 };
  const memory = { toolBytes: 800 * MIB, directoryBytes: 0, overdraftBytes: () => server.overdraftMiB * MIB };
  const pool = new MemoryPool(memory, clock);
  const running = new Set();
  const work = (name) => async (signal) => {
    running.add(name);
    await untilAborted(signal);
    running.delete(name);
  };
  const first = (name) => {
    const { signal, abort } = childScope();
    void pool.runEvictable(200 * MIB, signal, work(name));
    return abort;
  };
  const second = (name) => {
    const { signal } = childScope();
    void pool.inLargeTurn(600 * MIB, signal, () => pool.run(600 * MIB, signal, () => work(name)(signal)));
  };
  const after = async (ms) => {
    await clock.advance(ms);
    await clock.advance(0);
    return [...running].join(" ");
  };
  return { after, clock, first, second, server };
}

test("second attempts take turns, and leave room for a first one", async () => {
  const { after, first, second } = setUp();
  for (const name of ["large", "next"]) second(name);
  await after(0);
  first("sound");
  expect(await after(60_000)).toBe("large sound");
});

test("the oldest first attempt is evicted only once another has waited with nothing starting", async () => {
  const { after, clock, first } = setUp();
  const [, endB] = ["a", "b", "c", "d"].map(first);
  expect(await after(60_000)).toBe("a b c d");
  endB();
  await after(0);
  for (const name of ["e", "f"]) first(name);
  expect(await after(4_000)).toBe("a c d e");
  expect(await after(1_400)).toBe("c d e f");
  expect(await after(60_000)).toBe("c d e f");
  expect(clock.pendingTimers).toBe(0);
});

test("tools get less while the server is over its own part", async () => {
  const { after, first, server } = setUp();
  server.overdraftMiB = 300;
  for (const name of ["a", "b", "c"]) first(name);
  expect(await after(1_000)).toBe("a b");
  server.overdraftMiB = 0;
  expect(await after(1_000)).toBe("a b c");
});
