import { createServer, type RequestListener, type Server } from "node:http";
import type { AddressInfo } from "node:net";
import type { ApiError } from "@flotilla/proto";
import { describeError, type ListenAddress, listenOn, type Probes } from "@flotilla/runtime";
import { isLoopback } from "./access/loopback.ts";

const SECURITY_HEADERS = new Map([
  [
    "content-security-policy",
    "default-src 'none'; script-src 'self'; style-src 'self'; font-src 'self'; img-src 'self' data:; " +
      "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
  ],
  ["cache-control", "no-store"],
  ["cross-origin-resource-policy", "same-origin"],
  ["referrer-policy", "no-referrer"],
  ["x-content-type-options", "nosniff"],
]);

/**
 * Listens until the process ends. Probes are answered here; the rest of the server is loaded by the first
 * request that needs it, so a coordinator that nobody looks at does not pay for it in memory.
 * `load` is told whether the address that was really bound is loopback.
 */
export function listen(
  address: ListenAddress,
  probes: Probes,
  load: (onLoopback: boolean) => Promise<RequestListener>,
): Promise<Server> {
  let handler: Promise<RequestListener> | undefined;
  const limits = { headersTimeout: 10_000, requestTimeout: 30_000, keepAliveTimeout: 75_000 };
  const server = createServer(limits, async (request, response) => {
    response.setHeaders(SECURITY_HEADERS);
    const answer = await probes.answer(request.method, request.url);
    if (answer)
      return void response.writeHead(answer.status, { "content-type": answer.contentType }).end(answer.body);
    try {
      handler ??= load(isLoopback((server.address() as AddressInfo).address));
      (await handler)(request, response);
    } catch (error) {
      handler = undefined;
      const body: ApiError = { error: { code: "unavailable", message: describeError(error) } };
      response.writeHead(503, { "content-type": "application/json" }).end(JSON.stringify(body));
    }
  });
  return listenOn(server, address);
}
