import { mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, relative } from "node:path";
import fc from "fast-check";
import { expect, it } from "vitest";
import { localDirectory } from "./local.ts";
import { resolvePath } from "./resolve.ts";

const path = fc
  .array(fc.constantFrom("a", "b", "x", "y", "..", "."), { minLength: 1, maxLength: 4 })
  .map((names) => names.join("/"));

function realPath(root, given) {
  try {
    return relative(root, realpathSync.native(`${root}/${given}`));
  } catch {
    return undefined;
  }
}

it("finds what the operating system finds, or refuses, and never gives a place outside", async () => {
  const outcomes = new Set();
  const property = fc.asyncProperty(path, path, path, async (x, y, given) => {
    const root = realpathSync(mkdtempSync(join(tmpdir(), "flotilla-tree-")));
    try {
      mkdirSync(join(root, "a/b"), { recursive: true });
      symlinkSync(x, join(root, "x"));
      symlinkSync(y, join(root, "a/y"));
      const found = await resolvePath(localDirectory(root), given).catch((error) => error);
      outcomes.add(found instanceof Error ? found.code : typeof found);
      if (found instanceof Error) return;
      expect(found?.path).toBe(realPath(root, given));
      expect(found?.path ?? "").not.toMatch(/^\.\./);
    } finally {
      rmSync(root, { recursive: true });
    }
  });
  await fc.assert(property, { seed: 6, numRuns: 150 });
  expect(outcomes).toEqual(new Set(["invalid", "object", "undefined"]));
});
