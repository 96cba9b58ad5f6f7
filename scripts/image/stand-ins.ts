import { copyFileSync, existsSync, mkdirSync, renameSync } from "node:fs";
import { join } from "node:path";
import { cacheFolder, findProgram } from "@flotilla/sandbox";
import { step } from "./step.ts";

/** By the Dockerfile's build argument. */
export const STAND_INS = {
  DEBIAN_IMAGE: "stand-in-debian",
  MICROMAMBA_IMAGE: "stand-in-micromamba",
  NODE_IMAGE: "stand-in-node",
} as const;

/** A machine that cannot pull often cannot give a container a network of its own, or raise its limits, either. */
export const CONFINED = ["--network=host", "--ulimit=nofile=4096:4096", "--ulimit=nproc=4096:4096"];

const NODE_VERSION = "24";
const AUTHORITIES = "/etc/ssl/certs/ca-certificates.crt";

/** Debian's slim image leaves these out too. */
const SLIM = [
  ...["doc", "info", "locale", "man"].map((folder) => `path-exclude=/usr/share/${folder}/*`),
  "path-include=/usr/share/doc/*/copyright",
];

export const standInTag = (target: string): string => `localhost/flotilla-${target}`;

/** Builds base images from Debian's and conda-forge's packages. Returns the build options that use them. */
export async function buildStandIns(engine: string): Promise<string[]> {
  const folder = join(cacheFolder(), "stand-ins");
  const debian = join(folder, "debian.tar");
  mkdirSync(folder, { recursive: true });
  if (!existsSync(debian)) {
    const partial = join(folder, "partial.tar");
    const options = ["--variant=minbase", ...SLIM.map((rule) => `--dpkgopt=${rule}`)];
    step("Making a Debian system with mmdebstrap", "mmdebstrap", [...options, "bookworm", partial]);
    renameSync(partial, debian);
  }
  copyFileSync(await findProgram("micromamba"), join(folder, "micromamba"));
  copyFileSync(AUTHORITIES, join(folder, "authorities.pem"));
  for (const target of Object.values(STAND_INS)) {
    step(`Building ${standInTag(target)}`, engine, [
      ...["build", ...CONFINED, "--file=scripts/image/stand-ins.Dockerfile", `--target=${target}`],
      ...[`--build-arg=NODE_VERSION=${NODE_VERSION}`, `--tag=${standInTag(target)}`, folder],
    ]);
  }
  const bases = Object.entries(STAND_INS).map(
    ([name, target]) => `--build-arg=${name}=${standInTag(target)}`,
  );
  return [...CONFINED, ...bases];
}
