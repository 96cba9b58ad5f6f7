import { randomUUID } from "node:crypto";
import {
  formatBytes,
  REPO_CHUNK_BYTES,
  REPO_HOLD_MS,
  REPO_QUEUE_GROUP,
  REPO_ROLL_CALL_SUBJECT,
  REPO_SUBJECT,
  repoReplicaSubject,
} from "@flotilla/proto";
import {
  type Bus,
  type Clock,
  childScope,
  describeError,
  endOfTurn,
  every,
  FlotillaError,
  type Logger,
  onAbort,
  RepoError,
  type RepoStep,
  type RepoStepAnswer,
  repoStepProcedure,
  type Scope,
  serveProcedure,
} from "@flotilla/runtime";
import type { Dispatch, Outcome } from "./dispatch.ts";
import type { HeldReplies, HeldReply } from "./held-replies.ts";

type Call = {
  readonly id: number;
  readonly method: unknown;
  readonly arrivedMs: number;
  touchedMs: number;
  /** The request so far, and how much of it is still due. */
  readonly chunks: Buffer[];
  dueBytes: number;
  /** Set when the work starts. Aborting it tells the work that this caller no longer waits. */
  scope?: Scope;
  outcome?: HeldReply | RepoError;
  /** Ends the wait of the step that is being held for the outcome. */
  wake?: () => void;
};

export type CallServerOptions = {
  readonly bus: Pick<Bus, "subscribe">;
  readonly clock: Clock;
  readonly log: Logger;
  readonly signal: AbortSignal;
  readonly dispatch: Dispatch;
  readonly replies: HeldReplies;
};

const MAX_REQUEST_BYTES = 16 * 1024 * 1024;
const MAX_CALLS = 10_000;
/** A caller that has been silent for this long has died, or is of a release that sends no cancellations. */
const ABANDONED_MS = 30_000;
const SWEEP_INTERVAL_MS = 5_000;
/** The first to answer a roll call gets the work. A random delay shares that out among the replicas. */
const ROLL_CALL_SPREAD_MS = 20;
/** Results up to this size go out together. Larger ones would pile up in memory, and a sign of life must not wait. */
const GATHERED_REPLY_BYTES = 16 << 10;
const GONE: RepoStepAnswer = { state: "gone" };

/** The replica's side of the protocol in `@flotilla/proto`'s repo frames. */
export class CallServer {
  readonly #replica = randomUUID();
  readonly #calls = new Map<number, Call>();
  /** Includes the work of cancelled calls, until it has stopped. */
  readonly #working = new Set<Promise<void>>();
  #lastId = 0;

