import { once } from "node:events";
import { Worker, type WorkerOptions } from "node:worker_threads";
import { type Clock, hasCode, withDeadline } from "@flotilla/runtime";
import type { ScriptLimits, ScriptReply, ScriptRequest } from "./protocol.ts";

/** The worker enforces the time limit itself. This covers its start on a busy machine. */
const START_ALLOWANCE_MS = 30_000;

function spawn(options: WorkerOptions): Worker {
  if (!import.meta.url.endsWith(".ts"))
    return new Worker(new URL("./scripts.worker.mjs", import.meta.url), options);
  // Unbundled, as under the test runner, the worker's source needs a loader.
  const [entry, parent] = [new URL("./worker.ts", import.meta.url), import.meta.url].map((url) =>
    JSON.stringify(url),
  );
  const source = `require("node:module").createRequire(${parent})("tsx/cjs/api").require(${entry}, ${parent}).serveScripts()`;
  return new Worker(source, { ...options, eval: true });
}

/** One worker thread. It keeps the process alive only through the deadline of a call in flight. */
export class ScriptThread {
  readonly #worker: Worker;
  readonly #clock: Clock;

  constructor(limits: ScriptLimits, clock: Clock) {
    this.#clock = clock;
    this.#worker = spawn({
      workerData: limits,
      env: {},
      // jq's `debug` prints its input, which may be a Secret.
      stdout: true,
      stderr: true,
      resourceLimits: { maxOldGenerationSizeMb: 128, maxYoungGenerationSizeMb: 4 },
    });
    // An error during a call rejects that call. An error after the call's deadline has no caller left to reject.
    this.#worker.on("error", () => {});
    this.#worker.unref();
  }

  async run(request: ScriptRequest): Promise<ScriptReply> {
    const deadline = {
      clock: this.#clock,
      timeoutMs: request.timeLimitMs + START_ALLOWANCE_MS,
      what: "a script",
    };
    try {
      this.#worker.postMessage(request);
      const [reply] = await withDeadline(deadline, (signal) => once(this.#worker, "message", { signal }));
      return reply;
    } catch (error) {
      if (hasCode(error, "ERR_WORKER_OUT_OF_MEMORY"))
        return { kind: "failed", code: "script-too-big", message: "" };
      throw error;
    }
  }

  async close(): Promise<void> {
    await this.#worker.terminate();
  }
}
