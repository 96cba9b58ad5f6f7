import { createServer, type Server } from "node:http";
import type { Registry } from "prom-client";
import { describeError, FlotillaError } from "../errors.ts";
import type { ListenAddress } from "../flags/kinds.ts";

/** Says what is wrong, or nothing when all is well. */
export type Check = () => string | undefined;
export type PlainResponse = { readonly status: number; readonly contentType: string; readonly body: string };
export type PlainRoute = () => PlainResponse | Promise<PlainResponse>;

export function textResponse(status: number, line: string): PlainResponse {
  return { status, contentType: "text/plain; charset=utf-8", body: `${line}\n` };
}

/** `/healthz`, `/readyz` and `/metrics`, which every service answers without authentication. */
export class Probes {
  /** A failing liveness check asks Kubernetes for a restart. */
  readonly liveness: Check[] = [];
  readonly readiness: Check[] = [];
  /** Keyed by method and path, such as `GET /healthz`. A service may add its own. */
  readonly routes: Map<string, PlainRoute>;

  constructor(metrics: Registry) {
    this.routes = new Map<string, PlainRoute>([
      ["GET /healthz", () => verdict(this.liveness)],
      ["GET /readyz", () => verdict(this.readiness)],
      [
        "GET /metrics",
        async () => ({ status: 200, contentType: metrics.contentType, body: await metrics.metrics() }),
      ],
    ]);
  }

  /** Undefined where the request is for no route of these. */
  async answer(method: string | undefined, url: string | undefined): Promise<PlainResponse | undefined> {
    try {
      return await this.routes.get(`${method === "HEAD" ? "GET" : method} ${url?.split("?")[0]}`)?.();
    } catch (error) {
      return textResponse(500, describeError(error));
    }
  }
}

function verdict(checks: readonly Check[]): PlainResponse {
  const problems = checks.flatMap((check) => check() ?? []);
  return problems.length > 0 ? textResponse(503, problems.join("\n")) : textResponse(200, "ok");
}

/** Serves `probes` until the process ends, so that they still answer while a service drains. */
export function serveProbes(probes: Probes, address: ListenAddress): Promise<Server> {
  const server = createServer(
    { requestTimeout: 10_000, headersTimeout: 10_000 },
    async (request, response) => {
      const answer = (await probes.answer(request.method, request.url)) ?? textResponse(404, "not found");
      response.writeHead(answer.status, { "content-type": answer.contentType }).end(answer.body);
    },
  );
  return listenOn(server, address);
}

export function listenOn(server: Server, { host, port }: ListenAddress): Promise<Server> {
  return new Promise((resolve, reject) => {
    server.once("error", (cause) =>
      reject(new FlotillaError("listen", `cannot listen on ${host}:${port}`, { cause })),
    );
    server.listen(port, host, () => resolve(server));
  });
}
