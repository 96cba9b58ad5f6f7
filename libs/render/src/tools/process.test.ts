import { childScope, FakeClock } from "@flotilla/runtime";
import { expect, test } from "vitest";
import { runProgram } from "./process.ts";

function failWith(stderr) {
  const program = {
    title: "git fetch",
    command: "sh",
    args: ["-c", 'printf %s "$0" >&2; exit 128', stderr],
    cwd: "/",
    env: {},
    failure: "repository",
    timeoutMs: 10_000,
    maxOutputBytes: 1024,
    maxFileBytes: 1024,
    memory: { maxDataBytes: 2 ** 28, message: "raise the budget" },
  };
  return runProgram(program, new FakeClock(), childScope().signal);
}

test.each([
  "fatal: Out of memory, malloc failed",
  "fatal: unable to create thread: Resource temporarily unavailable",
  "remote: Counting objects: 1\rfatal: Out of memory",
])("%j is a lack of memory", async (stderr) => {
  await expect(failWith(stderr)).rejects.toMatchObject({ code: "limit", message: "raise the budget" });
});

test.each([
  "remote: fatal: Out of memory",
  "remote: fatal: unable to create thread",
  "remote: error: File too large",
  "fatal: remote error: out of memory",
  "Error: failed to run '/usr/bin/git fetch origin': remote: fatal: Out of memory",
])("%j is the server's failure, and keeps its words", async (line) => {
  await expect(failWith(`${line}\nfatal: early EOF\n`)).rejects.toMatchObject({
    code: "repository",
    message: `git fetch failed: ${line} fatal: early EOF`,
  });
});
