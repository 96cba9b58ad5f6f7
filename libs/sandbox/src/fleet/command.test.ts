import { cpSync, mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { expect, test } from "vitest";
import { output } from "../process/run.ts";
import { scratchFolder } from "../process/scratch.ts";
import { flotillaCommand } from "./service.ts";

const PACKAGE = "a prefix/lib/flotilla";
const NPM_LINK = { "a prefix/bin/flotilla": "../lib/flotilla/bin/flotilla" };

test.for([
  ["npm's link", NPM_LINK],
  ["a link to the folder of npm's link", { ...NPM_LINK, "home/bin": "../a prefix/bin" }, "home/bin"],
  ["a link to the package's own folder", { "home/bin": `../${PACKAGE}/bin` }, "home/bin"],
  [
    "a link to a link, in a linked folder",
    { ...NPM_LINK, "a/b/flotilla": "../../a prefix/bin/flotilla", tools: "a/b" },
    "tools",
  ],
])("bin/flotilla finds its package through %s", async ([, links, onPath = "a prefix/bin"]) => {
  const root = scratchFolder("links");
  const place = (path) => {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    return join(root, path);
  };
  cpSync(flotillaCommand(), place(`${PACKAGE}/bin/flotilla`));
  writeFileSync(place(`${PACKAGE}/apps/cli/dist/main.mjs`), "console.log('found');");
  for (const [path, target] of Object.entries(links)) symlinkSync(target, place(path));
  const env = { PATH: `${join(root, onPath)}${delimiter}${process.env.PATH}` };
  expect(await output("flotilla", [], { env })).toBe("found\n");
});
