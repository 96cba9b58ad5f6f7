import { expect, test } from "vitest";
import { differences } from "./differences.ts";

test.each([
  ["an object at the listed version is no difference", "5", "5", {}],
  ["a lost update is behind", "4", "5", { behind: ["a"] }],
  ["a lost creation is behind", undefined, "5", { behind: ["a"] }],
  ["a lost deletion is gone", "5", undefined, { gone: ["a"] }],
  ["an update after the list is no difference", "11", "5", {}],
  ["a creation after the list is not gone", "11", undefined, {}],
  ["a version that the list should have had shows a restore", "9", "5", { hasDiverged: true }],
  ["versions without an order cannot be compared", "x", "y", { hasDiverged: true }],
])("%s", (_, known, listed, expected) => {
  const mapOf = (version) => new Map(version ? [["a", version]] : []);
  expect(differences(mapOf(known), { resourceVersion: "10", versions: mapOf(listed) })).toEqual({
    behind: [],
    gone: [],
    hasDiverged: false,
    ...expected,
  });
});
