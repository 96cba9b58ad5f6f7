import { mkdir, rename, rm } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import { describeError, FlotillaError, hasCode } from "@flotilla/runtime";
import { run } from "../process/run.ts";
import { scratchFolder } from "../process/scratch.ts";
import type { Program, VersionCheck } from "./catalog.ts";
import type { Installer } from "./installers.ts";
import { allOnPath, isExecutable } from "./path.ts";

export interface LocateOptions {
  readonly cacheFolder: string;
  /** Tried in order. */
  readonly installers: readonly Installer[];
  readonly report: (progress: string) => void;
}

/** Why the file cannot be used, if it cannot. */
async function objection(file: string, { args, accepts, wanted }: VersionCheck): Promise<string | undefined> {
  try {
    const { stdout, stderr } = await run(file, args);
    const answer = (stdout || stderr).trim();
    return accepts.test(answer) ? undefined : `${file} is "${answer.split("\n")[0]}", not ${wanted}`;
  } catch (error) {
    return `${file} does not run: ${describeError(error)}`;
  }
}

function inFolder(folder: string, name: string): string | undefined {
  return ["bin", "usr/bin", "usr/sbin"].map((bin) => join(folder, bin, name)).find(isExecutable);
}

/** A usable version of the program: from PATH, else from the cache, else newly installed there. */
export async function locateProgram(name: string, program: Program, options: LocateOptions): Promise<string> {
  const problems: string[] = [];
  for (const file of allOnPath(name)) {
    const problem = await objection(file, program.version);
    if (!problem) return file;
    problems.push(problem);
    options.report(`${problem}: not using it.`);
  }
  const folder = resolve(options.cacheFolder, "programs", program.group.id);
  for (const installer of options.installers.filter(({ offers }) => offers(program.group))) {
    if (inFolder(folder, name)) break;
    options.report(`Getting ${name} from ${installer.source}, once, into ${folder}...`);
    await install(name, program, installer, folder).catch((error: unknown) => {
      problems.push(`From ${installer.source}: ${describeError(error)}`);
    });
  }
  const file = inFolder(folder, name);
  if (file) return file;
  const advice = program.group.conda ? "it, or micromamba," : "it";
  const headline = `${name} (${program.version.wanted}) is needed. Put ${advice} on PATH and try again.`;
  throw new FlotillaError("program-missing", [headline, ...problems].join("\n  "));
}

/** The folder appears whole or not at all, so an interrupted or concurrent installation does no harm. */
async function install(name: string, program: Program, installer: Installer, folder: string): Promise<void> {
  await mkdir(dirname(folder), { recursive: true });
  const staging = scratchFolder("download", dirname(folder));
  try {
    const staged = join(staging, "files");
    await installer.install(program.group, staged);
    const file = inFolder(staged, name);
    const problem = file ? await objection(file, program.version) : `the package holds no ${name}`;
    if (problem) throw new Error(problem);
    await rename(staged, folder).catch(async (error: unknown) => {
      if (!hasCode(error, "ENOTEMPTY")) throw error;
      if (inFolder(folder, name)) return;
      await rm(folder, { recursive: true });
      await rename(staged, folder);
    });
  } finally {
    await rm(staging, { recursive: true, force: true });
  }
}
