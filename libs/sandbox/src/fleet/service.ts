import { join } from "node:path";
import { killOnExit } from "@flotilla/runtime";
import { productRoot } from "../locations.ts";
import { type CgroupMemory, MemoryContainer } from "../process/memory-container.ts";
import { freePort, LOOPBACK } from "../process/ports.ts";
import { scratchFolder } from "../process/scratch.ts";
import { waitFor } from "../process/wait-for.ts";
import { Server, type ServerSpec } from "../servers/server.ts";
import { parseMetrics, type Sample, sumSamples } from "./metrics.ts";

const REQUEST_TIMEOUT_MS = 30_000;

export type ServiceRole = "coordinator" | "shard" | "repo-server";

export interface ServiceOptions {
  /** Also a shard's `--id`. */
  readonly name: string;
  readonly kubeconfig: string;
  readonly namespace: string;
  readonly nats: string;
  readonly redis: string;
  readonly port?: number;
  /** The `bin/flotilla` to run. Default: this installation's. */
  readonly command?: string;
  /** Flags besides those of the command-line contract. */
  readonly args?: readonly string[];
  readonly env?: NodeJS.ProcessEnv;
  /**
   * Runs it in a container with this memory limit, which is then its default `--memory-budget`. `pid`, signals
   * and logs work as they do outside one, and `cgroupMemory` gives the peak and the OOM kills.
   */
  readonly memoryLimitMiB?: number;
}

export function flotillaCommand(): string {
  return join(productRoot(), "bin/flotilla");
}

/** A server that speaks HTTP and has Prometheus metrics. */
export class Service extends Server {
  fetch(path: string, init?: RequestInit): Promise<Response> {
    return fetch(`${this.url}${path}`, { signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS), ...init });
  }

  /** Rejects unless the answer is a success. */
  async json<T>(path: string, init?: RequestInit): Promise<T> {
    return JSON.parse(await this.#text(path, init)) as T;
  }

  async metrics(): Promise<Sample[]> {
    return parseMetrics(await this.#text("/metrics"));
  }

  /** The sum of the samples with this name and at least these labels; undefined when there is none. */
  async metric(name: string, labels?: Readonly<Record<string, string>>): Promise<number | undefined> {
    return sumSamples(await this.metrics(), name, labels);
  }

  /** Waits until `/readyz` succeeds. */
  async ready(): Promise<this> {
    await waitFor(`${this.name} to be ready`, () => this.#text("/readyz"));
    return this;
  }

  /** What the kernel has counted since the latest start. It can still be read once the service has ended. */
  cgroupMemory(): CgroupMemory {
    throw new Error(`${this.name} has no cgroup of its own: start it with memoryLimitMiB`);
  }

  async #text(path: string, init?: RequestInit): Promise<string> {
    const response = await this.fetch(path, init);
    const text = await response.text();
    if (!response.ok) throw new Error(`${this.name} answered ${path} with ${response.status}: ${text}`);
    return text;
  }
}

/** The process that is started is podman, and the service is not its child. */
class ContainedService extends Service {
  readonly #container: MemoryContainer;

  constructor(spec: ServerSpec, container: MemoryContainer) {
    super({ ...spec, ...container.enter(spec.command, spec.args) });
    this.#container = container;
  }

  override get pid(): number {
    return this.#container.pid ?? super.pid;
  }

  override async start(): Promise<this> {
    if (this.running) return super.start();
    this.#container.reset();
    await super.start();
    void this.exited.then(killOnExit(this.pid));
    return this;
  }

  override cgroupMemory(): CgroupMemory {
    return this.#container.memory();
  }
}

/** One `bin/flotilla` service, not yet started. `start` returns once it listens, which is before it is ready. */
export async function createService(role: ServiceRole, options: ServiceOptions): Promise<Service> {
  const { name, kubeconfig, namespace, nats, redis, command = flotillaCommand(), args = [], env } = options;
  const port = options.port ?? (await freePort());
  const folder = scratchFolder(role);
  const spec: ServerSpec = {
    name,
    scheme: "http",
    port,
    folder,
    command,
    args: [
      role,
      ...(role === "shard" ? ["--id", name] : []),
      ...(role === "repo-server" ? [] : ["--kubeconfig", kubeconfig, "--namespace", namespace]),
      ...["--nats", nats, "--redis", redis, "--listen", `${LOOPBACK}:${port}`],
      ...args,
    ],
    // What a killed service leaves in its temporary folder goes with the rest.
    env: { TMPDIR: folder, ...env },
  };
  if (options.memoryLimitMiB === undefined) return new Service(spec);
  return new ContainedService(spec, new MemoryContainer(options.memoryLimitMiB, folder));
}
