import { spawn } from "node:child_process";
import { rm } from "node:fs/promises";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import { join } from "node:path";
import type { Readable } from "node:stream";
import { LOOPBACK, listenOnLoopback } from "../process/ports.ts";
import { scratchFolder } from "../process/scratch.ts";
import { GIT_ENV, GitRepository } from "./repository.ts";

export interface GitCredentials {
  readonly username: string;
  readonly password: string;
}

export interface GitRequestCounts {
  /** Every request, refused ones too. */
  total: number;
  /** Reference advertisements: one for each `ls-remote`, `fetch` or `clone`. */
  advertisements: number;
  /** Replies that carried objects: one for each `fetch` or `clone` that had something to get. */
  packs: number;
}

export interface GitServer {
  readonly url: string;
  readonly port: number;
  /** Live counters. */
  readonly requests: GitRequestCounts;
  /** While set, every request gets this HTTP status, or no answer. */
  fault: number | "hang" | undefined;
  /** How long a repository takes to begin each answer. */
  delayMs: number;
  /** Creates an empty repository. With credentials, it demands HTTP basic authentication. */
  createRepository(name: string, credentials?: GitCredentials): Promise<GitRepository>;
  close(): Promise<void>;
}

const ROUTE = /^\/([\w-][\w./-]*?)(?:\.git)?\/+(info\/refs|git-(?:upload|receive)-pack|HEAD)$/;

/** Serves repositories by smart HTTP, through `git http-backend`. They are read-only until `acceptPushes`. */
export async function startGitServer(): Promise<GitServer> {
  const root = scratchFolder("git");
  /** The Authorization header that each repository demands, or null for an open one. */
  const access = new Map<string, string | null>();

  const http = createServer((request, response) => {
    server.requests.total++;
    if (server.fault === "hang") return;
    const { pathname, search } = new URL(request.url ?? "/", server.url);
    const [, name = "", action] = ROUTE.exec(pathname) ?? [];
    const demanded = access.get(name);
    if (server.fault !== undefined || demanded === undefined) {
      response.writeHead(server.fault ?? 404).end();
    } else if (demanded !== null && request.headers.authorization !== demanded) {
      response.writeHead(401, { "www-authenticate": 'Basic realm="git"' }).end();
    } else {
      if (action === "info/refs") server.requests.advertisements++;
      const env = { GIT_PROJECT_ROOT: root, PATH_INFO: `/${name}/${action}`, QUERY_STRING: search.slice(1) };
      setTimeout(runBackend, server.delayMs, env, request, response, server.requests);
    }
  });
  const port = await listenOnLoopback(http);

  const server: GitServer = {
    url: `http://${LOOPBACK}:${port}`,
    port,
    requests: { total: 0, advertisements: 0, packs: 0 },
    fault: undefined,
    delayMs: 0,
    createRepository(name, credentials) {
      access.set(name, credentials ? basicAuthorization(credentials) : null);
      return new GitRepository(join(root, name), `${server.url}/${name}.git`).init();
    },
    async close() {
      http.close().closeAllConnections();
      await rm(root, { recursive: true, force: true, maxRetries: 3 });
    },
  };
  return server;
}

function basicAuthorization({ username, password }: GitCredentials): string {
  return `Basic ${Buffer.from(`${username}:${password}`).toString("base64")}`;
}

function runBackend(
  env: NodeJS.ProcessEnv,
  request: IncomingMessage,
  response: ServerResponse,
  counts: GitRequestCounts,
): void {
  const backend = spawn("git", ["http-backend"], {
    stdio: ["pipe", "pipe", "ignore"],
    env: {
      ...GIT_ENV,
      ...env,
      PATH: process.env.PATH,
      GIT_HTTP_EXPORT_ALL: "1",
      REQUEST_METHOD: request.method,
      CONTENT_TYPE: request.headers["content-type"],
      HTTP_CONTENT_ENCODING: request.headers["content-encoding"],
      GIT_PROTOCOL: request.headers["git-protocol"]?.toString(),
    },
  });
  backend.on("error", () => response.destroy());
  response.on("close", () => backend.stdout.destroy());
  request.pipe(backend.stdin).on("error", () => request.resume());

  countPack(backend.stdout, counts);
  let head = Buffer.alloc(0);
  backend.stdout.on("data", (chunk: Buffer) => {
    if (response.headersSent) return;
    head = Buffer.concat([head, chunk]);
    const end = head.indexOf("\r\n\r\n");
    if (end < 0) return;
    writeCgiHead(head.toString("latin1", 0, end), response);
    response.write(head.subarray(end + 4));
    backend.stdout.pipe(response);
  });
  backend.on("close", () => {
    if (!response.headersSent) response.writeHead(500).end();
  });
}

function countPack(reply: Readable, counts: GitRequestCounts): void {
  let tail = "";
  const look = (chunk: Buffer): void => {
    const text = tail + chunk.toString("latin1");
    tail = text.slice(-16);
    // The section header of protocol 2, or else the start of the pack's signature on side band 1.
    if (!text.includes("000dpackfile\n") && !text.includes("\x01PAC")) return;
    counts.packs++;
    reply.off("data", look);
  };
  reply.on("data", look);
}

function writeCgiHead(head: string, response: ServerResponse): void {
  const { Status = "200", ...headers }: Record<string, string> = Object.fromEntries(
    head.split("\r\n").map((line) => line.split(": ", 2)),
  );
  response.writeHead(Number.parseInt(Status, 10), headers);
}
