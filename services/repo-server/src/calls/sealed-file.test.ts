import { randomBytes } from "node:crypto";
import {
  fstatSync,
  ftruncateSync,
  mkdtempSync,
  openSync,
  readdirSync,
  readSync,
  rmSync,
  writeSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { SealedFile, sealedLength } from "./sealed-file.ts";

// The file has no name, so a test can reach it only by the descriptor that `openSync` returned.
vi.mock("node:fs", async (original) => {
  const fs = await original();
  return { ...fs, openSync: vi.fn(fs.openSync) };
});

function setUp(content) {
  const directory = mkdtempSync(join(tmpdir(), "flotilla-sealed-"));
  const file = new SealedFile(directory, content);
  onTestFinished(() => {
    file.close();
    rmSync(directory, { recursive: true });
  });
  const descriptor = openSync.mock.results.at(-1).value;
  const stored = Buffer.alloc(fstatSync(descriptor).size);
  readSync(descriptor, stored, 0, stored.length, 0);
  return { descriptor, directory, file, stored };
}

test("the file has no name, and holds no plain text", () => {
  const { directory, stored } = setUp(Buffer.alloc(200_000, "password"));
  expect(readdirSync(directory)).toEqual([]);
  expect(stored.length).toBe(sealedLength(200_000));
  expect(stored.includes("password")).toBe(false);
});

test.each([0, 1, 65_535, 65_536, 131_000, 199_999, 200_000, 200_001, 900_000])(
  "the slice at %i is read back",
  (offset) => {
    const content = randomBytes(200_000);
    expect(
      setUp(content)
        .file.slice(offset, 70_000)
        .equals(content.subarray(offset, offset + 70_000)),
    ).toBe(true);
  },
);

test.each([
  ["changed", ({ descriptor, stored }) => writeSync(descriptor, Buffer.of(stored[50] ^ 1), 0, 1, 50)],
  ["cut short", ({ descriptor }) => ftruncateSync(descriptor, 50)],
  [
    "reordered",
    ({ descriptor, stored }) => writeSync(descriptor, stored, stored.length / 2, stored.length / 2, 0),
  ],
])("a file that was %s is refused", (_, damage) => {
  const held = setUp(randomBytes(2 * 65_536));
  damage(held);
  expect(() => held.file.slice(0, 10)).toThrow("damaged");
});
