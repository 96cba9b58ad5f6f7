import { FakeClock } from "@flotilla/runtime";
import { expect, test } from "vitest";
import { AppBudget } from "./app-budget.ts";
import { Reservation } from "./reservation.ts";

const MIB = 1 << 20;
const NEVER = Number.NEGATIVE_INFINITY;
const { signal } = new AbortController();

const render = (objects, length) =>
  Array(objects).fill({ body: { length, keptBytes: length, isPacked: length > 8_192 } });
const LARGE = render(40, 200_000);

function shardOf(budgetMiB) {
  const clock = new FakeClock();
  const state = { level: "normal" };
  const budget = new AppBudget({
    clock,
    budgetBytes: budgetMiB * MIB,
    level: () => state.level,
    cacheBytes: () => 0,
  });
  const app = (manifests) => {
    const reservation = Object.assign(new Reservation(budget, clock, () => reservation.wakes++), {
      wakes: 0,
    });
    if (manifests) reservation.setRenders([[...manifests]]);
    return reservation;
  };
  return { clock, state, budget, app };
}

/** A reconcile that ends at once. */
function visit(app, requestedMs = NEVER) {
  const shortage = app.enter(requestedMs);
  app.leave(undefined);
  return shortage?.kind;
}

test.each([
  [256, 40, 200_000, undefined],
  [256, 5_000, 1_100, undefined],
  [256, 150, 200_000, "refused"],
  [256, 20_000, 1_100, "refused"],
  [512, 150, 200_000, undefined],
  [128, 5, 2_000, undefined],
])("in %i MiB, an app of %i objects of %i bytes meets the shortage %s", (MiB, objects, length, expected) => {
  expect(visit(shardOf(MiB).app(render(objects, length)))).toBe(expected);
});

test("the budget that a refusal names is enough", () => {
  const huge = render(400, 200_000);
  const { neededBudgetBytes } = shardOf(256).app(huge).enter(NEVER);
  expect(visit(shardOf(Math.ceil(neededBudgetBytes / MIB)).app(huge))).toBeUndefined();
  expect(visit(shardOf(Math.floor(neededBudgetBytes / MIB)).app(huge))).toBe("refused");
});

test("large apps take turns in order, and a small one passes them", async () => {
  const { clock, budget, app } = shardOf(256);
  const [first, second, third] = [app(LARGE), app(LARGE), app(LARGE)];
  expect(first.enter(NEVER)).toBeUndefined();
  expect([visit(second), visit(third), visit(app(render(5, 2_000)))]).toEqual([
    "queued",
    "queued",
    undefined,
  ]);
  first.leave(undefined);
  await clock.advance(0);
  expect([second.wakes, third.wakes, visit(first), visit(second)]).toEqual([1, 0, "queued", undefined]);
  await clock.advance(0);
  expect(third.wakes).toBe(1);

  // Turns that nobody uses lapse, as when a cluster's queue is paused.
  await clock.advance(10_000);
  expect([first.wakes, budget.large.heldBytes]).toEqual([1, 0]);
});

test("an app keeps its turn from the arrival of its manifests to their reconcile", async () => {
  const { clock, app } = shardOf(256);
  const [loading, other] = [app(), app(LARGE)];
  await loading.whileLoading(8_000_000, signal, async () => expect(visit(other)).toBe("queued"));
  loading.setRenders([LARGE]);
  await clock.advance(1_000);
  expect([other.wakes, visit(loading)]).toEqual([0, undefined]);
  await clock.advance(0);
  expect(other.wakes).toBe(1);
});

test("manifests that cannot fit are not fetched, and the app is measured again on request", async () => {
  const { clock, app } = shardOf(256);
  const huge = app();
  const fetch = () => expect.unreachable();
  await expect(huge.whileLoading(30 * MIB, signal, fetch)).rejects.toMatchObject({ code: "outgrown" });
  await clock.advance(1_000);
  expect([visit(huge), visit(huge, clock.nowMs())]).toEqual(["refused", undefined]);
});

test("a newcomer is refused in place of an app that is in, and is let in when that one leaves", () => {
  const { app } = shardOf(256);
  const first = app(render(5_000, 1_100));
  expect(visit(first)).toBeUndefined();
  const second = app(render(5_000, 1_100));
  expect([visit(second), visit(first), visit(second)]).toEqual(["refused", undefined, "refused"]);
  first.close();
  expect(visit(second)).toBeUndefined();
});

test("an app that is closed while it waits leaves the queue", async () => {
  const { clock, budget, app } = shardOf(256);
  const [first, second] = [app(LARGE), app(LARGE)];
  first.enter(NEVER);
  visit(second);
  second.close();
  first.leave(undefined);
  await clock.advance(0);
  expect([second.wakes, budget.large.waiting, budget.large.heldBytes]).toEqual([0, 0, 0]);
});

test("a process that is short of memory runs one large app, and at its budget takes on no new app", () => {
  const { state, app } = shardOf(2_048);
  const [first, second, third, small] = [app(LARGE), app(LARGE), app(LARGE), app(render(5, 2_000))];
  expect([first.enter(NEVER), visit(second)]).toEqual([undefined, undefined]);
  state.level = "critical";
  expect([visit(third), visit(small), visit(app())]).toEqual(["queued", undefined, "full"]);
});

test("small apps are refused once they fill the room together, and those that are in stay in", () => {
  const { budget, app } = shardOf(256);
  const apps = Array.from({ length: 1_000 }, () => app());
  const admitted = apps.filter((one) => {
    const manifests = render(40, 5_000);
    try {
      one.receive(manifests);
      one.setRenders([manifests]);
      return true;
    } catch {
      return false;
    }
  });
  expect(admitted.length * admitted[0].need.restBytes).toBeLessThan(budget.roomBytes);
  expect(admitted.length).toBeGreaterThan(100);
  expect([visit(admitted[0]), visit(apps.at(-1))]).toEqual([undefined, "refused"]);
});
