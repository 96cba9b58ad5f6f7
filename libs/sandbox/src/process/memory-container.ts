import { existsSync, mkdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { productRoot } from "../locations.ts";
import { run } from "./run.ts";
import { scratchFolder } from "./scratch.ts";

/** What the kernel has counted for a container's cgroup. */
export interface CgroupMemory {
  /** It includes the page cache, which the kernel reclaims at the limit without harm. */
  readonly peakMiB: number;
  readonly oomKills: number;
}

export interface CommandLine {
  readonly command: string;
  readonly args: readonly string[];
}

/** Under /sys/fs/cgroup, for cgroup v2 and then v1. */
const PEAK_FILES = ["memory.peak", "memory/memory.max_usage_in_bytes"];
const EVENT_FILES = ["memory.events", "memory/memory.oom_control"];
export const CGROUP_MEMORY_FILES = [...PEAK_FILES, ...EVENT_FILES];
const SYSTEM_FOLDERS = ["/bin", "/etc", "/lib", "/lib64", "/sbin", "/usr"];
const PROBE_LIMIT_MIB = 64;

// The cgroup goes with the container, so this shell outlives the program and saves the counters.
const SCRIPT = `
setsid "$@" &
echo $! > "$0/pid.new" && mv "$0/pid.new" "$0/pid"
wait $!
status=$?
mkdir -p "$0/memory"
for file in ${CGROUP_MEMORY_FILES.join(" ")}; do
  [ ! -e "/sys/fs/cgroup/$file" ] || cat "/sys/fs/cgroup/$file" > "$0/$file"
done
exit $status
`;

/**
 * A container with a real memory limit and no swap, run by podman and runc. It needs no image: it sees this
 * machine's programs and files read-only, and shares its network, process ids and environment.
 */
export class MemoryContainer {
  readonly #state: string;

  /** `folder` is the only one that the program can write to. */
  constructor(
    private readonly limitMiB: number,
    private readonly folder: string,
  ) {
    this.#state = join(folder, "container");
  }

  /** Why this machine cannot run such a container. Undefined if it can. */
  static async problem(): Promise<string | undefined> {
    const container = new MemoryContainer(PROBE_LIMIT_MIB, scratchFolder("container"));
    const { command, args } = container.enter(process.execPath, ["-p", "process.constrainedMemory()"]);
    container.reset();
    const probe = await run(command, args).catch((error: Error) => error);
    if (probe instanceof Error) return `podman cannot be run: ${probe.message}`;
    if (probe.code !== 0) return `podman failed: ${probe.stderr.trim()}`;
    return Number(probe.stdout) === PROBE_LIMIT_MIB * 2 ** 20 ? undefined : "podman sets no memory limit";
  }

  /** The program's process id, which is also that of its process group. Undefined until it has started. */
  get pid(): number | undefined {
    const text = readFirst([this.#state], ["pid"]);
    return text === undefined ? undefined : Number(text);
  }

  /** Forgets the last run. Call it before each start. */
  reset(): void {
    rmSync(this.#state, { recursive: true, force: true });
    mkdirSync(join(this.#state, "root"), { recursive: true });
  }

  /** The command line that runs a program inside, and ends when the program does. */
  enter(command: string, args: readonly string[]): CommandLine {
    const limit = `${this.limitMiB}m`;
    const options = [
      ...["--rm", "--network=host", "--pid=host", "--env-host", "--read-only", "--cap-drop=ALL"],
      ...["--ulimit=nofile=4096:4096", "--ulimit=nproc=4096:4096", "--log-driver=none"],
      ...[`--memory=${limit}`, `--memory-swap=${limit}`],
      ...visibleFolders(command).map((path) => `--volume=${path}:${path}:ro`),
      `--volume=${this.folder}:${this.folder}`,
      ...["--rootfs", join(this.#state, "root")],
    ];
    const podman = ["podman", "--runtime=runc", "run", ...options];
    // After an OOM kill, podman leaves a file in its working folder.
    return {
      command: "env",
      args: ["-C", this.#state, ...podman, "/bin/sh", "-c", SCRIPT, this.#state, command, ...args],
    };
  }

  /** The counters of the latest run, while it lasts and after it has ended. */
  memory(): CgroupMemory {
    const folders = [this.#state, `/proc/${this.pid}/root/sys/fs/cgroup`];
    return parseCgroupMemory(`${readFirst(folders, PEAK_FILES)}\n${readFirst(folders, EVENT_FILES)}`);
  }
}

/** Reads the joined text of those `CGROUP_MEMORY_FILES` that exist. */
export function parseCgroupMemory(text: string): CgroupMemory {
  const peak = /^\d+$/m.exec(text)?.[0];
  const kills = /^oom_kill (\d+)$/m.exec(text)?.[1];
  if (!peak || !kills) throw new Error("The container's cgroup reports no peak or no count of OOM kills");
  return { peakMiB: Number(peak) / 2 ** 20, oomKills: Number(kills) };
}

/** The top-level folders that hold the system, Flotilla, the programs on PATH and temporary files. */
function visibleFolders(command: string): string[] {
  const paths = [command, productRoot(), tmpdir(), ...(process.env.PATH ?? "").split(delimiter)];
  const tops = paths.flatMap((path) => /^\/[^/]+/.exec(path) ?? []);
  return [...new Set([...SYSTEM_FOLDERS, ...tops])].filter((path) => existsSync(path));
}

function readFirst(folders: readonly string[], names: readonly string[]): string | undefined {
  const paths = folders.flatMap((folder) => names.map((name) => join(folder, name)));
  const found = paths.find((path) => existsSync(path));
  return found && readFileSync(found, "utf8");
}
