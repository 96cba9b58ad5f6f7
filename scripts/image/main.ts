import { mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { describeError, type FlagValues, flag, flagHelp, parseFlags } from "@flotilla/runtime";
import { cacheFolder, findProgram, output, run } from "@flotilla/sandbox";
import { version } from "../../package.json";
import { buildStandIns } from "./stand-ins.ts";
import { step } from "./step.ts";

const SUMMARY = "Builds the container image, writes its archive and SBOM, and tests it.";
const FLAGS = {
  engine: flag.choice("The container engine.", ["docker", "podman"], "docker"),
  tag: flag.string("The image's name.", `flotilla:${version}`),
  standIns: flag.boolean(
    "Build the base images from Debian's and conda-forge's packages, and pull none.",
    false,
  ),
  buildArgs: flag.list("Build arguments as NAME=VALUE, such as another NODE_IMAGE."),
  source: flag.optional(
    flag.string("The repository's address, for the image's label.", "", { placeholder: "URL" }),
  ),
  output: flag.string("The folder for image.tar and sbom.spdx.json.", join(cacheFolder(), "image")),
  test: flag.boolean("Run test/long/image on the image.", true),
};

async function labels(source: string | undefined): Promise<string[]> {
  // A tree that came as an archive has no commit.
  const commit = await run("git", ["describe", "--always", "--dirty", "--abbrev=40", "--exclude=*"]);
  const values = { version, source, revision: commit.stdout.trim(), created: new Date().toISOString() };
  return Object.entries(values).flatMap(([name, value]) =>
    value ? [`--label=org.opencontainers.image.${name}=${value}`] : [],
  );
}

async function main(flags: FlagValues<typeof FLAGS>): Promise<void> {
  const { engine, tag } = flags;
  await output(engine, ["info"]).catch((cause: unknown) => {
    throw new Error(`${engine} does not answer. Start it, or choose the other engine with --engine`, {
      cause,
    });
  });
  const bases = flags.standIns ? await buildStandIns(engine) : [];
  const options = [
    ...bases,
    ...flags.buildArgs.map((pair) => `--build-arg=${pair}`),
    ...(await labels(flags.source)),
  ];
  step(`Building ${tag}`, engine, ["build", ...options, `--tag=${tag}`, "."]);

  const [archive, sbom] = [join(flags.output, "image.tar"), join(flags.output, "sbom.spdx.json")];
  mkdirSync(flags.output, { recursive: true });
  // podman refuses to replace an archive.
  rmSync(archive, { force: true });
  step(`Saving ${archive}`, engine, ["save", `--output=${archive}`, tag]);
  const scan = ["scan", `docker-archive:${archive}`, "--source-name=flotilla", `--source-version=${version}`];
  // The stand-in's Node comes from conda-forge, whose packages syft does not look for in an image.
  if (flags.standIns) scan.push("--select-catalogers=+conda-meta-cataloger");
  step(`Writing ${sbom}`, await findProgram("syft"), [...scan, `--output=spdx-json=${sbom}`], {
    SYFT_CHECK_FOR_APP_UPDATE: "false",
  });

  const bytes = Number(await output(engine, ["image", "inspect", "--format={{.Size}}", tag]));
  console.error(`\n${tag} takes ${Math.round(bytes / 1e6)} MB.`);
  if (!flags.test) return;
  step(`Testing ${tag}`, "npx", ["vitest", "run", "--project=long", "--maxWorkers=1", "test/long/image"], {
    FLOTILLA_TEST_STAND_INS: flags.standIns ? "true" : "",
    FLOTILLA_TEST_ENGINE: engine,
    FLOTILLA_TEST_IMAGE: tag,
    FLOTILLA_TEST_SBOM: sbom,
  });
}

const argv = process.argv.slice(2);
try {
  if (argv.includes("--help")) console.log(flagHelp("npm run image --", SUMMARY, FLAGS));
  else await main(parseFlags(FLAGS, argv, {}));
} catch (error) {
  console.error(describeError(error));
  process.exitCode = 1;
}
