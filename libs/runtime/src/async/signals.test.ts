import { getEventListeners } from "node:events";
import { expect, it } from "vitest";
import { endOfTurn, onAbort } from "./signals.ts";

it("calls listeners once and in order, except those cancelled before their turn", () => {
  const controller = new AbortController();
  const calls = [];
  const cancels = ["a", "b", "c", "d"].map((name) =>
    onAbort(controller.signal, () => {
      calls.push(name);
      cancels[2]();
    }),
  );
  cancels[0]();
  controller.abort();
  onAbort(controller.signal, () => calls.push("late"));
  expect(calls).toEqual(["b", "d", "late"]);
});

it("puts one listener on the signal for any number of waits, and none once they have ended", () => {
  const controller = new AbortController();
  const count = () => getEventListeners(controller.signal, "abort").length;
  const cancels = Array.from({ length: 100 }, () => onAbort(controller.signal, () => {}));
  expect(count()).toBe(1);
  for (const cancel of cancels) cancel();
  expect(count()).toBe(0);
  let isCalled = false;
  onAbort(controller.signal, () => (isCalled = true));
  controller.abort();
  expect(isCalled).toBe(true);
});

it("resumes the callers of one turn together, and a later caller in a turn of its own", async () => {
  const events = [];
  const send = async (name) => {
    await endOfTurn();
    events.push(name);
    queueMicrotask(() => events.push("flush"));
  };
  const first = send("a");
  await new Promise((resolve) => process.nextTick(resolve));
  await Promise.all([first, send("b")]);
  const late = send("c");
  await new Promise((resolve) => process.nextTick(resolve));
  expect(events).toEqual(["a", "b", "flush", "flush"]);
  await late;
  expect(events).toContain("c");
});