  constructor(private readonly options: CallServerOptions) {
    const { bus, clock, signal } = options;
    const step = (request: RepoStep): Promise<RepoStepAnswer> => this.#step(request);
    const leaveGroup = serveProcedure(bus, REPO_SUBJECT, repoStepProcedure, step, {
      queue: REPO_QUEUE_GROUP,
    });
    const leaveRoll = bus.subscribe(REPO_ROLL_CALL_SUBJECT, ({ respond }) => {
      clock.setTimer(Math.random() * ROLL_CALL_SPREAD_MS, () => respond(Buffer.from(this.#replica)));
    });
    serveProcedure(bus, repoReplicaSubject(this.#replica), repoStepProcedure, step);
    every(clock, SWEEP_INTERVAL_MS, signal, () => {
      for (const call of this.#calls.values())
        if (clock.nowMs() - call.touchedMs > ABANDONED_MS) this.#cancel(call);
    });
    onAbort(signal, () => {
      leaveGroup();
      leaveRoll();
      for (const call of this.#calls.values()) call.wake?.();
    });
  }

  /** Resolves when the work of the calls in hand has ended. */
  async settled(): Promise<void> {
    await Promise.all(this.#working);
  }

  async #step(step: RepoStep): Promise<RepoStepAnswer> {
    const { clock, signal } = this.options;
    const call = step.op === "start" ? this.#open(step.method, step.totalBytes) : this.#calls.get(step.call);
    if (!call) return GONE;
    call.touchedMs = clock.nowMs();
    if (step.op === "poll" && step.cancel === true) this.#cancel(call);
    else if (!signal.aborted) {
      if (!call.scope) this.#receive(call, step.body ?? Buffer.alloc(0));
      if (call.scope && !call.outcome) await this.#hold(call);
    }
    const answer = this.#answer(call, step.op === "poll" ? step.offset : 0);
    if (answer.state === "done" && answer.totalBytes <= GATHERED_REPLY_BYTES) await endOfTurn();
    return answer;
  }

  /** Undefined while this replica is full. The caller then tries another. */
  #open(method: unknown, totalBytes: number): Call | undefined {
    if (totalBytes > MAX_REQUEST_BYTES) {
      const reason = `the request is over ${formatBytes(MAX_REQUEST_BYTES)}`;
      this.options.log.warn({ subject: REPO_SUBJECT }, reason);
      throw new RepoError("limit", reason);
    }
    if (this.#calls.size >= MAX_CALLS) return undefined;
    const nowMs = this.options.clock.nowMs();
    const id = ++this.#lastId;
    const call = { id, method, arrivedMs: nowMs, touchedMs: nowMs, chunks: [], dueBytes: totalBytes };
    this.#calls.set(id, call);
    return call;
  }

  /** Takes a slice of the request, and starts the work after the last. */
  #receive(call: Call, slice: Buffer): void {
    call.chunks.push(slice);
    call.dueBytes -= slice.length;
    if (call.dueBytes > 0) return;
    call.scope = childScope();
    const request = Buffer.concat(call.chunks.splice(0));
    const work = this.options
      .dispatch(call.method, request, call.arrivedMs, call.scope.signal)
      .then((outcome) => {
        this.#working.delete(work);
        if (this.#calls.has(call.id)) call.outcome = this.#keep(outcome);
        call.wake?.();
      });
    this.#working.add(work);
  }

  #keep(outcome: Outcome): HeldReply | RepoError {
    if (outcome.state === "failed") return new RepoError(outcome.code, outcome.message);
    try {
      return this.options.replies.hold(outcome.reply);
    } catch (error) {
      return error instanceof RepoError ? error : new RepoError("internal", describeError(error));
    }
  }

  /** Waits for the outcome, but answers within REPO_HOLD_MS so that the caller knows this replica is alive. */
  #hold(call: Call): Promise<void> {
    call.wake?.();
    return new Promise((resolve) => {
      const wake = (): void => {
        cancelTimer();
        call.wake = undefined;
        resolve();
      };
      const cancelTimer = this.options.clock.setTimer(REPO_HOLD_MS, wake);
      call.wake = wake;
    });
  }

  #close({ id, outcome }: Call): void {
    if (this.#calls.delete(id) && !(outcome instanceof RepoError)) outcome?.release();
  }

  #cancel(call: Call): void {
    this.#close(call);
    call.scope?.abort(new FlotillaError("cancelled", "the caller no longer waits"));
    call.wake?.();
  }

  #answer(call: Call, offset: number): RepoStepAnswer {
    const { id, outcome } = call;
    // A shutdown or a cancellation kills the work. That failure must not be reported as the app's.
    if (this.options.signal.aborted || !this.#calls.has(id)) return GONE;
    const handle = { replica: this.#replica, call: id };
    if (!outcome) return { state: "pending", ...handle };
    if (outcome instanceof RepoError) {
      this.#close(call);
      throw outcome;
    }
    const body = outcome.slice(offset, REPO_CHUNK_BYTES);
    if (offset + REPO_CHUNK_BYTES >= outcome.length) this.#close(call);
    return { state: "done", ...handle, totalBytes: outcome.length, body };
  }
}
