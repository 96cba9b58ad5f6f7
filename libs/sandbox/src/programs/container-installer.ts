import { createWriteStream } from "node:fs";
import { mkdir, rm } from "node:fs/promises";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { output } from "../process/run.ts";
import { condaArguments, type Installer } from "./installers.ts";

const MICROMAMBA_IMAGE = "mambaorg/micromamba:2.3.2";
const PREFIX = "/tmp/programs";

/** Copies programs out of a container. They then run as plain processes, like all the others. */
export const containerInstaller = (micromambaImage = MICROMAMBA_IMAGE): Installer => ({
  source: "a container",
  offers: (group) => process.platform === "linux" && (group.conda ?? group.image) !== undefined,
  async install(group, folder) {
    const { GenericContainer } = await import("testcontainers").catch((cause: unknown) => {
      throw new Error("this needs the npm package testcontainers, which only a checkout installs", { cause });
    });
    const container = await (group.image
      ? new GenericContainer(group.image.name)
      : new GenericContainer(micromambaImage).withCommand(["sleep", "infinity"])
    ).start();
    try {
      if (!group.image) {
        const result = await container.exec(["micromamba", ...condaArguments(group, PREFIX)]);
        if (result.exitCode !== 0) throw new Error(result.output);
      }
      const target = group.image ? join(folder, "bin") : folder;
      const archive = join(folder, "programs.tar");
      await mkdir(target, { recursive: true });
      await pipeline(
        await container.copyArchiveFromContainer(group.image?.path ?? PREFIX),
        createWriteStream(archive),
      );
      await output("tar", ["-xf", archive, "-C", target, `--strip-components=${group.image ? 0 : 1}`]);
      await rm(archive);
    } finally {
      await container.stop();
    }
  },
});
