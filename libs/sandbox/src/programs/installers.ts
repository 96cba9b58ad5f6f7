import { mkdir, readdir, rm } from "node:fs/promises";
import { join } from "node:path";
import { output, run } from "../process/run.ts";
import type { ProgramGroup } from "./catalog.ts";
import { allOnPath } from "./path.ts";

export const INSTALL_TIMEOUT_MS = 10 * 60_000;

/** One way to get programs. None needs root, and none changes anything outside the folder it is given. */
export interface Installer {
  readonly source: string;
  offers(group: ProgramGroup): boolean;
  /** Creates `folder` with the group's programs in it, or throws an error that says what is lacking. */
  install(group: ProgramGroup, folder: string): Promise<void>;
}

export function condaArguments(group: ProgramGroup, folder: string): string[] {
  const channel = ["--override-channels", "--channel", "conda-forge"];
  return ["create", "--yes", "--quiet", "--prefix", folder, ...channel, ...(group.conda ?? [])];
}

export const condaInstaller: Installer = {
  source: "conda-forge",
  offers: (group) => group.conda !== undefined,
  async install(group, folder) {
    const [conda] = ["micromamba", "mamba", "conda"].flatMap(allOnPath);
    if (!conda) throw new Error("none of micromamba, mamba and conda is on PATH");
    const env = { CONDA_REGISTER_ENVS: "false", MAMBA_REGISTER_ENVS: "false" };
    await output(conda, condaArguments(group, folder), { env, timeoutMs: INSTALL_TIMEOUT_MS });
  },
};

export const debianInstaller: Installer = {
  source: "apt",
  offers: (group) => group.debian !== undefined,
  async install({ debian = "" }, folder) {
    if (allOnPath("apt-get").length === 0) throw new Error("apt-get is not on PATH");
    const work = join(folder, "apt");
    await mkdir(join(work, "lists/partial"), { recursive: true });
    const options = { cwd: work, timeoutMs: INSTALL_TIMEOUT_MS };
    if ((await run("apt-get", ["download", debian], options)).code !== 0) {
      // The system's package lists are missing or old, and only root may update them: keep our own.
      const own = ["-o", `Dir::State::Lists=${work}/lists`, "-o", `Dir::Cache=${work}`];
      // An unrelated source may fail while the one that matters works, so the download decides.
      await run("apt-get", [...own, "update"], options);
      await output("apt-get", [...own, "download", debian], options);
    }
    for (const file of await readdir(work)) {
      if (file.endsWith(".deb")) await output("dpkg-deb", ["--extract", file, folder], options);
    }
    await rm(work, { recursive: true });
  },
};
