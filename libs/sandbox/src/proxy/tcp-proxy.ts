import { connect, createServer, type Socket } from "node:net";
import { LOOPBACK, listenOnLoopback } from "../process/ports.ts";

/** A second loopback address for a server, through which the network can be made to fail. */
export interface TcpProxy {
  readonly port: number;
  /** The target's URL with this proxy's port. */
  readonly url: string;
  /** Serves a connection that was accepted elsewhere. */
  accept(client: Socket): void;
  /** Connections stay open and new ones are accepted, but no byte passes until `heal`. */
  partition(): void;
  /** Resets open connections, and new ones until `heal`. */
  refuse(): void;
  /** Resets open connections once. */
  cut(): void;
  heal(): void;
  close(): void;
}

/** Forwards to the port of `targetUrl` on loopback. */
export async function startTcpProxy(targetUrl: string): Promise<TcpProxy> {
  const target = new URL(targetUrl);
  /** Each open socket, and the one that its bytes go to. */
  const peers = new Map<Socket, Socket>();
  let state: "open" | "partitioned" | "refusing" = "open";

  function link(from: Socket, to: Socket): void {
    peers.set(from, to);
    from.on("error", () => to.destroy()).on("close", () => peers.delete(from));
    if (state === "open") from.pipe(to);
  }

  function cut(): void {
    for (const socket of peers.keys()) socket.destroy();
  }

  function accept(client: Socket): void {
    if (state === "refusing") {
      client.resetAndDestroy();
      return;
    }
    const upstream = connect({ host: LOOPBACK, port: Number(target.port), noDelay: true });
    link(client, upstream);
    link(upstream, client);
  }

  const server = createServer({ noDelay: true }, accept);
  const port = await listenOnLoopback(server);

  return {
    port,
    url: `${target.protocol}//${LOOPBACK}:${port}`,
    accept,
    cut,
    partition() {
      state = "partitioned";
      for (const socket of peers.keys()) socket.unpipe();
    },
    refuse() {
      state = "refusing";
      cut();
    },
    heal() {
      if (state === "partitioned") {
        for (const [from, to] of peers) {
          if (to.destroyed) from.destroy();
          else from.pipe(to);
        }
      }
      state = "open";
    },
    close() {
      server.close();
      cut();
    },
  };
}
