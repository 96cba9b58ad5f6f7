import { randomBytes } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { gzipSync } from "node:zlib";
import { parseFlags } from "@flotilla/runtime";
import tar from "tar-stream";
import { expect, it, onTestFinished } from "vitest";
import { renderLimitFlags } from "../limits.ts";
import { resolvePath } from "../tree/resolve.ts";
import { saveArchive } from "./archive.ts";

const limits = parseFlags(renderLimitFlags, ["--max-unpacked-size", "1Mi", "--max-files", "5"], {});

function pack(...entries) {
  const archive = tar.pack();
  for (const [header, content] of entries) archive.entry(header, content);
  archive.finalize();
  return buffer(archive);
}

function save(bytes) {
  const directory = mkdtempSync(join(tmpdir(), "flotilla-archive-"));
  onTestFinished(() => rmSync(directory, { recursive: true, maxRetries: 3 }));
  return saveArchive(Readable.from([bytes]), directory, limits);
}

const file = (name, size) => [{ name }, randomBytes(size)];

it.each([gzipSync, (bytes) => bytes])("unpacks files and both kinds of link %#", async (compress) => {
  const links = [
    [{ name: "a/soft", type: "symlink", linkname: "é" }],
    [{ name: "b/hard", type: "link", linkname: "a/é" }],
  ];
  const { root } = await save(compress(await pack([{ name: "./a/é" }, "text"], ...links)));
  for (const path of ["a/é", "a/soft", "b/hard"])
    expect(String(await (await resolvePath(root, path)).node.read(9))).toBe("text");
});

it.each([
  ["an entry outside", () => pack(file("../a", 10), file("b", 500_000)), /outside the repository/],
  ["one large file", () => pack(file("a", 2_000_000)), /--max-unpacked-size/],
  [
    "files that are large together",
    () => pack(file("a", 700_000), file("b", 700_000)),
    /--max-unpacked-size/,
  ],
  ["too many files", () => pack(...[..."abcdef"].map((name) => file(name, 1))), /--max-files/],
  [
    "a cut in the compressed stream",
    async () => gzipSync(await pack(file("a", 500_000))).subarray(0, 200_000),
    /not a tar archive/,
  ],
  [
    "a cut within a file",
    async () => (await pack(file("a", 500_000))).subarray(0, 200_000),
    /not a tar archive/,
  ],
  ["a web page", async () => Buffer.from("<html>".repeat(200)), /not a tar archive/],
  ["nothing", async () => Buffer.alloc(0), /not a tar archive/],
])("refuses %s", async (_, bytes, message) => expect(save(await bytes())).rejects.toThrow(message), 20_000);
