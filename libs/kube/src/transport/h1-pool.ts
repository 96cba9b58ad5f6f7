import { Agent, request as httpRequest } from "node:http";
import type { Socket } from "node:net";
import type { HttpRequest, HttpResponse } from "./exchange.ts";

/** HTTP/1.1, for servers and proxies that offer nothing else. Each open request has a socket. */
export class H1Pool {
  readonly #agent = new Agent({ keepAlive: true, maxFreeSockets: 8, timeout: 30_000 });

  constructor(
    private readonly host: string,
    dial: () => Promise<Socket>,
  ) {
    // The sockets come with TLS and any proxy tunnel already set up.
    Object.assign(this.#agent, {
      createConnection(_options: unknown, done: (error: unknown, socket?: Socket) => void): void {
        dial().then((socket) => done(null, socket), done);
      },
    });
  }

  send({ method, path, headers, body, signal, beforeSend }: HttpRequest): Promise<HttpResponse> {
    return new Promise((resolve, reject) => {
      const length = body === undefined ? {} : { "content-length": Buffer.byteLength(body) };
      const allHeaders = { host: this.host, ...headers, ...length };
      const request = httpRequest({ agent: this.#agent, method, path, signal, headers: allHeaders });
      request.on("error", reject);
      request.once("socket", () => {
        try {
          beforeSend?.();
          request.end(body);
        } catch (error) {
          reject(error);
          request.destroy();
        }
      });
      request.once("response", (response) =>
        resolve({
          status: response.statusCode ?? 0,
          headers: response.headers,
          body: response,
          isComplete: () => response.complete,
        }),
      );
    });
  }

  close(): void {
    this.#agent.destroy();
  }
}
