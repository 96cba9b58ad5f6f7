import { FakeClock } from "@flotilla/runtime";
import { expect, test } from "vitest";
import { GateLane, ListGate } from "./list-gate.ts";
import { MemoryBudget } from "./memory-budget.ts";

function gateOf(permits, isThrottled = () => false) {
  const clock = new FakeClock();
  const gate = new ListGate({ permits, clock, isThrottled, onWaited() {} });
  const started = [];
  const finishers = [];
  const ask = (lane, name, priority = "needed", signal = new AbortController().signal) =>
    gate.run(lane, priority, signal, () => {
      started.push(name);
      return new Promise((resolve) => finishers.push(resolve));
    });
  const finish = async (count) => {
    for (let done = 0; done < count; done++) {
      await clock.advance(0);
      finishers.shift()();
    }
    await clock.advance(0);
  };
  return { gate, clock, started, ask, finish };
}

test.each([2, 3, 8, 16, 50])("no cluster holds all of %i permits", (permits) => {
  const { gate, ask } = gateOf(permits);
  const lane = new GateLane();
  for (let count = 0; count < 100; count++) ask(lane, "page");
  expect(gate.held).toBe(Math.ceil(permits / 4));
});

test.each([
  [1 / 2, 2],
  [1 / 3, 1],
  [1 / 100, 1],
])("a part with %f of a cluster's apps holds %i of its four permits", (fraction, held) => {
  const { gate, ask } = gateOf(16);
  const lane = new GateLane(() => fraction);
  for (let count = 0; count < 10; count++) ask(lane, "page");
  expect(gate.held).toBe(held);
});

test("nine hung clusters leave a permit of the default sixteen for a tenth", async () => {
  const { ask, started, clock } = gateOf(16);
  for (let cluster = 0; cluster < 9; cluster++) {
    const lane = new GateLane();
    for (let count = 0; count < 20; count++) ask(lane, "hung");
  }
  ask(new GateLane(), "healthy");
  await clock.advance(0);
  expect(started).toContain("healthy");
});

test("clusters take turns, and within one, what apps wait for goes first", async () => {
  const { ask, started, finish, gate } = gateOf(1);
  const [a, b] = [new GateLane(), new GateLane()];
  ask(a, "a1");
  ask(a, "a-retry", "retry");
  ask(a, "a-background", "background");
  ask(a, "a2");
  ask(b, "b1", "background");
  ask(b, "b2", "background");
  await finish(6);
  expect(started).toEqual(["a1", "b1", "a2", "b2", "a-background", "a-retry"]);
  expect([gate.peak, gate.held, gate.waiting]).toEqual([1, 0, 0]);
});

test("a background page that has waited long goes before a new needed one", async () => {
  const { ask, started, finish, clock } = gateOf(1);
  const lane = new GateLane();
  ask(lane, "first");
  ask(lane, "old", "background");
  await clock.advance(6000);
  ask(lane, "new");
  await finish(3);
  expect(started).toEqual(["first", "old", "new"]);
});

test("a waiter that gives up takes no permit, and memory pressure leaves one", async () => {
  const { ask, gate, finish, started } = gateOf(16, () => true);
  const waiter = new AbortController();
  ask(new GateLane(), "first");
  const abandoned = ask(new GateLane(), "abandoned", "needed", waiter.signal);
  waiter.abort(new Error("gone"));
  await expect(abandoned).rejects.toThrow("gone");
  await finish(1);
  expect([started, gate.held, gate.waiting]).toEqual([["first"], 0, 0]);
});

test("garbage is collected before memory counts as short, but not over and over", async () => {
  const clock = new FakeClock();
  const memory = { live: 0.5, garbage: 0.45 };
  const budget = new MemoryBudget(
    {
      ratio: () => memory.live + memory.garbage,
      collectGarbage: () => Object.assign(memory, { garbage: 0 }),
    },
    clock,
  );
  expect(budget.pressure().level).toBe("normal");
  Object.assign(memory, { live: 0.85, garbage: 0.1 });
  await clock.advance(100);
  expect(budget.pressure().level).toBe("critical");
  await clock.advance(1000);
  expect(budget.pressure().level).toBe("high");
});
