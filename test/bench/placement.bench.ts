import assert from "node:assert/strict";
import {
  DEFAULT_POLICY,
  type Decision,
  decide,
  firstPlan,
  NO_MEMORY,
  type SeenLease,
} from "@flotilla/ownership";
import type { Plan } from "@flotilla/proto";
import { flag } from "@flotilla/runtime";
import { defineBenchmark, FLOTILLA } from "./support/index.ts";

function idleShard(shardId: string): [string, SeenLease] {
  const report = { stalledMs: 0, hubAgeMs: 0, completed: 0, memoryBytes: 0, clusters: {}, reach: {} };
  const lease = { state: "live", ttlMs: 8_000, planSequence: 0, claims: {}, claimsUnbroken: false } as const;
  return [
    shardId,
    { revision: 1, heardAtMs: 0, record: { ...lease, shardId, incarnation: shardId, report } },
  ];
}

export default defineBenchmark({
  summary: "The time of the leader's whole decision, for a large fleet of uneven clusters.",
  flags: {
    clusters: flag.integer("How many clusters.", 5_000, { min: 1 }),
    shards: flag.integer("How many shards.", 100, { min: 1 }),
  },
  async run(flags, { record }) {
    const clusters = new Map(
      Array.from({ length: flags.clusters }, (_, index) => [
        `https://cluster-${index}.example.com:6443`,
        { name: `cluster-${index}`, apps: (index * 37) % 200 },
      ]),
    );
    const timed = (metric: string, plan: Plan, shards: number): Decision => {
      const leases = new Map(Array.from({ length: shards }, (_, index) => idleShard(`shard-${index}`)));
      const [startedAtMs, cpuBefore] = [performance.now(), process.cpuUsage()];
      const decision = decide(
        plan,
        NO_MEMORY,
        { nowMs: 0, wallMs: 0, readableSinceMs: 0, clusters, leases },
        DEFAULT_POLICY,
      );
      const [elapsedMs, { user, system }] = [performance.now() - startedAtMs, process.cpuUsage(cpuBefore)];
      record(FLOTILLA, metric, elapsedMs, "ms");
      record(FLOTILLA, metric, (user + system) / 1000, "CPU-ms");
      return decision;
    };
    const { plan } = timed("place every cluster", firstPlan(1), flags.shards);
    assert.equal(Object.values(plan.assignments).filter(({ owner }) => owner).length, flags.clusters);
    timed("a round with nothing to do", plan, flags.shards);
    timed("a round after a shard joins", plan, flags.shards + 1);
  },
});
