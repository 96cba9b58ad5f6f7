import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { gitEnvironment } from "./environment.ts";

test("a Git that is given only the environment has the memory settings", () => {
  const env = {
    PATH: process.env.PATH,
    ...gitEnvironment({ url: "", allowFileUrls: false, writeFile: String }),
  };
  const settings = execFileSync("git", ["config", "--list"], { cwd: "/", env, encoding: "utf8" }).split("\n");
  expect(settings).toEqual(expect.arrayContaining(["pack.threads=1", "core.deltabasecachelimit=16m"]));
});
