import { readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { delimiter, join } from "node:path";
import {
  ByteBudget,
  type Clock,
  childScope,
  describeError,
  hasCode,
  Lanes,
  type Release,
  RepoError,
} from "@flotilla/runtime";
import { decodeText } from "@flotilla/yaml";
import type { RenderLimits } from "../limits.ts";
import { memoryFile } from "../tree/memory.ts";
import type { FileNode } from "../tree/node.ts";
import { Evicted, MemoryPool, type Queue, type RenderMemory } from "./memory-pool.ts";
import { OutOfMemory, type Program, runProgram, TooMuchOutput } from "./process.ts";
import { describeShortage, type Share, sharesOf, widenedForHelm4 } from "./shares.ts";
import { TOOLS, type Tool, tuningOf } from "./tuning.ts";
import type { Workspace } from "./workspace.ts";

export type ToolRun = {
  readonly tool: Tool;
  readonly args: readonly string[];
  /** The arguments of runs that come first, and prepare the workspace for this one. */
  readonly before?: readonly (readonly string[])[];
  /** Within the workspace. */
  readonly cwd: string;
  readonly env?: Readonly<Record<string, string>>;
  /** What the tool may start in its turn: Helm and Git, one at a time, or whatever a repository names. */
  readonly starts?: "helpers" | "plugins";
  /** The Helm among them, which inherits the tool's limits. */
  readonly helm?: Tool;
};

export type ToolboxOptions = {
  readonly clock: Clock;
  readonly limits: RenderLimits;
  /** Without it, only `--max-tool-memory` limits a tool. */
  readonly memory?: RenderMemory;
  /** A private folder, by its real path. */
  readonly directory: string;
  /** Kills every tool. */
  readonly signal: AbortSignal;
};

type Fingerprint = { readonly text: string; readonly atMs: number };

type Shared = {
  readonly lanes: Lanes;
  readonly memory: RenderMemory;
  readonly pool: MemoryPool;
  readonly directories: ByteBudget;
  readonly fingerprints: Map<Tool, Fingerprint>;
  readonly runs: { count: number };
  readonly givesWay?: boolean;
};

type Job<Result> = {
  readonly lane: string;
  readonly workspace: Workspace;
  readonly run: ToolRun;
  collect(output: Buffer, root: string): Result;
};

/** A tool can be replaced under a running process. */
const FINGERPRINT_LIFE_MS = 1_000;
/** A directory is held as its files, as JSON and as the finished list. */
const DIRECTORY_COPIES = 3;
/** What Kustomize prints when the Git that it started for a remote base fails or takes too long. */
const GIT_FAILED = /(?:failed to run|timeout running) '(?:[^' ]*\/)?git /;
const UNLIMITED: RenderMemory = {
  toolBytes: Number.MAX_SAFE_INTEGER,
  directoryBytes: Number.MAX_SAFE_INTEGER,
  overdraftBytes: () => 0,
};

/** Runs tools, each in a folder of its own that holds only its inputs, under the limits. */
export class Toolbox {
  #releaseDirectory: Release | undefined;

  constructor(
    private readonly options: ToolboxOptions,
    private readonly shared: Shared = createShared(options),
    private readonly signals: readonly AbortSignal[] = [options.signal],
  ) {}

  /** The same tools under the same limits. Aborting `signal` ends only the runs made through the result. */
  until(signal: AbortSignal): Toolbox {
    return new Toolbox(this.options, this.shared, [...this.signals, signal]);
  }

  /**
   * The same tools within the same memory, for work that matters less. Its runs take no place in this one's lanes
   * or queues, and fail once they keep another from getting memory.
   */
  apart(): Toolbox {
    const lanes = new Lanes(this.options.clock, this.options.limits.renderParallelism);
    return new Toolbox(this.options, { ...this.shared, lanes, givesWay: true }, this.signals);
  }

  /**
   * Runs the render of a directory once there is memory for it. Call it on a toolbox that `until` made for that
   * render. The memory is given back early if the render turns to Jsonnet, which may never end.
   */
  async withDirectoryMemory<Value>(render: () => Promise<Value>): Promise<Value> {
    const { signal, release: endWait } = childScope(...this.signals);
    const bytes = this.options.limits.maxDirectorySize * DIRECTORY_COPIES;
    const release = await this.shared.directories.acquire(bytes, signal).finally(endWait);
    this.#releaseDirectory = release;
    return render().finally(release);
  }

  /** Differs between builds of any tool, and with the choice of Helm. */
  identity(): string {
    return [this.options.limits.helmVersion, ...TOOLS.map((tool) => this.fingerprint(tool))].join("\n");
  }

  /** Differs between builds of a tool, so that an upgrade does not reuse what the old one rendered. */
  fingerprint(tool: Tool): string {
    const nowMs = this.options.clock.nowMs();
    const known = this.shared.fingerprints.get(tool);
    if (known && nowMs - known.atMs < FINGERPRINT_LIFE_MS) return known.text;
    const found = (process.env.PATH ?? "")
      .split(delimiter)
      .map((folder) => statOrNothing(join(folder, tool)))
      .find(Boolean);
    const text = `${tool} ${found}`;
    this.shared.fingerprints.set(tool, { text, atMs: nowMs });
    return text;
  }

