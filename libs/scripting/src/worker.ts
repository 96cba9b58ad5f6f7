import { createContext, Script as VmScript } from "node:vm";
import { parentPort, workerData } from "node:worker_threads";
import { loadJq } from "./jq/interpreter.ts";
import { loadLua } from "./lua/interpreter.ts";
import type { Interpreter, Script, ScriptLimits, ScriptReply, ScriptRequest } from "./protocol.ts";

const WASM_PAGE_BYTES = 65_536;

type WasmMemory = { readonly buffer: ArrayBuffer; grow(pages: number): number };
declare const WebAssembly: { readonly Memory: { readonly prototype: WasmMemory } };

/** A worker's heap limits do not cover WebAssembly. Both interpreters grow through this method, and fail cleanly. */
function limitWasmMemory(limitBytes: number, onRefusal: () => void): void {
  const { grow } = WebAssembly.Memory.prototype;
  WebAssembly.Memory.prototype.grow = function (this: WasmMemory, pages: number): number {
    if (this.buffer.byteLength + pages * WASM_PAGE_BYTES <= limitBytes) return grow.call(this, pages);
    onRefusal();
    throw new RangeError("memory limit reached");
  };
}

/** WebAssembly is compiled as it first runs, which must not count against a user's script. */
async function load(script: Script): Promise<Interpreter> {
  const interpret = await (script.language === "lua" ? loadLua() : loadJq());
  interpret({ ...script, source: script.language === "lua" ? "return {}" : ".a" }, {});
  return interpret;
}

/** The body of the worker thread. It answers one request at a time. */
export function serveScripts(): void {
  const interpreters: Partial<Record<"lua" | "jq", Interpreter>> = {};
  // Lua's own hooks stop neither a loop around `pcall` nor a pattern that backtracks. V8's timeout stops both.
  const context = createContext({});
  const call = new VmScript("run()");
  let refused = false;
  limitWasmMemory((workerData as ScriptLimits).memoryLimitBytes, () => {
    refused = true;
  });

  const answer = async ({ script, input, timeLimitMs }: ScriptRequest): Promise<ScriptReply> => {
    const interpret = interpreters[script.language] ?? (await load(script));
    interpreters[script.language] = interpret;
    context.run = () => interpret(script, input);
    refused = false;
    const tooBig: ScriptReply = { kind: "failed", code: "script-too-big", message: "" };
    try {
      const reply: ScriptReply = call.runInContext(context, { timeout: Math.ceil(timeLimitMs) });
      return refused && reply.kind === "failed" ? tooBig : reply;
    } catch (error) {
      // What is left, such as an overflow of the WebAssembly stack, is a script that wanted too much room.
      const slow = !refused && (error as NodeJS.ErrnoException).code === "ERR_SCRIPT_EXECUTION_TIMEOUT";
      return slow ? { kind: "failed", code: "script-too-slow", message: "" } : tooBig;
    }
  };
  parentPort?.on("message", async (request: ScriptRequest) => parentPort?.postMessage(await answer(request)));
}
