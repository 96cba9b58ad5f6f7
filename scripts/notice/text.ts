import type { BundledPackage } from "./packages.ts";

const RULE = "-".repeat(80);
const HEAD = `Flotilla is licensed under the Apache License, Version 2.0, which is in the file LICENSE.

The bundles of its services, CLI and dashboard contain the npm packages below. Each group of packages is followed by
the licence or notice that they ship. A package that ships none is under the standard text of the licence that it
declares. \`npm run generate\` writes this file from the bundlers' lists of inputs.
`;

function textsOf({ texts, license, author }: BundledPackage): string[] {
  if (texts.length === 0)
    return [`This package ships no licence file. It declares ${license}${author ? `, by ${author}` : ""}.`];
  return texts.map((text) =>
    text
      .replace(/^\uFEFF/, "")
      .replaceAll(/[ \t\r]+$/gm, "")
      .replaceAll(/^\n+|\n+$/g, ""),
  );
}

/** The file NOTICE. Packages whose texts differ only in spacing share one copy. */
export function noticeText(packages: readonly BundledPackage[]): string {
  const groups = new Map<string, { text: string; titles: string[] }>();
  for (const one of packages) {
    for (const text of textsOf(one)) {
      const key = text.trim().replaceAll(/\s+/g, " ");
      const group = groups.get(key) ?? { text, titles: [] };
      group.titles.push(`${one.name} ${one.version} (${one.license})`);
      groups.set(key, group);
    }
  }
  const sections = [...groups.values()].map(
    ({ text, titles }) => `${RULE}\n${titles.join("\n")}\n\n${text}\n`,
  );
  return [HEAD, ...sections].join("\n");
}
