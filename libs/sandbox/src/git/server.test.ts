import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { output } from "../process/run.ts";
import { scratchFolder } from "../process/scratch.ts";
import { GIT_ENV } from "./repository.ts";
import { startGitServer } from "./server.ts";

const server = await startGitServer();
afterAll(() => server.close());

async function clone(url) {
  const folder = scratchFolder("clone");
  await output("git", ["clone", "--depth=1", url, folder], { env: { ...GIT_ENV, GIT_TERMINAL_PROMPT: "0" } });
  return folder;
}

test("a commit can be cloned at once, and the clone is counted", async () => {
  const repo = await server.createRepository("team/open");
  await repo.commit({ "a/kept.txt": "kept", "a/gone.txt": "gone" });
  const sha = await repo.commit({ "a/gone.txt": null });
  const folder = await clone(repo.url);
  expect(await readFile(join(folder, "a/kept.txt"), "utf8")).toBe("kept");
  await expect(readFile(join(folder, "a/gone.txt"))).rejects.toThrow("ENOENT");
  expect(await output("git", ["ls-remote", repo.url, "main"], { env: GIT_ENV })).toContain(sha);
  expect(server.requests).toMatchObject({ advertisements: 2, packs: 1 });
});

test("a private repository takes only its own credentials", async () => {
  const repo = await server.createRepository("private", { username: "deploy", password: "right" });
  await repo.commit({ file: "text" });
  await expect(clone(repo.url.replace("//", "//deploy:wrong@"))).rejects.toThrow("Authentication failed");
  await clone(repo.url.replace("//", "//deploy:right@"));
});

test("a repository refuses pushes until it is told to accept them", async () => {
  const source = await server.createRepository("source");
  const target = await server.createRepository("target");
  const sha = await source.commit({ file: "text" });
  await expect(source.git("push", target.url, "main")).rejects.toThrow("403");
  await target.acceptPushes();
  await source.git("push", target.url, "main");
  expect(await target.head()).toBe(sha);
});
