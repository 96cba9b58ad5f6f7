import { mkdir, mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { readAsset } from "./dashboard.ts";

const root = await mkdtemp(join(tmpdir(), "dashboard-"));
const folder = join(root, "dist");
await mkdir(join(folder, "assets"), { recursive: true });
for (const file of ["outside.txt", "dist/index.html", "dist/assets/main-1.js"])
  await writeFile(join(root, file), file);
afterAll(() => rm(root, { recursive: true }));

test.each([
  ["/", "dist/index.html", /html/, /no-cache/],
  ["/apps/argocd/web.v2", "dist/index.html", /html/, /no-cache/],
  ["/../outside.txt", "dist/index.html", /html/, /no-cache/],
  ["/assets/main-1.js", "dist/assets/main-1.js", /javascript/, /immutable/],
])("%s is %s", async (path, file, type, caching) => {
  const { headers, body } = await readAsset(folder, path);
  expect(body.toString()).toBe(file);
  expect(headers["content-type"]).toMatch(type);
  expect(headers["cache-control"]).toMatch(caching);
});

test("a missing asset and a missing build are errors, not pages", async () => {
  await expect(readAsset(folder, "/assets/../../outside.txt")).rejects.toMatchObject({ code: "not-found" });
  await expect(readAsset(join(root, "none"), "/")).rejects.toThrow(/not built/);
});
