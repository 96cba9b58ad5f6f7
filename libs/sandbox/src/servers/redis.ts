import { freePort, LOOPBACK } from "../process/ports.ts";
import { scratchFolder } from "../process/scratch.ts";
import { findProgram } from "../programs/find.ts";
import { Server } from "./server.ts";

export interface RedisOptions {
  /** More arguments, such as `["--requirepass", "secret"]`. */
  readonly args?: readonly string[];
}

/** Starts redis-server without persistence, so `restart` empties it. */
export async function startRedis({ args = [] }: RedisOptions = {}): Promise<Server> {
  const folder = scratchFolder("redis");
  const port = await freePort();
  return new Server({
    name: "redis",
    scheme: "redis",
    port,
    folder,
    command: await findProgram("redis-server"),
    args: ["--bind", LOOPBACK, "--port", `${port}`, "--dir", folder, "--save", "", ...args],
  }).start();
}
