import { childScope, FakeClock, untilAborted } from "@flotilla/runtime";
import { expect, test } from "vitest";
import { MemoryPool } from "./memory-pool.ts";

const MIB = 2 ** 20;

/** A pool of 800 MiB by default, and runs that end only when they are aborted. */
function setUp(poolMiB = 800) {
  const clock = new FakeClock();
  const server = { overdraftMiB: 0 };
  const memory = {
    toolBytes: poolMiB * MIB,
    directoryBytes: 0,
    overdraftBytes: () => server.overdraftMiB * MIB,
  };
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
  const inTurn = (queue, mib, name) => {
    const { signal, abort } = childScope();
    void pool.inTurn(queue, mib * MIB, signal, () => pool.run(mib * MIB, signal, () => work(name)(signal)));
    return abort;
  };
  const after = async (ms) => {
    await clock.advance(ms);
    await clock.advance(0);
    return [...running].join(" ");
  };
  return { after, clock, first, inTurn, server };
}

test("second attempts take turns, and leave room for a first one", async () => {
  const { after, first, inTurn } = setUp();
  for (const name of ["large", "next"]) inTurn("repeats", 600, name);
  await after(0);
  first("sound");
  expect(await after(60_000)).toBe("large sound");
});

test("runs with helpers leave a single share free, and are not evicted", async () => {
  const { after, first, inTurn } = setUp(2176);
  for (const name of "abcdef") inTurn("helpers", 544, name);
  await after(0);
  first("sound");
  expect(await after(0)).toBe("a b c sound");
  expect(await after(60_000)).toBe("a b c sound");
});

test("a large run waits for the runs with helpers that have started, but not for their backlog", async () => {
  const { after, inTurn } = setUp(2128);
  const [endA, endB] = [..."abcdef"].map((name) => inTurn("helpers", 544, name));
  await after(0);
  inTurn("repeats", 1152, "large");
  await after(0);
  endA();
  endB();
  await after(0);
  expect(await after(0)).toBe("c large");
});

test("repeated attempts leave room for a run with helpers", async () => {
  const { after, inTurn } = setUp(2128);
  for (const name of "abcdefg") inTurn("repeats", 272, name);
  await after(0);
  inTurn("helpers", 544, "base");
  expect(await after(0)).toBe("a b c d base");
});

test("the single share stays free while the server is over its own part", async () => {
  const { after, first, inTurn, server } = setUp(2128);
  server.overdraftMiB = 600;
  for (const name of "abc") inTurn("helpers", 544, name);
  await after(0);
  first("sound");
  expect(await after(0)).toBe("a b sound");
  server.overdraftMiB = 0;
  expect(await after(1_000)).toBe("a b sound c");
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
