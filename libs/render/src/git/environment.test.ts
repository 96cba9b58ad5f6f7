import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { gitEnvironment, localGitEnvironment } from "./environment.ts";

test.each([
  ["a repo-server", gitEnvironment({ url: "", allowFileUrls: false, writeFile: String })],
  ["flotilla render", localGitEnvironment()],
])("a Git that is given only the environment of %s has the memory settings", (_, variables) => {
  const env = { PATH: process.env.PATH, ...variables };
  const settings = execFileSync("git", ["config", "--list"], { cwd: "/", env, encoding: "utf8" }).split("\n");
  expect(settings).toEqual(expect.arrayContaining(["pack.threads=1", "core.deltabasecachelimit=16m"]));
});
