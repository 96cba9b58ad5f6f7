// Copies the package.json of each bundled package into a folder. A scanner cannot see into a bundle, but it reads these.
import { cpSync } from "node:fs";
import { join } from "node:path";
import { bundledPackages } from "./packages.ts";

const [target] = process.argv.slice(2);
if (!target) throw new Error("Usage: copy-manifests.ts FOLDER");
for (const { folder } of bundledPackages())
  cpSync(join(folder, "package.json"), join(target, folder, "package.json"));