  /** Resolves to what the tool printed. */
  run(lane: string, workspace: Workspace, run: ToolRun): Promise<string> {
    const collect = (output: Buffer): string => decodeText(output, `the output of ${run.tool}`);
    return this.#run({ lane, workspace, run, collect });
  }

  /** Resolves to the files that the tool left directly in `folder`, by name. Their ids must not key a cache. */
  runForFiles(
    lane: string,
    workspace: Workspace,
    run: ToolRun,
    folder: string,
  ): Promise<Map<string, FileNode>> {
    const collect = (_: Buffer, root: string): Map<string, FileNode> => {
      const files = readdirSync(join(root, folder), { withFileTypes: true }).filter((entry) =>
        entry.isFile(),
      );
      return new Map(
        files.map(({ name }) => [name, memoryFile(readFileSync(join(root, folder, name)), name)]),
      );
    };
    return this.#run({ lane, workspace, run, collect });
  }

  /** A run starts on a small share, so that many fit. One that outgrows it starts again on the largest. */
  async #run<Result>(job: Job<Result>): Promise<Result> {
    this.#releaseDirectory?.();
    const { lanes, memory, pool, givesWay } = this.shared;
    const { first, largest } = sharesOf(memory.toolBytes, this.options.limits, job.run.starts ? 2 : 1);
    const { signal, release } = childScope(...this.signals);
    // A job waits for memory before it enters its lane, so that it does not block another render meanwhile.
    const inTurn = (queue: Queue, share: Share): Promise<Result> =>
      pool.inTurn(queue, share.bytes, signal, () =>
        lanes.run(job.lane, signal, () =>
          pool.run(share.bytes, signal, () => this.#attempt(job, share, signal)),
        ),
      );
    const evictably = (share: Share): Promise<Result> =>
      lanes
        .run(job.lane, signal, () =>
          pool.runEvictable(share.bytes, signal, (evictable) => this.#attempt(job, share, evictable)),
        )
        .catch((error: unknown) => {
          if (!(error instanceof Evicted)) throw error;
          if (givesWay) throw new RepoError("limit", `${job.run.tool} was slow, and ${error.message}`);
          return inTurn("repeats", share);
        });
    try {
      // A run with helpers may only be waiting for the network, and would wait as long again if it were evicted.
      return await (job.run.starts && !givesWay ? inTurn("helpers", first) : evictably(first));
    } catch (error) {
      if (largest.bytes > first.bytes && mayNeedMemory(error, job.run))
        return await (givesWay ? evictably(largest) : inTurn("repeats", largest));
      throw error;
    } finally {
      release();
    }
  }

  async #attempt<Result>(job: Job<Result>, share: Share, signal: AbortSignal): Promise<Result> {
    const { clock, directory, limits } = this.options;
    const home = join(directory, `render-${this.shared.runs.count++}`);
    const root = join(home, "source");
    const program = programOf(job.run, share, limits, { home, root });
    try {
      await job.workspace.writeTo(root);
      for (const args of job.run.before ?? []) await runProgram({ ...program, args }, clock, signal);
      return job.collect(await runProgram(program, clock, signal), root);
    } catch (error) {
      if (error instanceof TooMuchOutput && share.maxOutputBytes < limits.maxManifestSize)
        throw new OutOfMemory("limit", describeShortage(job.run.tool, share, limits));
      if (!(error instanceof RepoError) || error instanceof OutOfMemory) throw error;
      // A message that changed with every attempt would rewrite the app's status each time.
      throw new RepoError(error.code, error.message.replaceAll(`${root}/`, "").replaceAll(root, "."));
    } finally {
      rmSync(home, { recursive: true, force: true });
    }
  }
}

function createShared({ clock, limits, memory = UNLIMITED }: ToolboxOptions): Shared {
  return {
    lanes: new Lanes(clock, limits.renderParallelism),
    memory,
    pool: new MemoryPool(memory, clock),
    directories: new ByteBudget(() => memory.directoryBytes),
    fingerprints: new Map(),
    runs: { count: 0 },
  };
}

/** A plugin may report a lack of memory in any words. Git's words for it are known, so its other failures are final. */
function mayNeedMemory(error: unknown, { starts }: ToolRun): boolean {
  if (error instanceof OutOfMemory) return true;
  return starts === "plugins" && hasCode(error, "render") && !GIT_FAILED.test(describeError(error));
}

function programOf(
  { tool, args, cwd, env, starts, helm = tool }: ToolRun,
  share: Share,
  limits: RenderLimits,
  { home, root }: { readonly home: string; readonly root: string },
): Program {
  const { maxDataBytes, maxAddressBytes } = helm === "helm4" ? widenedForHelm4(share) : share;
  return {
    title: tool,
    command: tool,
    args,
    cwd: join(root, cwd),
    env: { ...env, ...tuningOf(tool, share), HOME: home, TMPDIR: home },
    failure: "render",
    timeoutMs: limits.renderTimeoutMs,
    maxOutputBytes: share.maxOutputBytes,
    maxFileBytes: limits.maxUnpackedSize,
    memory: {
      maxDataBytes,
      // Runtimes such as Java's reserve far more address space than they use.
      maxAddressBytes: starts === "plugins" ? undefined : maxAddressBytes,
      message: describeShortage(tool, share, limits),
    },
  };
}

function statOrNothing(path: string): string | undefined {
  try {
    const { size, mtimeMs } = statSync(path);
    return `${size} ${mtimeMs}`;
  } catch {
    return undefined;
  }
}
