import { totalmem } from "node:os";
import { getHeapStatistics, setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { childScope, every } from "../async/signals.ts";
import type { Clock } from "../time/clock.ts";

const LARGE_HEAP_BYTES = 256 << 20;
const HEAP_CHECK_MS = 5_000;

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

/**
 * By default V8 leaves a page alone until it is mostly empty, so a heap that grows slowly amid garbage ends up a third holes.
 * This flag has it close them. That costs CPU, so it is set only once the heap is large. Given at start, it would also
 * shrink the young generation.
 */
export function compactOnceLarge(clock: Clock, signal: AbortSignal): void {
  const watching = childScope(signal);
  every(clock, HEAP_CHECK_MS, watching.signal, () => {
    if (getHeapStatistics().total_physical_size < LARGE_HEAP_BYTES) return;
    setFlagsFromString("--optimize-for-size");
    watching.abort();
  });
}
