import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { globSync } from "tinyglobby";

const LEGAL_FILE = /^(?:.*[-_.])?(?:licen[cs]e|copying|notice)(?:[-_.].*)?$/i;
const CODE_FILE = /\.(?:[cm]?[jt]s|json|map)$/;

export interface BundledPackage {
  /** Relative to the checkout. */
  readonly folder: string;
  readonly name: string;
  readonly version: string;
  /** An SPDX expression. */
  readonly license: string;
  readonly author?: string;
  /** Its licence and notice files. */
  readonly texts: readonly string[];
}

interface Manifest {
  name: string;
  version: string;
  license?: string;
  licenses?: { type: string }[];
  author?: string | { name: string };
  scripts?: { build?: string };
  workspaces?: string[];
}

const readJson = <T>(...path: string[]): T => JSON.parse(readFileSync(join(...path), "utf8")) as T;

/** The npm packages whose code is in the bundles, each version once. The checkout must be built. */
export function bundledPackages(): BundledPackage[] {
  const { workspaces = [] } = readJson<Manifest>("package.json");
  const folders = globSync(workspaces.map((pattern) => `${pattern}/package.json`))
    .filter((file) => readJson<Manifest>(file).scripts?.build)
    .flatMap((file) => readJson<string[]>(file, "../dist/inputs.json"));
  const byId = new Map(
    [...new Set(folders)]
      .sort()
      .map(readPackage)
      .map((one) => [`${one.name} ${one.version}`, one]),
  );
  return [...byId].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, one]) => one);
}

function readPackage(folder: string): BundledPackage {
  const { name, version, author, ...manifest } = readJson<Manifest>(folder, "package.json");
  const license = manifest.license ?? manifest.licenses?.map(({ type }) => type).join(" OR ");
  if (!license) throw new Error(`${name} ${version} is bundled, but its package.json names no licence`);
  const texts = readdirSync(folder, { withFileTypes: true })
    .filter((file) => file.isFile() && LEGAL_FILE.test(file.name) && !CODE_FILE.test(file.name))
    .map((file) => file.name)
    .sort()
    .map((file) => readFileSync(join(folder, file), "utf8"));
  return { folder, name, version, license, author: typeof author === "object" ? author.name : author, texts };
}
