import { setTimeout as sleep } from "node:timers/promises";
import { killOnExit } from "@flotilla/runtime";
import {
  CGROUP_MEMORY_FILES,
  type CgroupMemory,
  isListening,
  LOOPBACK,
  output,
  parseCgroupMemory,
  run,
  Service,
  waitFor,
} from "@flotilla/sandbox";
import { ENGINE } from "./engine.ts";
import type { ConfinedContainer, TimedProbe } from "./spec.ts";

export interface ContainerRun {
  readonly name: string;
  /** The engine's name for it. */
  readonly id: string;
  readonly folder: string;
  /** Of the engine. */
  readonly args: readonly string[];
  readonly spec: ConfinedContainer;
  readonly graceSeconds: number;
  /** The loopback port of each of its named ports. */
  readonly ports: Readonly<Record<string, number>>;
  readonly isInit: boolean;
}

/** A pod's running container, with what a kubelet does to it. The process is the engine's client. */
export class PodContainer extends Service {
  /** How often the liveness probe has failed so many times in a row that a kubelet would restart the container. */
  livenessKills = 0;
  readonly #launch: ContainerRun;

  constructor(launch: ContainerRun) {
    const { name, id, folder, args, ports, isInit } = launch;
    const isReady = isInit ? undefined : async (): Promise<boolean> => (await pidOf(id)) > 0;
    super({ name, folder, args, isReady, command: ENGINE, scheme: "http", port: ports.http ?? 0 });
    this.#launch = launch;
  }

  override async start(): Promise<this> {
    await super.start();
    // Docker's containers belong to root, and may be in a virtual machine.
    if (ENGINE === "podman" && !this.#launch.isInit)
      void this.exited.then(killOnExit(await pidOf(this.#launch.id)));
    return this;
  }

  override async kill(): Promise<void> {
    // This fails if the container has just ended.
    if (this.running && (await run(ENGINE, ["kill", this.#launch.id])).code === 0) await this.#ended(30);
    await super.kill();
  }

  /** Waits for the startup, readiness and liveness probes, and goes on with the last while the container runs. */
  async passProbes(): Promise<void> {
    const { startupProbe, readinessProbe, livenessProbe } = this.#launch.spec;
    for (const [kind, probe] of Object.entries({ startupProbe, readinessProbe, livenessProbe })) {
      if (!probe) continue;
      const timeoutMs =
        probe === startupProbe ? probe.periodSeconds * probe.failureThreshold * 1_000 : 120_000;
      await waitFor(`the ${kind} of ${this.name}`, () => this.#passes(probe), { timeoutMs });
    }
    if (livenessProbe) void this.#watchLiveness(livenessProbe);
  }

  /** Runs the preStop hook and sends SIGTERM. Resolves to the exit status, or rejects after the grace period. */
  async terminate(): Promise<Service["exitStatus"]> {
    const { id, spec, graceSeconds } = this.#launch;
    const startedMs = performance.now();
    if (spec.lifecycle?.preStop) await this.exec(...spec.lifecycle.preStop.exec.command);
    await output(ENGINE, ["kill", "--signal=TERM", id]);
    await this.#ended(graceSeconds - (performance.now() - startedMs) / 1_000);
    return this.exitStatus;
  }

  exec(...command: string[]): Promise<string> {
    return output(ENGINE, ["exec", this.#launch.id, ...command]);
  }

  async memory(): Promise<CgroupMemory> {
    const script = 'cd /sys/fs/cgroup; for file; do [ ! -e "$file" ] || cat "$file"; done';
    return parseCgroupMemory(await this.exec("sh", "-ec", script, "sh", ...CGROUP_MEMORY_FILES));
  }

  async #ended(seconds: number): Promise<void> {
    await waitFor(`${this.name} to end`, () => !this.running, { timeoutMs: seconds * 1_000 });
  }

  async #passes({ httpGet, tcpSocket, timeoutSeconds }: TimedProbe): Promise<boolean> {
    const port = this.#launch.ports[(httpGet ?? tcpSocket)?.port ?? ""];
    if (!port) throw new Error("Only HTTP and TCP probes of a named port are supported");
    if (!httpGet) return isListening(port);
    const signal = AbortSignal.timeout(timeoutSeconds * 1_000);
    const response = await fetch(`http://${LOOPBACK}:${port}${httpGet.path}`, { signal });
    await response.arrayBuffer();
    return response.ok;
  }

  async #watchLiveness(probe: TimedProbe): Promise<void> {
    for (
      let failures = 0;
      this.running;
      await sleep(probe.periodSeconds * 1_000, undefined, { ref: false })
    ) {
      failures = (await this.#passes(probe).catch(() => false)) ? 0 : failures + 1;
      if (failures === probe.failureThreshold) this.livenessKills++;
    }
  }
}

/** 0 until the container runs. */
async function pidOf(id: string): Promise<number> {
  return Number(await output(ENGINE, ["container", "inspect", "--format={{.State.Pid}}", id]));
}
