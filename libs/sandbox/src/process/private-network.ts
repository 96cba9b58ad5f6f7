import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { createServer, type Server, type Socket } from "node:net";
import { listenOnLoopback } from "./ports.ts";
import { run } from "./run.ts";

/** Brings loopback up in a new network namespace, which needs no root, and runs the arguments there. */
const UNSHARE_ARGS = [
  "--map-root-user",
  "--net",
  "sh",
  "-c",
  'PATH="$PATH:/usr/sbin:/sbin" ip link set lo up && exec "$@"',
  "sh",
];

/** Runs inside. It opens sockets on request and hands them out, and ends when its parent does. */
const DOORKEEPER = `
const net = require("node:net");
process.on("message", ({ id, listen, port }) => {
  const handle = listen ? net.createServer().listen(port, "127.0.0.1") : net.connect(port, "127.0.0.1");
  handle.on("error", (error) => process.send({ id, error: error.message }));
  handle.on(listen ? "listening" : "connect", () => process.send({ id }, handle, () => listen && handle.close()));
}).on("disconnect", () => process.exit());
`;

/**
 * A network with nothing but a loopback of its own, for a program that insists on listening on every
 * address. Ports are joined to the real loopback one by one, and their traffic passes through this process.
 */
export class PrivateNetwork {
  readonly #doorkeeper: ChildProcess;
  readonly #servers: Server[] = [];
  readonly #replies = new Map<number, (handle: unknown, error?: string) => void>();
  #nextId = 0;

  /** Undefined where the system does not allow one. */
  static async create(): Promise<PrivateNetwork | undefined> {
    const probe = await run("unshare", [...UNSHARE_ARGS, "nsenter", "--version"]).catch(() => undefined);
    return probe?.code === 0 ? new PrivateNetwork() : undefined;
  }

  private constructor() {
    this.#doorkeeper = spawn("unshare", [...UNSHARE_ARGS, process.execPath, "-e", DOORKEEPER], {
      stdio: ["ignore", "ignore", "inherit", "ipc"],
    });
    this.#doorkeeper.on("message", ({ id, error }: { id: number; error?: string }, handle) => {
      this.#replies.get(id)?.(handle, error);
      this.#replies.delete(id);
    });
  }

  /** The command line that runs a program inside. Open a port first: that shows that the network exists. */
  enter(command: string, args: readonly string[]): { command: string; args: string[] } {
    const target = ["--target", `${this.#doorkeeper.pid}`, "--user", "--net", "--preserve-credentials"];
    return { command: "nsenter", args: [...target, command, ...args] };
  }

  /** Hands `accept` each connection that a program inside makes to this port. */
  async listenInside(port: number, accept: (socket: Socket) => void): Promise<void> {
    const server = await this.#ask<Server>({ listen: true, port });
    this.#servers.push(server.on("connection", (socket) => accept(socket.setNoDelay())));
  }

  /** Makes a port inside answer on the real loopback too. */
  async expose(port: number): Promise<void> {
    const server = createServer((outer) => {
      outer.on("error", () => {});
      this.#ask<Socket>({ listen: false, port }).then(
        (inner) => outer.pipe(inner.on("error", () => outer.destroy())).pipe(outer),
        () => outer.destroy(),
      );
    });
    this.#servers.push(server);
    await listenOnLoopback(server, port);
  }

  async close(): Promise<void> {
    for (const server of this.#servers) server.close();
    if (this.#doorkeeper.kill("SIGKILL")) await once(this.#doorkeeper, "exit");
  }

  #ask<Handle>(request: { listen: boolean; port: number }): Promise<Handle> {
    const id = this.#nextId++;
    return new Promise((resolve, reject) => {
      const timer = setTimeout(
        () => reject(new Error("The private network does not answer")),
        60_000,
      ).unref();
      this.#replies.set(id, (handle, error) => {
        clearTimeout(timer);
        if (error) reject(new Error(error));
        else resolve(handle as Handle);
      });
      this.#doorkeeper.send({ id, ...request }, (error) => error && reject(error));
    });
  }
}
