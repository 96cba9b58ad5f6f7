import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { childScope, FakeClock } from "@flotilla/runtime";
import { expect, onTestFinished, test, vi } from "vitest";
import { Toolbox } from "./toolbox.ts";

const MIB = 2 ** 20;
const STARTED = { timeout: 10_000 };

/** The stand-in tool notes its name and its limit on data in MiB, and then runs the script that it is given. */
function setUp(poolMiB) {
  const directory = mkdtempSync(join(tmpdir(), "flotilla-toolbox-"));
  const log = join(directory, "log");
  writeFileSync(log, "");
  const standIn = `#!/bin/sh\necho "$1 $(($(ulimit -d) / 1024))" >> '${log}'\neval "$2"\n`;
  writeFileSync(join(directory, "kustomize"), standIn, { mode: 0o755 });
  vi.stubEnv("PATH", `${directory}${delimiter}${process.env.PATH}`);
  const clock = new FakeClock();
  const { signal, abort } = childScope();
  const limits = {
    renderParallelism: 4,
    maxToolMemory: 1024 * MIB,
    maxManifestSize: MIB,
    renderTimeoutMs: 90_000,
  };
  const memory = { toolBytes: poolMiB * MIB, directoryBytes: 0, overdraftBytes: () => 0 };
  const toolbox = new Toolbox({ clock, limits, memory, directory, signal });
  const workspace = { writeTo: async (root) => mkdirSync(root, { recursive: true }) };
  const results = [];
  const run = (name, script, starts) => {
    const result = toolbox.run(name, workspace, { tool: "kustomize", args: [name, script], cwd: "", starts });
    results.push(result.catch(String));
    return results.at(-1);
  };
  onTestFinished(async () => {
    abort();
    await Promise.all(results);
    vi.unstubAllEnvs();
    rmSync(directory, { recursive: true });
  });
  return { clock, run, attempts: () => readFileSync(log, "utf8").split("\n").filter(Boolean).sort() };
}

test("remote bases that hang take neither the place of an ordinary run nor a second attempt", async () => {
  const { attempts, clock, run } = setUp(2128);
  for (let index = 0; index < 10; index++) run(`base-${index}`, "exec sleep 600", "helpers");
  await expect.poll(attempts, STARTED).toHaveLength(3);
  expect(await run("early", "echo ok")).toBe("ok\n");
  await clock.advance(30_000);
  expect(await run("late", "echo ok")).toBe("ok\n");
  expect(attempts()).toEqual(["base-0 256", "base-1 256", "base-2 256", "early 256", "late 256"]);
});

test("an evicted run starts again on its first share", async () => {
  const { attempts, clock, run } = setUp(336);
  for (const name of "ab") run(name, "exec sleep 600");
  await expect.poll(attempts, STARTED).toHaveLength(2);
  const sound = run("sound", "echo ok");
  await clock.advance(0);
  await clock.advance(5_000);
  expect(await sound).toBe("ok\n");
  await expect.poll(attempts, STARTED).toEqual(["a 144", "a 144", "b 144", "sound 144"]);
});

test.each([
  [undefined, "out of memory", ["a 1024", "a 256"]],
  ["helpers", "out of memory", ["a 256", "a 912"]],
  ["helpers", "no such file", ["a 256"]],
  ["plugins", "the plugin failed", ["a 256", "a 912"]],
  ["plugins", "failed to run '/usr/bin/git fetch': Connection refused", ["a 256"]],
  ["plugins", "hit 27s timeout running '/usr/bin/git fetch'", ["a 256"]],
])("a run that starts %s and fails with %j has the attempts %j", async (starts, stderr, expected) => {
  const { attempts, run } = setUp(2128);
  await run("a", `echo "${stderr}" >&2; exit 1`, starts);
  expect(attempts()).toEqual(expected);
});
