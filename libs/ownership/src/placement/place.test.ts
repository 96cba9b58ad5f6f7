import fc from "fast-check";
import { expect, test } from "vitest";
import { balance, place, preferredShard } from "./place.ts";

const clustersOf = (weights) => weights.map((weight, index) => ({ server: `https://c${index}`, weight }));
const emptyShards = (count) => new Map(Array.from({ length: count }, (_, index) => [`shard-${index}`, 0]));
const fleets = [
  fc.array(fc.integer({ min: 10, max: 500 }), { minLength: 1, maxLength: 60 }),
  fc.integer({ min: 1, max: 8 }),
];
const seeded = { seed: 3, numRuns: 100 };

test("every cluster is placed, and a shard passes the ceiling by less than one cluster", () => {
  const property = fc.property(...fleets, (weights, shards) => {
    const loads = emptyShards(shards);
    expect(place(clustersOf(weights), loads).size).toBe(weights.length);
    const mean = weights.reduce((sum, weight) => sum + weight) / shards;
    expect(Math.max(...loads.values())).toBeLessThanOrEqual(
      Math.max(mean * 1.25, mean + Math.max(...weights)),
    );
  });
  fc.assert(property, seeded);
});

test("the order in which clusters are given does not matter", () => {
  const property = fc.property(...fleets, (weights, shards) => {
    const clusters = clustersOf(weights);
    expect(place(clusters.toReversed(), emptyShards(shards))).toEqual(place(clusters, emptyShards(shards)));
  });
  fc.assert(property, seeded);
});

test("from three shards to four, at most 9 of 24 equal clusters move and none holds more than 8", () => {
  const property = fc.property(fc.uniqueArray(fc.nat(), { minLength: 24, maxLength: 24 }), (ports) => {
    const clusters = ports.map((port) => ({ server: `https://host:${port}`, weight: 1 }));
    const loads = emptyShards(3);
    const owners = place(clusters, loads);
    const held = new Map(
      [...loads.keys()].map((id) => [id, clusters.filter((c) => owners.get(c.server) === id)]),
    );
    expect([...balance(held, loads.set("new", 0))].length).toBeLessThanOrEqual(9);
    expect(Math.max(...loads.values())).toBeLessThanOrEqual(8);
    expect(loads.get("new")).toBeGreaterThanOrEqual(5);
  });
  fc.assert(property, seeded);
});

test("a move that would only swap which shard is heavy is not made", () => {
  const held = new Map([["a", clustersOf([100, 105])]]);
  expect([...balance(held, new Map(Object.entries({ a: 205, b: 98 })))]).toEqual([]);
});

test.each([
  ["1", "flotilla-shard-1"],
  ["0", "flotilla-shard-0"],
  ["edge", "edge"],
  ["7", undefined],
  ["shard", undefined],
  [undefined, undefined],
])("a Secret's shard %j prefers %j", (preference, expected) => {
  const ids = ["flotilla-shard-11", "flotilla-shard-1", "flotilla-shard-0", "edge"];
  expect(preferredShard(preference, ids)).toBe(expected);
});
