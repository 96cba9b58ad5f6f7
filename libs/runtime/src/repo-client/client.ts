import {
  type DirectoriesReply,
  type DirectoriesRequest,
  type FilesReply,
  type FilesRequest,
  type LimitedRenderRequest,
  type MeasuredRender,
  REPO_CHUNK_BYTES,
  type RenderReply,
  type RenderRequest,
  type RepoMethod,
  type RepoMethods,
  type RevisionReply,
  type RevisionRequest,
  repoReplicaSubject,
  type Signing,
  type Verified,
} from "@flotilla/proto";
import { sleep, withDeadline } from "../async/signals.ts";
import type { RequestOptions } from "../bus/bus.ts";
import { callProcedure } from "../bus/procedure.ts";
import { describeError, hasCode, TimeoutError } from "../errors.ts";
import { backoffMs } from "../time/backoff.ts";
import type { Clock } from "../time/clock.ts";
import { Addressing, type CallingBus, STEP_TIMEOUT_MS } from "./addressing.ts";
import { RepoError } from "./error.ts";
import { type RepoStep, type RepoStepAnswer, repoStepProcedure } from "./step.ts";

/**
 * Calls the repo-servers. Requests and replies may be of any size, and a call whose replica dies goes
 * to another. Each method rejects with a `RepoError`, or with the signal's reason: never with a part.
 * Aborting the signal also cancels the call on the replica, which stops a render that nobody else waits for.
 */
export interface RepoClient {
  render(request: RenderRequest, signal: AbortSignal): Promise<RenderReply>;
  /** The same call, which tells only the size and digest of manifests that are over the request's limit. */
  renderWithin(request: LimitedRenderRequest, signal: AbortSignal): Promise<RenderReply | MeasuredRender>;
  resolveRevision(request: RevisionRequest, signal: AbortSignal): Promise<RevisionReply>;
  listDirectories(request: DirectoriesRequest, signal: AbortSignal): Promise<DirectoriesReply>;
  readFiles(request: FilesRequest, signal: AbortSignal): Promise<FilesReply>;
}

export type RepoClientOptions = {
  readonly bus: CallingBus;
  readonly clock: Clock;
  /** For a whole call. The repo-server's own limits on fetching and rendering are shorter. */
  readonly timeoutMs?: number;
  /** How long a call may spend, in all, on replicas that are absent or silent. */
  readonly unavailableMs?: number;
};

type CallContext = RepoClientOptions & { readonly addressing: Addressing };

const RETRY = { initialMs: 20, maxMs: 250 };

export function createRepoClient(given: RepoClientOptions): RepoClient {
  const options = { ...given, addressing: new Addressing(given.bus, given.clock) };
  const render: RepoClient["render"] = async (request, signal) => {
    const reply = await call(options, "render", request, signal);
    for (const [index, source] of request.sources.entries()) confirmed(source, reply.sources[index] ?? {});
    return reply;
  };
  return {
    render,
    renderWithin: render,
    resolveRevision: (request, signal) => call(options, "resolveRevision", request, signal),
    listDirectories: async (request, signal) =>
      confirmed(request, await call(options, "listDirectories", request, signal)),
    readFiles: async (request, signal) =>
      confirmed(request, await call(options, "readFiles", request, signal)),
  };
}

type PreviewMethod = Extract<RepoMethod, `preview${string}`>;

/** Makes a preview's calls, which fail and are cancelled as those of a `RepoClient` are. */
export type PreviewClient = <Method extends PreviewMethod>(
  method: Method,
  request: RepoMethods[Method]["request"],
  signal: AbortSignal,
) => Promise<RepoMethods[Method]["reply"]>;

export function createPreviewClient(given: RepoClientOptions): PreviewClient {
  const options = { ...given, addressing: new Addressing(given.bus, given.clock) };
  return (method, request, signal) =>
    call(options, method, request, signal).catch((error: unknown) => {
      if (error instanceof RepoError && error.message === "malformed request: it names no known method")
        throw new RepoError("unavailable", "the repo-server that answered is too old for previews");
      throw error;
    });
}

/** An older repo-server drops `signing` from a request, and answers as if no signature were needed. */
function confirmed<Reply extends Verified>({ signing }: { readonly signing?: Signing }, reply: Reply): Reply {
  if (!signing || reply.verified === signing.mode) return reply;
  throw new RepoError("unavailable", "the repo-server that answered is too old to check sourceIntegrity");
}

