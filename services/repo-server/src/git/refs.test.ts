import { submoduleUrl } from "@flotilla/render";
import { expect, it } from "vitest";
import { findRef, parseRefs } from "./refs.ts";
import { parseTree } from "./tree.ts";

const sha = (digit) => `${digit}`.repeat(40);
const names = [
  "HEAD",
  "refs/heads/2.x",
  "refs/heads/both",
  "refs/tags/both",
  "refs/tags/v1.9.0",
  "refs/tags/v1.10.0",
  "refs/tags/v1.10.0^{}",
];
const refs = parseRefs(names.map((name, index) => `${sha(index)}\t${name}\n`).join(""));

it.each([
  ["", sha(0)],
  ["2.x", sha(1)],
  ["both", sha(2)],
  ["refs/tags/both", sha(3)],
  ["^1", sha(6)],
  ["1.9.0", undefined],
])("resolves %j", (revision, commit) => expect(findRef(refs, revision)?.commit).toBe(commit));

it.each([
  ["1.0.*", "refs/tags/api/1.0.1"],
  ["1.0.0", "refs/tags/api/1.0.0"],
  ["1.0.7", undefined],
  ["2.x", undefined],
  ["stable", "refs/tags/stable"],
])("resolves %j under a tag prefix", (revision, name) => {
  const tags = ["api/1.0.0", "api/1.0.1", "api/stable", "web/1.0.9", "1.0.7", "2.0.0", "stable"];
  const all = parseRefs(tags.map((tag) => `${sha(1)}\trefs/tags/${tag}\n`).join(""));
  expect(findRef(all, revision, "api/")?.name).toBe(name);
});

it.each([
  ["https://git.test/org/app.git", "../lib.git", "https://git.test/org/lib.git"],
  ["git@git.test:org/app", "../../other/lib", "git@git.test:other/lib"],
  ["https://git.test/app", "../../../elsewhere.test/lib", "https://git.test/elsewhere.test/lib"],
])("places a submodule of %s at %s", (parent, url, full) => expect(submoduleUrl(parent, url)).toBe(full));

it.each(["..", ".", "a/b", ".GIT"])("refuses a tree with an entry named %s", (name) => {
  expect(() => parseTree(Buffer.concat([Buffer.from(`40000 ${name}\0`), Buffer.alloc(20, 1)]))).toThrow(
    /Git forbids/,
  );
});
