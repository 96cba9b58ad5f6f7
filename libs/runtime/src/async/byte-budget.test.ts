import { expect, test } from "vitest";
import { ByteBudget } from "./byte-budget.ts";

const never = new AbortController().signal;

test("small work does not overtake large work that waits", async () => {
  const budget = new ByteBudget(() => 10);
  const release = budget.tryAcquire(6);
  const order = [];
  const large = budget.run(8, never, async () => order.push("large"));
  const small = budget.run(3, never, async () => order.push("small"));
  expect(budget.tryAcquire(1)).toBeUndefined();
  expect(budget.waiting).toBe(2);
  release();
  await Promise.all([large, small]);
  expect(order).toEqual(["large", "small"]);
  expect(budget.heldBytes).toBe(0);
});

test("work that is larger than the capacity runs alone", () => {
  const budget = new ByteBudget(() => 10);
  const release = budget.tryAcquire(50);
  expect(budget.tryAcquire(1)).toBeUndefined();
  release();
  release();
  expect(budget.heldBytes).toBe(0);
});

test("a waiter that gives up lets those behind it through", async () => {
  const budget = new ByteBudget(() => 10);
  budget.tryAcquire(6);
  const leaving = new AbortController();
  const large = budget.acquire(8, leaving.signal);
  const small = budget.acquire(3, never);
  leaving.abort(new Error("gone"));
  await expect(large).rejects.toThrow("gone");
  await small;
  expect(budget.heldBytes).toBe(9);
});

test("a capacity that has risen admits more", async () => {
  let capacity = 0;
  const budget = new ByteBudget(() => capacity);
  budget.tryAcquire(1);
  const second = budget.acquire(1, never);
  capacity = 2;
  budget.reconsider();
  await second;
  expect(budget.heldBytes).toBe(2);
});
