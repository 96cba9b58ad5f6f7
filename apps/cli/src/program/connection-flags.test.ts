import { afterEach, expect, test, vi } from "vitest";
import { version } from "../../../../package.json";
import { withConnectionLast } from "./connection-flags.ts";
import { createProgram } from "./program.ts";
import { run } from "./run.ts";

afterEach(() => vi.restoreAllMocks());

test.each([
  ["--kubeconfig f app list", "app list --kubeconfig f"],
  ["app --context=c list -n later", "app list --context c -n later"],
  ["-n app -nops app get web", "app get --namespace app --namespace ops web"],
  ["--kubeconfig f --server s fleet status", "fleet status --server s"],
  ["--kubeconfig f", ""],
  ["app get -n ops web", "app get -n ops web"],
  ["--prune app sync", "--prune app sync"],
])("%s is read as %j", (line, expected) => {
  expect(withConnectionLast(createProgram(), line.split(" ")).join(" ")).toBe(expected);
});

test.each([
  ["help app sync", 0, /^Usage: flotilla app sync /],
  ["help", 0, /^Usage: flotilla \[options\] \[command\]/],
  ["help app snyc", 2, /app has no command "snyc"; did you mean "sync"/],
  ["version", 0, new RegExp(`^${version}\n$`)],
  ["--kubeconfig", 2, /--kubeconfig needs a value/],
  ["app sync -l a=b=c", 2, /cannot read "a=b=c"/],
  ["cluster list -l =x", 2, /cannot read "=x"/],
  ["migrate take -l a,", 2, /cannot read ""/],
  ["cluster set edge --label env=-x", 2, /A label's value/],
  ["history --since yesterday", 2, /Expected a duration/],
  [
    "repo add x --pasword=hunter2",
    2,
    /^flotilla: unknown option '--pasword'( \(Did you mean --password\?\))?\n$/,
  ],
])("%s exits with %i", async (line, code, expected) => {
  let printed = "";
  for (const stream of [process.stdout, process.stderr])
    vi.spyOn(stream, "write").mockImplementation((text) => {
      printed += text;
      return true;
    });
  expect(await run(createProgram(), line.split(" "))).toBe(code);
  expect(printed).toMatch(expected);
});
