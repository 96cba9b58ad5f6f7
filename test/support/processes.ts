import type { ApiFleet } from "@flotilla/proto";
import {
  createService,
  MemoryContainer,
  type RunOptions,
  type RunResult,
  run,
  type Service,
  type ServiceOptions,
  type ServiceRole,
  type WaitOptions,
  waitFor,
} from "@flotilla/sandbox";
import { type Build, commandOf } from "./released.ts";
import type { World } from "./world.ts";

/** Overrides the world's own addresses, for instance with those of proxies. */
export type StartOptions = Partial<Omit<ServiceOptions, "command">> & FromBuild;

export interface FromBuild {
  /** Default: the current one. */
  readonly build?: Build;
}

export interface FleetOptions extends FromBuild {
  /** How many, named `shard-1` and up. Default: one. */
  readonly shards?: number;
  readonly coordinator?: StartOptions;
  readonly shard?: StartOptions;
  readonly repoServer?: StartOptions;
}

export interface Fleet {
  readonly coordinator: Service;
  readonly shards: readonly Service[];
  /** The first of `shards`. */
  readonly shard: Service;
  readonly repoServer: Service;
}

/** Starts real `bin/flotilla` processes on a world, which ends them. */
export class FlotillaProcesses {
  readonly #world: World;
  readonly #started: Record<ServiceRole, number> = { coordinator: 0, shard: 0, "repo-server": 0 };

  constructor(world: World) {
    this.#world = world;
  }

  /** Returns once the service listens; `ready()` waits for more. It is named `<role>-1`, `<role>-2`... */
  async start(role: ServiceRole, { build = "current", ...options }: StartOptions = {}): Promise<Service> {
    const { kubeconfig, namespace, nats, redis } = this.#world;
    const name = `${role}-${++this.#started[role]}`;
    const defaults = {
      name,
      kubeconfig,
      namespace,
      nats: nats.url,
      redis: redis.url,
      command: await commandOf(build),
    };
    return this.#world.adopt(await createService(role, { ...defaults, ...options })).start();
  }

  /** A coordinator, a repo-server and shards. */
  async startFleet({ shards: count = 1, build, ...options }: FleetOptions = {}): Promise<Fleet> {
    const [coordinator, repoServer, shard, ...others] = await Promise.all([
      this.start("coordinator", { build, ...options.coordinator }),
      this.start("repo-server", { build, ...options.repoServer }),
      this.start("shard", { build, ...options.shard }),
      ...Array.from({ length: count - 1 }, () => this.start("shard", { build, ...options.shard })),
    ]);
    return { coordinator, repoServer, shard, shards: [shard, ...others] };
  }

  /** Runs a command that takes `--kubeconfig` and `--namespace`, on this world's hub. */
  cli(args: readonly string[], options?: RunOptions & FromBuild): Promise<RunResult> {
    const { kubeconfig, namespace } = this.#world;
    return runFlotilla([...args, "--kubeconfig", kubeconfig, "--namespace", namespace], options);
  }
}

/** Whether services can be started with `memoryLimitMiB`. If not, this says that those tests are skipped, and why. */
export async function canLimitMemory(): Promise<boolean> {
  const problem = await MemoryContainer.problem();
  if (problem) console.warn(`Skipping the tests that need a container's memory limit: ${problem}`);
  return problem === undefined;
}

export async function runFlotilla(
  args: readonly string[],
  { build = "current", ...options }: RunOptions & FromBuild = {},
): Promise<RunResult> {
  return run(await commandOf(build), args, options);
}

export function fleetView(coordinator: Service): Promise<ApiFleet> {
  return coordinator.json<ApiFleet>("/api/v1/fleet");
}

/** Waits until the cluster has an owner, and returns that shard's id. */
export function ownerOf(coordinator: Service, clusterName: string, options?: WaitOptions): Promise<string> {
  const probe = async (): Promise<string | undefined> =>
    (await fleetView(coordinator)).shards.find(({ clusters }) => clusters.includes(clusterName))?.id;
  return waitFor(`cluster ${clusterName} to have an owner`, probe, options);
}
