import { readFileSync } from "node:fs";
import { join } from "node:path";
import { productRoot } from "@flotilla/sandbox";

/** The first code block of a language in a page of the manual, so that a test runs what the reader copies. */
export function docExample(page: string, language: string): string {
  const text = readFileSync(join(productRoot(), "docs", page), "utf8");
  const [, example] = new RegExp(`^\`\`\`${language}\n(.*?)^\`\`\`$`, "ms").exec(text) ?? [];
  if (example === undefined) throw new Error(`docs/${page} has no ${language} example`);
  return example;
}
