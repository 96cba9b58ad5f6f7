import { expect, test } from "vitest";
import { describeShortage, MIN_SHARE_BYTES, roomForLargeRuns, sharesOf } from "./shares.ts";

const MIB = 2 ** 20;
const limits = { maxToolMemory: 1024 * MIB, maxManifestSize: 32 * MIB };

test("no share exceeds its pool, and a larger pool never gives a smaller one", () => {
  let before = 0;
  for (let poolBytes = MIN_SHARE_BYTES; poolBytes < 4096 * MIB; poolBytes += 7 * MIB) {
    const { first, largest } = sharesOf(poolBytes, limits, 1);
    expect(first.bytes).toBeLessThanOrEqual(largest.bytes);
    expect(largest.bytes).toBeLessThanOrEqual(poolBytes);
    expect(largest.bytes).toBeGreaterThanOrEqual(before);
    if (poolBytes >= 560 * MIB)
      expect(roomForLargeRuns(poolBytes) + first.bytes).toBeLessThanOrEqual(poolBytes);
    before = largest.bytes;
  }
});

test("a tool that starts another is charged for both", () => {
  const [alone, pair] = [1, 2].map((processes) => sharesOf(2048 * MIB, limits, processes));
  expect(pair.first).toMatchObject({ bytes: 2 * alone.first.bytes, maxDataBytes: alone.first.maxDataBytes });
  expect(pair.largest.bytes).toBe(roomForLargeRuns(2048 * MIB));
});

test.each([
  [2048, 1, "tool needs more than --max-tool-memory (1 GiB); raise that"],
  [400, 1, "tool needs more than the 384 MiB that --memory-budget leaves for one render; raise that"],
  [2128, 2, "tool needs more than the 912 MiB that --memory-budget leaves for each process of one render;"],
])(
  "with a pool of %i MiB and %i processes, the error names the limit that binds",
  (poolMiB, processes, message) => {
    const { largest } = sharesOf(poolMiB * MIB, limits, processes);
    expect(describeShortage("tool", largest, limits)).toContain(message);
  },
);

test("a small --max-tool-memory is named where a larger budget would not help", () => {
  const small = { ...limits, maxToolMemory: 200 * MIB };
  expect(describeShortage("helm", sharesOf(2048 * MIB, small, 1).largest, small)).toContain(
    "--max-tool-memory (200 MiB)",
  );
});
