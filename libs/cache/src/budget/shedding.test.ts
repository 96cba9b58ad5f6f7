import { FakeClock } from "@flotilla/runtime";
import { expect, test } from "vitest";
import { MemoryBudget } from "./memory-budget.ts";
import { shedWhenCritical } from "./shedding.ts";

/** A shard with a budget of 100 MiB, so that a MiB is one percent. */
function shardWith(otherMiB, kinds) {
  const clock = new FakeClock();
  const state = { otherMiB, garbageMiB: 0, shed: [] };
  const loaded = () => Object.entries(kinds).filter(([name]) => !state.shed.includes(name));
  const gauge = {
    budgetBytes: 100 << 20,
    ratio: () => loaded().reduce((sum, [, MiB]) => sum + MiB, state.otherMiB + state.garbageMiB) / 100,
    collectGarbage: () => Object.assign(state, { garbageMiB: 0 }),
  };
  shedWhenCritical(new MemoryBudget(gauge, clock), clock, new AbortController().signal, () =>
    loaded().map(([name, MiB]) => ({
      isWanted: name.startsWith("used"),
      weighBytes: () => MiB * 2 ** 20,
      shed() {
        state.shed.push(name);
        state.garbageMiB += MiB;
      },
    })),
  );
  return { clock, state };
}

test.each([
  [40, { used: 30, large: 10, small: 5 }, []],
  [47, { used: 30, large: 10, small: 5 }, ["large"]],
  [65, { used: 30, large: 10, small: 5 }, ["large", "small"]],
  [65, { usedSmall: 5, usedLarge: 30, small: 1 }, ["small", "usedLarge"]],
  [90, { used: 8, small: 1 }, ["small"]],
  [99, { used: 0.1, tiny: 0.1 }, []],
])("beside %i MiB of other memory, of %j these go: %j", async (otherMiB, kinds, expected) => {
  const { clock, state } = shardWith(otherMiB, kinds);
  await clock.advance(10_000);
  expect(state.shed).toEqual(expected);
});

test("garbage made since the last collection costs no kind", async () => {
  const { clock, state } = shardWith(55, { used: 30 });
  await clock.advance(200);
  state.garbageMiB = 14;
  await clock.advance(5000);
  expect(state.shed).toEqual([]);
});

test("fast growth from 90% to 97% is answered at the next check", async () => {
  const { clock, state } = shardWith(62, { used: 30 });
  await clock.advance(150);
  state.otherMiB = 68;
  await clock.advance(100);
  expect(state.shed).toEqual(["used"]);
});
