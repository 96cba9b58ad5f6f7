import { symlink } from "node:fs/promises";
import { delimiter, join } from "node:path";
import { cacheFolder } from "../locations.ts";
import { scratchFolder } from "../process/scratch.ts";
import { PROGRAMS, type Program, type ProgramName } from "./catalog.ts";
import { containerInstaller } from "./container-installer.ts";
import { condaInstaller, debianInstaller } from "./installers.ts";
import { locateProgram } from "./locate.ts";

const found = new Map<ProgramName, Promise<string>>();
/** Searches take turns, so that two programs of one group are downloaded once. */
let lastSearch: Promise<unknown> = Promise.resolve();

/** The path of a usable version of the program, which is downloaded on first need if PATH has none. */
export function findProgram(name: ProgramName): Promise<string> {
  const program: Program = PROGRAMS[name];
  const search =
    found.get(name) ??
    lastSearch.then(() =>
      locateProgram(program.file ?? name, program, {
        cacheFolder: cacheFolder(),
        installers: [condaInstaller, debianInstaller, containerInstaller()],
        report: (progress) => console.error(progress),
      }),
    );
  found.set(name, search);
  lastSearch = search.catch(() => {});
  return search;
}

/** Puts usable versions of these programs first on PATH, for this process and those that it starts. */
export async function putOnPath(names: readonly ProgramName[]): Promise<void> {
  const folder = scratchFolder("bin");
  for (const name of names) await symlink(await findProgram(name), join(folder, name));
  process.env.PATH = `${folder}${delimiter}${process.env.PATH}`;
}
