import { writeFileSync } from "node:fs";
import { relative, resolve } from "node:path";
import { fileURLToPath } from "node:url";

const ROOT = fileURLToPath(new URL("..", import.meta.url));

/** Writes dist/inputs.json: the folders of the npm packages that hold these files. NOTICE is made from it. */
export function recordInputs(files) {
  const folders = files.flatMap(
    (file) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(relative(ROOT, resolve(file))) ?? [],
  );
  writeFileSync("dist/inputs.json", JSON.stringify([...new Set(folders)].sort()));
}
