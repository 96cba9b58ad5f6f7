import { mkdir, readdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import { scratchFolder } from "../process/scratch.ts";
import { PROGRAMS } from "./catalog.ts";
import { locateProgram } from "./locate.ts";

afterEach(() => vi.unstubAllEnvs());

async function writeHelm(folder, version) {
  await mkdir(join(folder, "bin"), { recursive: true });
  await writeFile(join(folder, "bin/helm"), `#!/bin/sh\necho ${version}\n`, { mode: 0o755 });
}

const installing = (version) => ({
  source: "a mirror",
  offers: () => true,
  install: (_, to) => writeHelm(to, version),
});
const failing = {
  source: "nowhere",
  offers: () => true,
  install: () => Promise.reject(new Error("no route")),
};

async function machineWith(helmOnPath) {
  const root = scratchFolder("programs");
  if (helmOnPath) await writeHelm(root, helmOnPath);
  vi.stubEnv("PATH", join(root, "bin"));
  const said = [];
  const options = { cacheFolder: join(root, "cache"), report: (line) => said.push(line) };
  const locate = (...installers) => locateProgram("helm", PROGRAMS.helm, { ...options, installers });
  return { root, said, locate, cached: join(root, "cache/programs/kubernetes-helm-3.19.0/bin/helm") };
}

test("a right version on PATH is used as it is", async () => {
  const { root, said, locate } = await machineWith("v3.19.4+g7cfb6e4");
  expect([await locate(failing), said]).toEqual([join(root, "bin/helm"), []]);
});

test("a wrong version on PATH is passed over, aloud", async () => {
  const { said, locate, cached } = await machineWith("v4.0.1");
  expect(await locate(installing("v3.19.0"))).toBe(cached);
  expect(said[0]).toContain('is "v4.0.1", not 3.19');
});

test("the next source is tried after one fails, and the cache serves from then on", async () => {
  const { locate, cached } = await machineWith();
  expect(await locate(failing, installing("v3.19.0"))).toBe(cached);
  expect(await locate(failing)).toBe(cached);
});

test("two installations at once both succeed", async () => {
  const { locate, cached } = await machineWith();
  expect(await Promise.all([locate(installing("v3.19.0")), locate(installing("v3.19.0"))])).toEqual([
    cached,
    cached,
  ]);
});

test("when every source fails, one message says what to install and why, and the cache stays empty", async () => {
  const { root, locate } = await machineWith();
  await expect(locate(failing, installing("v2.17.0"))).rejects.toThrow(
    /^helm .* is needed\. Put it, or micromamba, on PATH.*\n {2}From nowhere: no route\n {2}From a mirror: .*v2\.17/,
  );
  expect(await readdir(join(root, "cache/programs"))).toEqual([]);
});
