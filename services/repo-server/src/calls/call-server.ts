import { randomUUID } from "node:crypto";
import {
  decodeRepoFrame,
  encodeRepoFrame,
  REPO_CHUNK_BYTES,
  REPO_HOLD_MS,
  REPO_QUEUE_GROUP,
  REPO_SUBJECT,
  type RepoErrorCode,
  repoReplicaSubject,
} from "@flotilla/proto";
import { formatBytes } from "@flotilla/render";
import { type Bus, type BusMessage, type Clock, every, type Logger, onAbort } from "@flotilla/runtime";
import type { Dispatch, Outcome } from "./dispatch.ts";

type Call = {
  readonly id: number;
  readonly method: unknown;
  readonly arrivedMs: number;
  touchedMs: number;
  /** The request so far, and how much of it is still due. */
  readonly chunks: Buffer[];
  dueBytes: number;
  work?: Promise<void>;
  outcome?: Outcome;
  /** Answers the message that is waiting for the outcome. */
  wake?: () => void;
};

export type CallServerOptions = {
  readonly bus: Pick<Bus, "subscribe">;
  readonly clock: Clock;
  readonly log: Logger;
  readonly signal: AbortSignal;
  readonly dispatch: Dispatch;
};

const MAX_REQUEST_BYTES = 16 * 1024 * 1024;
const MAX_CALLS = 10_000;
/** A caller that has been silent for this long has gone. */
const ABANDONED_MS = 30_000;
const GONE = encodeRepoFrame({ state: "gone" });

/** The replica's side of the protocol in `@flotilla/proto`'s repo frames. */
export class CallServer {
  readonly #replica = randomUUID();
  readonly #calls = new Map<number, Call>();
  #lastId = 0;

  constructor(private readonly options: CallServerOptions) {
    const { bus, clock, signal } = options;
    const receive = (message: BusMessage): void => this.#receive(message);
    const leaveGroup = bus.subscribe(REPO_SUBJECT, receive, { queue: REPO_QUEUE_GROUP });
    bus.subscribe(repoReplicaSubject(this.#replica), receive);
    every(clock, ABANDONED_MS, signal, () => {
      for (const call of this.#calls.values())
        if (clock.nowMs() - call.touchedMs > ABANDONED_MS) this.#calls.delete(call.id);
    });
    onAbort(signal, () => {
      leaveGroup();
      for (const call of this.#calls.values()) call.wake?.();
    });
  }

  /** Resolves when the work of the calls in hand has ended. */
  async settled(): Promise<void> {
    await Promise.all(Array.from(this.#calls.values(), (call) => call.work));
  }

  #receive(message: BusMessage): void {
    const frame = decodeRepoFrame(message.data);
    const { op, method, totalBytes, call: id, offset = 0 } = frame?.header ?? {};
    if (!frame)
      this.#refuse(message, "invalid", "malformed bus message: it does not start with a line of JSON");
    else if (op === "start" && isCount(totalBytes)) this.#start(message, method, totalBytes, frame.body);
    else if ((op === "upload" || op === "poll") && isCount(id) && isCount(offset)) {
      const call = this.#calls.get(id);
      if (call) this.#advance(message, call, frame.body, offset);
      else message.respond(GONE);
    } else
      this.#refuse(
        message,
        "invalid",
        "malformed bus message: its header is not a start, an upload or a poll",
      );
  }

  #start(message: BusMessage, method: unknown, totalBytes: number, body: Buffer): void {
    if (totalBytes > MAX_REQUEST_BYTES)
      this.#refuse(message, "limit", `the request is over ${formatBytes(MAX_REQUEST_BYTES)}`);
    else if (this.#calls.size >= MAX_CALLS) message.respond(GONE);
    else {
      const nowMs = this.options.clock.nowMs();
      const call = {
        id: ++this.#lastId,
        method,
        arrivedMs: nowMs,
        touchedMs: nowMs,
        chunks: [],
        dueBytes: totalBytes,
      };
      this.#calls.set(call.id, call);
      this.#advance(message, call, body, 0);
    }
  }

  #advance(message: BusMessage, call: Call, body: Buffer, offset: number): void {
    const { clock, dispatch, signal } = this.options;
    call.touchedMs = clock.nowMs();
    if (!call.work && !signal.aborted) {
      call.chunks.push(body);
      call.dueBytes -= body.length;
      if (call.dueBytes <= 0) {
        call.work = dispatch(call.method, Buffer.concat(call.chunks.splice(0)), call.arrivedMs).then(
          (outcome) => {
            call.outcome = outcome;
            call.wake?.();
          },
        );
      }
    }
    const answer = (): void => message.respond(this.#answer(call, offset));
    if (!call.work || call.outcome || signal.aborted) answer();
    else this.#hold(call, answer);
  }

  #hold(call: Call, answer: () => void): void {
    call.wake?.();
    const wake = (): void => {
      cancel();
      call.wake = undefined;
      answer();
    };
    const cancel = this.options.clock.setTimer(REPO_HOLD_MS, wake);
    call.wake = wake;
  }

  #answer({ id, outcome }: Call, offset: number): Buffer {
    // Shutting down kills the work, and its failure is not the app's.
    if (this.options.signal.aborted) return GONE;
    const handle = { replica: this.#replica, call: id };
    if (!outcome) return encodeRepoFrame({ state: "pending", ...handle });
    if (outcome.state === "failed" || offset + REPO_CHUNK_BYTES >= outcome.reply.length)
      this.#calls.delete(id);
    if (outcome.state === "failed") return encodeRepoFrame(outcome);
    const chunk = outcome.reply.subarray(offset, offset + REPO_CHUNK_BYTES);
    return encodeRepoFrame({ state: "done", ...handle, totalBytes: outcome.reply.length }, chunk);
  }

  #refuse(message: BusMessage, code: RepoErrorCode, reason: string): void {
    this.options.log.warn({ subject: message.subject }, reason);
    message.respond(encodeRepoFrame({ state: "failed", code, message: reason }));
  }
}

function isCount(value: unknown): value is number {
  return Number.isSafeInteger(value) && Number(value) >= 0;
}
