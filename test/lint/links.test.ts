import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { globSync } from "tinyglobby";
import { expect, test } from "vitest";

const ignore = ["**/node_modules", "**/dist"];

function prose(page) {
  return readFileSync(page, "utf8").replace(/^ *```.*?^ *```/gms, "");
}

/** The anchors that GitHub gives a page's headings. */
function anchors(page) {
  return [...prose(page).matchAll(/^#+ (.*)/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\p{L}\p{N}_ -]/gu, "")
      .replaceAll(" ", "-"),
  );
}

function isBroken({ file, anchor }) {
  return !existsSync(file) || (anchor !== undefined && !anchors(file).includes(anchor));
}

function linksOf(page) {
  const targets = prose(page)
    .replace(/`[^`\n]*`/g, "")
    .matchAll(/\]\((?!\w+:)([^)#]*)(?:#([^)]*))?\)/g);
  return [...targets].map(([, path, anchor]) => ({
    from: page,
    file: path ? join(dirname(page), path) : page,
    anchor,
  }));
}

function mentionsIn(source) {
  const mentions = readFileSync(source, "utf8").matchAll(/(?<![\w/])(docs\/[\w-]+\.md)(?:#([\w-]+))?/g);
  return [...mentions].map(([, file, anchor]) => ({ from: source, file, anchor }));
}

test("every link between pages leads to a file and a heading", () => {
  const links = globSync("**/*.md", { ignore }).flatMap(linksOf);
  expect(links.length).toBeGreaterThan(100);
  expect(links.filter(isBroken)).toEqual([]);
});

test("every page and heading that the source, the chart or an example names exists", () => {
  const patterns = ["{apps,libs,services}/*/src/**/*.{ts,tsx}", "{charts,examples}/**/*.{yaml,tpl,txt,json}"];
  const mentions = globSync(patterns, { ignore: [...ignore, "**/*.test.ts"] }).flatMap(mentionsIn);
  expect(mentions.length).toBeGreaterThan(10);
  expect(mentions.filter(isBroken)).toEqual([]);
});

test("the README links to every page of the manual", () => {
  const linked = linksOf("README.md").map(({ file }) => file);
  expect(globSync("docs/*.md").filter((page) => !linked.includes(page))).toEqual([]);
});
