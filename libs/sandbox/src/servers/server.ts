import { rm } from "node:fs/promises";
import { Daemon, type DaemonSpec } from "../process/daemon.ts";
import { isListening, LOOPBACK } from "../process/ports.ts";

export interface ServerSpec extends Omit<DaemonSpec, "logFile"> {
  readonly scheme: string;
  readonly port: number;
  /** Holds its log and data, and is removed by `close`. */
  readonly folder: string;
}

/** A daemon with a loopback address and a folder of its own. Unless told otherwise, it is ready once it listens. */
export class Server extends Daemon {
  readonly port: number;
  readonly address: string;
  readonly url: string;
  readonly folder: string;

  constructor(spec: ServerSpec) {
    super({ isReady: () => isListening(spec.port), logFile: `${spec.folder}/output.log`, ...spec });
    this.port = spec.port;
    this.address = `${LOOPBACK}:${spec.port}`;
    this.url = `${spec.scheme}://${this.address}`;
    this.folder = spec.folder;
  }

  async close(): Promise<void> {
    await this.kill();
    await rm(this.folder, { recursive: true, force: true, maxRetries: 3 });
  }
}
