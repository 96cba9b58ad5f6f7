import { randomInt } from "node:crypto";
import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Server } from "node:net";

export const LOOPBACK = "127.0.0.1";

// Below the kernel's ephemeral range, so that no outgoing connection takes a port between the
// choice and the server's start, or while the server restarts.
const FIRST_PORT = 10_300;
const LAST_PORT = 32_000;

const handedOut = new Set<number>();

/** Listens on loopback, on any free port unless one is given, and returns the port. */
export async function listenOnLoopback(server: Server, port = 0): Promise<number> {
  await once(server.listen(port, LOOPBACK), "listening");
  return (server.address() as AddressInfo).port;
}

/** A loopback port that is free now and that this process has not been given before. */
export async function freePort(): Promise<number> {
  let cause: unknown;
  for (let attempt = 0; attempt < 200; attempt++) {
    const port = randomInt(FIRST_PORT, LAST_PORT);
    if (handedOut.has(port)) continue;
    handedOut.add(port);
    const server = createServer();
    try {
      await listenOnLoopback(server, port);
      await once(server.close(), "close");
      return port;
    } catch (error) {
      cause = error;
    }
  }
  throw new Error(`No port between ${FIRST_PORT} and ${LAST_PORT} is free on ${LOOPBACK}`, { cause });
}

/** Whether something accepts connections on the loopback port. */
export async function isListening(port: number): Promise<boolean> {
  const socket = connect(port, LOOPBACK);
  try {
    await once(socket, "connect", { signal: AbortSignal.timeout(2_000) });
    return true;
  } catch {
    return false;
  } finally {
    socket.destroy();
  }
}
