import { totalmem } from "node:os";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";

/** The limit of this process's cgroup, or else the machine's memory. It is the default of `--memory-budget`. */
export function memoryLimitBytes(): number {
  // Without a limit, a cgroup reports nothing or an enormous number.
  return Math.min(process.constrainedMemory() || totalmem(), totalmem());
}

let collect: (() => void) | undefined;

/** Runs a full collection, which blocks the event loop. */
export function collectGarbage(): void {
  if (!collect) setFlagsFromString("--expose-gc");
  collect ??= runInNewContext("gc") as () => void;
  collect();
}
