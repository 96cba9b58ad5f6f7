import { rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { freePort, LOOPBACK } from "../process/ports.ts";
import { scratchFolder } from "../process/scratch.ts";
import { findProgram } from "../programs/find.ts";
import { Server } from "./server.ts";

export interface NatsOptions {
  /** More lines for the server's configuration file: authorization, TLS, clustering, limits. */
  readonly config?: string;
}

export class NatsServer extends Server {
  /** A crash that also loses everything JetStream has stored. */
  async restartEmpty(): Promise<void> {
    await this.kill();
    await rm(join(this.folder, "jetstream"), { recursive: true, force: true });
    await this.start();
  }
}

/** Starts nats-server with JetStream. Its store survives `restart`. */
export async function startNats({ config = "" }: NatsOptions = {}): Promise<NatsServer> {
  const folder = scratchFolder("nats");
  const port = await freePort();
  const file = join(folder, "nats.conf");
  await writeFile(
    file,
    `listen: "${LOOPBACK}:${port}"\njetstream { store_dir: ${JSON.stringify(folder)} }\n${config}\n`,
  );
  const command = await findProgram("nats-server");
  return new NatsServer({ name: "nats", scheme: "nats", port, folder, command, args: ["-c", file] }).start();
}
