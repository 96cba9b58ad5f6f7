import { expect, test } from "vitest";
import { QUANTITY } from "./reduce.ts";
import { canonicalScalar, sameScalar } from "./scalars.ts";

test.each([
  ["1000m", "1"],
  ["1001m", "1001m"],
  ["1000M", "1G"],
  [0.1, "100m"],
  [2, "2"],
  ["0.5Gi", "512Mi"],
  ["1.5Gi", "1536Mi"],
  ["1024Mi", "1Gi"],
  ["0.1Gi", "107374182400m"],
  ["0.5Ki", "512"],
  ["12e6", "12e6"],
  ["1e4", "10e3"],
  [".5", "500m"],
  ["-1000m", "-1"],
  ["0Gi", "0"],
  ["1E", "1E"],
  ["lots", "lots"],
])("the quantity %j is stored as %j", (written, stored) => {
  expect(canonicalScalar(QUANTITY, written)).toBe(stored);
});

test.each([
  ["1000m", "1", true],
  ["1Gi", "1073741824", true],
  ["0.0001", "1m", true],
  ["1001m", "1", false],
  ["1G", "1Gi", false],
  ["-1", "1", false],
  ["9007199254740993", "9007199254740992", false],
  ["lots", "0", false],
  ["0", undefined, false],
])("the quantity %j matches %j: %s", (desired, live, same) => {
  expect(sameScalar(QUANTITY, desired, live)).toBe(same);
});

test("text that only looks like a quantity is compared as text", () => {
  expect(sameScalar(undefined, "1000m", "1")).toBe(false);
});
