import { readFileSync } from "node:fs";
import { join } from "node:path";
import { productRoot } from "@flotilla/sandbox";

export interface DocBlock {
  readonly language: string;
  readonly text: string;
  /** The line of its opening fence. */
  readonly line: number;
}

/** The code blocks of a page of the manual, so that a test runs what the reader copies. */
export function docBlocks(page: string): DocBlock[] {
  const source = readFileSync(join(productRoot(), "docs", page), "utf8");
  return [...source.matchAll(/^```(\w*)\n(.*?)^```$/gms)].map(
    ({ 1: language = "", 2: text = "", index }) => ({
      language,
      text,
      line: source.slice(0, index).split("\n").length,
    }),
  );
}

/** The first code block of a language in a page of the manual. */
export function docExample(page: string, language: string): string {
  const block = docBlocks(page).find((one) => one.language === language);
  if (!block) throw new Error(`docs/${page} has no ${language} example`);
  return block.text;
}
