import { copyFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { PROGRAMS } from "../../../libs/sandbox/src/programs/catalog.ts";
import { containerInstaller } from "../../../libs/sandbox/src/programs/container-installer.ts";
import { locateProgram } from "../../../libs/sandbox/src/programs/locate.ts";
import { STAND_INS, standInTag } from "../../../scripts/image/stand-ins.ts";
import { Daemon, findProgram, output, run, scratchFolder } from "../../support/index.ts";
import { ENGINE } from "./engine.ts";

const MICROMAMBA = standInTag(STAND_INS.MICROMAMBA_IMAGE);
const NATS = standInTag("stand-in-nats");
const CONFIGURATION = `[containers]
netns = "host"
default_ulimits = ["nofile=4096:4096", "nproc=4096:4096"]
`;

const hasStandIns = ENGINE === "podman" && Boolean(process.env.FLOTILLA_TEST_STAND_INS);
if (!hasStandIns)
  console.warn(
    "Skipping the tests of testcontainers: they need `npm run image -- --engine podman --stand-ins`.",
  );

describe.runIf(hasStandIns)("through testcontainers and podman's API", () => {
  const folder = scratchFolder("podman");
  const address = `unix://${folder}/api.sock`;
  const api = new Daemon({
    name: "podman's API",
    command: "podman",
    args: ["system", "service", "--time=0", address],
    env: { CONTAINERS_CONF: join(folder, "containers.conf") },
    logFile: join(folder, "output.log"),
    isReady: async () => (await run("podman", [`--url=${address}`, "version"])).code === 0,
  });
  beforeAll(async () => {
    await writeFile(join(folder, "containers.conf"), CONFIGURATION);
    await api.start();
    vi.stubEnv("DOCKER_HOST", address);
    vi.stubEnv("TESTCONTAINERS_RYUK_DISABLED", "true");
  });
  afterAll(() => api.stop());

  /** Returns what the installed program says of its version. */
  async function install(name, program, image) {
    const cacheFolder = scratchFolder("cache");
    // The tests' own copy of the program is on PATH, and would be found first.
    vi.stubEnv("PATH", "/usr/bin:/bin");
    const file = await locateProgram(name, program, {
      cacheFolder,
      installers: [containerInstaller(MICROMAMBA)],
      report: () => {},
    });
    expect(file).toContain(cacheFolder);
    expect(await output("podman", ["ps", "--all", "--quiet", `--filter=ancestor=${image}`])).toBe("");
    return output(file, program.version.args);
  }

  test("a program is copied out of an image that holds only it", async () => {
    const context = scratchFolder("nats");
    await copyFile(await findProgram("nats-server"), join(context, "nats-server"));
    const dockerfile = `FROM ${standInTag(STAND_INS.DEBIAN_IMAGE)}
COPY nats-server /
ENTRYPOINT ["/nats-server", "--addr=127.0.0.1", "--port=-1"]`;
    await writeFile(join(context, "Dockerfile"), dockerfile);
    await output("podman", ["build", `--tag=${NATS}`, context]);
    const program = PROGRAMS["nats-server"];
    const group = { id: "nats", image: { name: NATS, path: "/nats-server" } };
    expect(await install("nats-server", { ...program, group }, NATS)).toMatch(program.version.accepts);
  });

  test("a program of conda-forge is copied out with the libraries that it loads", async () => {
    expect(await install("redis-server", PROGRAMS["redis-server"], MICROMAMBA)).toContain("v=8.8.0");
  });
});
