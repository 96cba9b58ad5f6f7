import { formatDuration } from "@flotilla/proto";
import { abortable, type Cancel, type Clock, FlotillaError } from "@flotilla/runtime";
import {
  DEFAULT_SCRIPT_LIMITS,
  type JqPath,
  type Script,
  type ScriptFailure,
  type ScriptLimits,
  type ScriptReply,
  type ScriptRequest,
} from "./protocol.ts";
import { ScriptThread } from "./thread.ts";

/** The script is at fault. Any other rejection is the runner's own failure, or the caller's signal. */
export class ScriptError extends FlotillaError<ScriptFailure> {}

type Job = {
  readonly script: Script;
  readonly input: unknown;
  readonly signal: AbortSignal;
  readonly resolve: (value: unknown) => void;
  readonly reject: (error: unknown) => void;
};

const IDLE_MS = 5 * 60_000;
const MAX_WAITING = 10_000;
const MAX_SUSPECTS = 256;
const OVERRUNS_AT_FULL_TIME = 5;

/** Runs untrusted scripts off the event loop, one at a time. It costs nothing until the first call. */
export class ScriptRunner {
  readonly #clock: Clock;
  readonly #limits: ScriptLimits;
  readonly #waiting: Job[] = [];
  /** By source: how many times in a row it has passed a limit. */
  readonly #overruns = new Map<string, number>();
  #thread: ScriptThread | undefined;
  #draining = false;
  #cancelIdle: Cancel | undefined;

  constructor(clock: Clock, limits: ScriptLimits = DEFAULT_SCRIPT_LIMITS) {
    this.#clock = clock;
    this.#limits = { timeLimitMs: limits.timeLimitMs, memoryLimitBytes: limits.memoryLimitBytes };
  }

  /** Runs a Lua chunk with `object` as `obj`. Of a returned table, `status` and `message` come back. */
  lua(
    script: { source: string; useOpenLibs: boolean },
    object: unknown,
    signal: AbortSignal,
  ): Promise<unknown> {
    return this.#enqueue({ language: "lua", ...script }, object, signal);
  }

  /** The paths in `object` that `del(expression)` would remove. An error on this input, unlike a syntax error, selects none. */
  async jqPaths(expression: string, object: unknown, signal: AbortSignal): Promise<JqPath[]> {
    return (await this.#enqueue({ language: "jq", source: expression }, object, signal)) as JqPath[];
  }

  /** Ends the worker once no call is running. A later call starts another. */
  async close(): Promise<void> {
    this.#cancelIdle?.();
    if (!this.#draining) await this.#retire();
  }

  #enqueue(script: Script, input: unknown, signal: AbortSignal): Promise<unknown> {
    const result = new Promise((resolve, reject) => {
      if (this.#waiting.length >= MAX_WAITING)
        throw new FlotillaError("overloaded", `${MAX_WAITING} scripts are waiting`);
      this.#waiting.push({ script, input, signal, resolve, reject });
    });
    if (!this.#draining) void this.#drain();
    return abortable(result, signal);
  }

  async #drain(): Promise<void> {
    this.#draining = true;
    this.#cancelIdle?.();
    for (let job = this.#next(); job; job = this.#next()) {
      if (!job.signal.aborted) await this.#run(job).then(job.resolve, job.reject);
    }
    this.#draining = false;
    this.#cancelIdle = this.#clock.setTimer(IDLE_MS, () => void this.#retire());
  }

  #next(): Job | undefined {
    const trusted = this.#waiting.findIndex(({ script }) => !this.#overruns.has(script.source));
    return this.#waiting.splice(Math.max(trusted, 0), 1)[0];
  }

  async #run({ script, input }: Job): Promise<unknown> {
    const overruns = this.#overruns.get(script.source) ?? 0;
    const timeLimitMs = this.#limits.timeLimitMs / (overruns < OVERRUNS_AT_FULL_TIME ? 1 : 10);
    const request = { script, input, timeLimitMs };
    let reply = await this.#attempt(request);
    // The limit is wall time, so a script with a clean record may only have met a pause of the whole process.
    if (overruns === 0 && reply.kind === "failed" && reply.code === "script-too-slow")
      reply = await this.#attempt(request);
    this.#overruns.delete(script.source);
    if (reply.kind === "returned") return reply.value;
    if (reply.code !== "script-failed") {
      if (this.#overruns.size >= MAX_SUSPECTS) this.#overruns.clear();
      this.#overruns.set(script.source, overruns + 1);
    }
    throw new ScriptError(reply.code, this.#describe(reply));
  }

  async #attempt(request: ScriptRequest): Promise<ScriptReply> {
    this.#thread ??= new ScriptThread(this.#limits, this.#clock);
    let sound = false;
    try {
      const reply = await this.#thread.run(request);
      sound = reply.kind === "returned" || reply.code === "script-failed";
      return reply;
    } finally {
      // An interpreter that was stopped halfway cannot be trusted, and WebAssembly memory never shrinks.
      if (!sound) await this.#retire();
    }
  }

  #describe({ code, message }: Extract<ScriptReply, { kind: "failed" }>): string {
    switch (code) {
      case "script-failed":
        return message;
      case "script-too-slow":
        return `it ran past its time limit of ${formatDuration(this.#limits.timeLimitMs)}`;
      case "script-too-big":
        return `it ran past its memory limit of ${Math.round(this.#limits.memoryLimitBytes / 2 ** 20)} MiB`;
    }
  }

  async #retire(): Promise<void> {
    const thread = this.#thread;
    this.#thread = undefined;
    await thread?.close();
  }
}
