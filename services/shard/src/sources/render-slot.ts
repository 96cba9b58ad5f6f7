import type { Pinned } from "@flotilla/engine";
import type { RenderRequest } from "@flotilla/proto";
import { childScope, describeError, RepoError, type Scope } from "@flotilla/runtime";
import type { Shard } from "../apps/context.ts";
import { type Rendered, toRendered } from "./rendered.ts";

export interface RenderJob {
  /** Equal for two jobs exactly when one's answer will do for the other. */
  readonly inputs: string;
  readonly target: Pinned;
  /** Renders of one lane wait for each other. */
  readonly lane: string;
  readonly request: () => Omit<RenderRequest, "maxRefAgeMs" | "noCache">;
  /** A likely cause, to add to the message if a repository cannot be read. */
  readonly hint?: () => string | undefined;
}

export interface RenderFailure {
  readonly message: string;
  /** An outage, as opposed to something wrong with the source. */
  readonly transient: boolean;
  /** No repo-server answered, so nothing is known about the source. */
  readonly unanswered: boolean;
  readonly sinceMs: number;
  readonly count: number;
}

/** How new an answer must be. Times are on the monotonic clock. */
interface Freshness {
  /** Revisions were looked up after this. */
  readonly lookupMs: number;
  /** Caches were bypassed after this. */
  readonly hardMs: number;
}

interface Attempt extends Freshness {
  readonly inputs: string;
}

const NEVER = Number.NEGATIVE_INFINITY;
const TRANSIENT = ["unavailable", "repository", "timeout", "internal"];

/**
 * One app's manifests, and the render that will replace them. Renders run outside the queue, so a slow
 * repository holds no worker. A failure keeps the last manifests, for the caller to use or not.
 */
export class RenderSlot {
  rendered: Rendered | undefined;
  failure: RenderFailure | undefined;
  /** When the last render ended, well or badly. */
  endedMs = NEVER;
  /** `rendered` holds every commit pushed before this. */
  currentAtMs = NEVER;

  #wanted: Freshness = { lookupMs: NEVER, hardMs: NEVER };
  #answered: Attempt | undefined;
  #running: { readonly attempt: Attempt; readonly scope: Scope } | undefined;
  /** Set while a job waits for the running render, and so needs no wake. */
  #waiter: (() => void) | undefined;

  constructor(
    private readonly shard: Pick<Shard, "clock" | "repo" | "renders" | "log">,
    private readonly app: { readonly key: string; readonly signal: AbortSignal; wake(): void },
  ) {}

  /** Whether the last answer is as new as everything that was demanded. */
  get settled(): boolean {
    return this.#answered !== undefined && this.#satisfies(this.#answered);
  }

  get isRendering(): boolean {
    return this.#running !== undefined;
  }

  /** From now on, only an answer that holds every commit pushed before `sinceMs` will do. */
  demand(sinceMs: number, hard = false): void {
    const { lookupMs, hardMs } = this.#wanted;
    this.#wanted = {
      lookupMs: Math.max(lookupMs, sinceMs),
      hardMs: hard ? Math.max(hardMs, sinceMs) : hardMs,
    };
  }

  /** Starts a render unless the last one or the running one will do. Returns whether it started one. */
  ensure(job: RenderJob): boolean {
    const current = this.#running?.attempt ?? this.#answered;
    if (current?.inputs !== job.inputs) {
      this.clear();
      if (current) this.demand(this.shard.clock.nowMs());
    } else if (this.#running || this.settled) {
      // A running render is never restarted for being too old, or a slow one might never end.
      return false;
    }
    void this.#run(job);
    return true;
  }

  /** Waits for the running render, but no longer than `limitMs`. */
  wait(limitMs: number): Promise<void> {
    return new Promise((resolve) => {
      const end = (): void => {
        cancel();
        this.#waiter = undefined;
        resolve();
      };
      const cancel = this.shard.clock.setTimer(limitMs, end);
      this.#waiter = end;
    });
  }

  clear(): void {
    this.#running?.scope.abort();
    this.#running = this.#answered = this.rendered = this.failure = undefined;
  }

  #satisfies(attempt: Freshness): boolean {
    return attempt.lookupMs >= this.#wanted.lookupMs && attempt.hardMs >= this.#wanted.hardMs;
  }

  async #run({ inputs, target, lane, request, hint }: RenderJob): Promise<void> {
    const { clock, repo, renders } = this.shard;
    const attempt = { ...this.#wanted, inputs };
    const scope = childScope(this.app.signal);
    this.#running = { attempt, scope };
    try {
      const noCache = attempt.hardMs > (this.#answered?.hardMs ?? NEVER);
      const reply = await renders.run(lane, scope.signal, () =>
        repo.render({ ...request(), maxRefAgeMs: clock.nowMs() - attempt.lookupMs, noCache }, scope.signal),
      );
      if (scope.signal.aborted) return;
      this.rendered = toRendered(target, reply, this.rendered);
      this.currentAtMs = attempt.lookupMs;
      this.failure = undefined;
    } catch (error) {
      if (scope.signal.aborted) return;
      if (!this.failure) this.shard.log.warn({ app: this.app.key, err: error }, "cannot render the app");
      this.failure = this.#describe(error, hint?.());
    } finally {
      scope.release();
    }
    this.#running = undefined;
    this.#answered = attempt;
    this.endedMs = clock.nowMs();
    const waiter = this.#waiter;
    waiter?.();
    if (!waiter || !this.settled) this.app.wake();
  }

  #describe(error: unknown, hint: string | undefined): RenderFailure {
    const code = error instanceof RepoError ? error.code : "invalid";
    return {
      message: describeError(error) + (hint && code === "repository" ? ` (${hint})` : ""),
      transient: TRANSIENT.includes(code),
      unanswered: code === "unavailable",
      sinceMs: this.failure?.sinceMs ?? this.shard.clock.nowMs(),
      count: (this.failure?.count ?? 0) + 1,
    };
  }
}
