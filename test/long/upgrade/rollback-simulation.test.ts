import { join } from "node:path";
import { Holdings } from "@flotilla/ownership";
import { expect, onTestFinished, test, vi } from "vitest";
import { SPLIT_FAULTS } from "../../simulation/faults.ts";
import { SimulatedFleet } from "../../simulation/fleet.ts";
import { GIANT, giantCluster } from "../../simulation/giant.ts";
import { simulate } from "../../simulation/run.ts";
import { buildCommit, RELEASED_COMMIT } from "../../support/released.ts";

const HEIR = "s1";

const folder = await buildCommit(RELEASED_COMMIT);
const { Coordinator } = await import(join(folder, "libs/ownership/src/index.ts"));
const { planSchema } = await import(join(folder, "libs/proto/src/index.ts"));

/** The released coordinator's own code, which reads each plan through its own schema. */
function released({ store, ...options }) {
  const read = (stored) => stored && { ...stored, value: planSchema.parse(stored.value) };
  const plan = {
    ...store.plan,
    get: (key) => store.plan.get(key).then(read),
    subscribe: (filter, listener) => store.plan.subscribe(filter, (stored) => listener(read(stored))),
  };
  return new Coordinator({ ...options, store: { ...store, plan } });
}

/** Rolls the coordinator back while the owner of one part hears of no plan. */
async function rollBackBehindOneShard() {
  const fleet = new SimulatedFleet({ seed: 1, released });
  fleet.setCluster(GIANT, giantCluster(600));
  for (const id of ["s1", "s2", "s3"]) fleet.startShard(id);
  fleet.startCoordinator();
  await fleet.timeline.advance(30_000);
  expect(fleet.view().clusters[0].parts).toHaveLength(3);
  const deaf = fleet.shards.find(({ id }) => id !== HEIR);
  deaf.process.cannotReadPlan = true;
  fleet.setCluster(GIANT, { ...giantCluster(600), preferredShard: HEIR });
  fleet.leader.process.alive = false;
  SPLIT_FAULTS.rollback(fleet);
  await fleet.timeline.advance(40_000);
  expect(fleet.lastWrites.get(GIANT).startMs).toBeGreaterThan(60_000);
  return fleet.violations;
}

test("a released coordinator takes a split cluster back whole, and no app has two writers", async () => {
  expect(await rollBackBehindOneShard()).toEqual([]);
});

test("that rests on each part's owner reading the plan", async () => {
  const { confirmParts } = Holdings.prototype;
  const forEver = vi
    .spyOn(Holdings.prototype, "confirmParts")
    .mockImplementation(function (plan, lease, atMs) {
      confirmParts.call(this, plan, lease, atMs + 3_600_000);
    });
  onTestFinished(() => forEver.mockRestore());
  expect((await rollBackBehindOneShard())[0]).toMatch(/two writers/);
});

test("rollbacks amid seeded faults give no app two writers", async () => {
  let rollbacks = 0;
  const counted = (options) => {
    rollbacks++;
    return released(options);
  };
  for (let seed = 2; seed <= 2_000; seed += 2)
    expect((await simulate({ seed, released: counted })).failures, `seed ${seed}`).toEqual([]);
  expect(rollbacks).toBeGreaterThan(200);
});