async function call<Method extends RepoMethod>(
  options: CallContext,
  method: Method,
  request: RepoMethods[Method]["request"],
  signal: AbortSignal,
): Promise<RepoMethods[Method]["reply"]> {
  const { clock, timeoutMs = 600_000 } = options;
  // JSON has no infinity.
  const maxRefAgeMs = Math.min(Math.max(request.maxRefAgeMs, 0), Number.MAX_SAFE_INTEGER);
  const body = Buffer.from(JSON.stringify({ ...request, maxRefAgeMs }));
  try {
    const reply = await withDeadline({ clock, timeoutMs, what: "a repo-server", signal }, (scoped) =>
      new Call(options, method, body, scoped).run(),
    );
    return JSON.parse(reply.toString());
  } catch (error) {
    throw error instanceof TimeoutError && !signal.aborted ? new RepoError("timeout", error.message) : error;
  }
}

type Answer = Extract<RepoStepAnswer, { replica: string }> & { readonly body: Buffer };

class Call {
  #lostMs = 0;

  constructor(
    private readonly options: CallContext,
    private readonly method: RepoMethod,
    private readonly body: Buffer,
    private readonly signal: AbortSignal,
  ) {}

  async run(): Promise<Buffer> {
    const { clock, unavailableMs = 20_000 } = this.options;
    for (let attempt = 0; ; attempt++) {
      try {
        return await this.#attempt();
      } catch (cause) {
        this.signal.throwIfAborted();
        if (cause instanceof RepoError) throw cause;
        if (hasCode(cause, "forbidden")) throw new RepoError("unavailable", describeError(cause));
        const delayMs = backoffMs(RETRY, attempt);
        this.#lostMs += delayMs;
        if (this.#lostMs > unavailableMs)
          throw new RepoError("unavailable", "no repo-server answers", { cause });
        await sleep(clock, delayMs, this.signal);
      }
    }
  }

  async #attempt(): Promise<Buffer> {
    const { body, method } = this;
    const slice = (offset: number): Buffer => body.subarray(offset, offset + REPO_CHUNK_BYTES);
    const start = await this.#counted(this.options.addressing.start(this.signal));
    // The first answer names the replica and the call. Without it nothing can be cancelled, so it is
    // awaited even after an abort. The caller does not wait for that: `withDeadline` has already rejected.
    let answer = await this.#step(
      start.subject,
      { op: "start", method, totalBytes: body.length, body: slice(0) },
      start,
    );
    const { call } = answer;
    const subject = repoReplicaSubject(answer.replica);
    const step = (request: RepoStep): Promise<Answer> =>
      this.#step(subject, request, { signal: this.signal });
    try {
      for (let sent = REPO_CHUNK_BYTES; sent < body.length; sent += REPO_CHUNK_BYTES)
        answer = await step({ op: "upload", call, body: slice(sent) });
      while (answer.state === "pending") answer = await step({ op: "poll", call, offset: 0 });

      const chunks = [answer.body];
      for (let offset = answer.body.length; offset < answer.totalBytes; ) {
        const next = await step({ op: "poll", call, offset });
        if (next.body.length === 0) throw new Error("a repo-server cut its reply short");
        chunks.push(next.body);
        offset += next.body.length;
      }
      return chunks.length === 1 ? answer.body : Buffer.concat(chunks);
    } catch (error) {
      // After any other failure the work is left running, so that the next attempt can join it.
      // If the cancellation is lost, the replica drops the call once it has been silent for long enough.
      if (this.signal.aborted)
        await this.#step(subject, { op: "poll", call, offset: 0, cancel: true }).catch(() => undefined);
      throw error;
    }
  }

  async #step(
    subject: string,
    request: RepoStep,
    { timeoutMs = STEP_TIMEOUT_MS, signal }: Partial<RequestOptions> = {},
  ): Promise<Answer> {
    const { bus } = this.options;
    const answer = await this.#counted(
      callProcedure(bus, subject, repoStepProcedure, request, { timeoutMs, signal }),
    );
    if (answer.state === "gone") throw new Error("a repo-server went away");
    return { ...answer, body: answer.body ?? Buffer.alloc(0) };
  }

  /** Counts the time that a request took as lost, if it fails. */
  #counted<Value>(request: Promise<Value>): Promise<Value> {
    const { clock, addressing } = this.options;
    const startedMs = clock.nowMs();
    return request.catch((error: unknown) => {
      this.#lostMs += clock.nowMs() - startedMs;
      // The repo-server's own errors have such codes too, and it did answer.
      if (!(error instanceof RepoError) && !this.signal.aborted) addressing.noteFailure(error);
      throw error;
    });
  }
}
