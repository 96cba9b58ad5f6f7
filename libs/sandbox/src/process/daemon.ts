import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, openSync, readFileSync } from "node:fs";
import { killOnExit, signalGroup } from "@flotilla/runtime";
import { waitFor } from "./wait-for.ts";

const START_TIMEOUT_MS = 170_000;
const STOP_TIMEOUT_MS = 30_000;

export interface DaemonSpec {
  readonly name: string;
  readonly command: string;
  readonly args: readonly string[];
  /** Added to this process's environment. An undefined value removes a variable. */
  readonly env?: NodeJS.ProcessEnv;
  /** Receives standard output and standard error, across restarts. */
  readonly logFile: string;
  /** `start` returns once this is true. */
  readonly isReady?: () => Promise<boolean>;
}

/** A long-running program in a process group of its own, which never outlives this process. */
export class Daemon {
  readonly name: string;
  readonly logFile: string;
  readonly #spec: DaemonSpec;
  #child: ChildProcess | undefined;
  #exited: Promise<void> = Promise.resolve();

  constructor(spec: DaemonSpec) {
    this.name = spec.name;
    this.logFile = spec.logFile;
    this.#spec = spec;
  }

  /** The id of the latest process started. */
  get pid(): number {
    if (this.#child?.pid === undefined) throw new Error(`${this.name} has not been started`);
    return this.#child.pid;
  }

  get running(): boolean {
    return this.#child?.pid !== undefined && this.#child.exitCode === null && this.#child.signalCode === null;
  }

  /** The exit code or the fatal signal of the latest process; null while it runs. */
  get exitStatus(): number | NodeJS.Signals | null {
    return this.#child?.exitCode ?? this.#child?.signalCode ?? null;
  }

  /** Settles when the latest process has ended. */
  get exited(): Promise<void> {
    return this.#exited;
  }

  /** Starts the program, again if it has ended, with the same arguments and ports. */
  async start(): Promise<this> {
    if (!this.running) await this.#spawn();
    const { isReady } = this.#spec;
    if (!isReady) return this;
    try {
      await waitFor(`${this.name} to be ready`, () => !this.running || isReady(), {
        timeoutMs: START_TIMEOUT_MS,
      });
      if (!this.running) throw new Error(`${this.name} ended while starting (${this.exitStatus})`);
      return this;
    } catch (cause) {
      await this.kill();
      throw new Error(`${(cause as Error).message}. Its log ends:\n${this.logs(15)}`, { cause });
    }
  }

  /** SIGTERM, then SIGKILL if it lingers. */
  async stop(): Promise<void> {
    if (!this.running) return;
    process.kill(this.pid, "SIGTERM");
    this.thaw();
    const timer = setTimeout(() => this.#signal("SIGKILL"), STOP_TIMEOUT_MS);
    await this.#exited;
    clearTimeout(timer);
  }

  /** SIGKILL. */
  async kill(): Promise<void> {
    this.#signal("SIGKILL");
    await this.#exited;
  }

  /** A crash and a new start. */
  async restart(): Promise<this> {
    await this.kill();
    return this.start();
  }

  /** SIGSTOP: its connections stay open, and nothing answers. */
  freeze(): void {
    this.#signal("SIGSTOP");
  }

  thaw(): void {
    this.#signal("SIGCONT");
  }

  /** All that it has printed, or the last lines of that. */
  logs(lastLines?: number): string {
    const text = readFileSync(this.logFile, "utf8");
    return lastLines === undefined ? text : text.trimEnd().split("\n").slice(-lastLines).join("\n");
  }

  #signal(signal: NodeJS.Signals): void {
    if (this.running) signalGroup(this.pid, signal);
  }

  async #spawn(): Promise<void> {
    const { command, args, env, logFile } = this.#spec;
    const log = openSync(logFile, "a");
    const child = spawn(command, args, {
      detached: true,
      env: { ...process.env, ...env },
      stdio: ["ignore", log, log],
    });
    closeSync(log);
    const { pid } = child;
    if (pid === undefined) {
      const [cause] = await once(child, "error");
      throw new Error(`Cannot start ${this.name}: ${(cause as Error).message}`, { cause });
    }
    const forget = killOnExit(pid);
    this.#child = child;
    this.#exited = once(child, "exit").then(() => {
      signalGroup(pid, "SIGKILL");
      forget();
    });
  }
}
