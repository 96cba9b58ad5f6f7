import { type Clock, collectGarbage } from "@flotilla/runtime";

const MIN_COLLECT_INTERVAL_MS = 1_000;

/** Returns a function that says how far this process's resident memory is over `allowedBytes`. */
export function overdraftGauge(allowedBytes: number, clock: Clock): () => number {
  const measure = (): number => Math.max(process.memoryUsage.rss() - allowedBytes, 0);
  let nextCollectMs = Number.NEGATIVE_INFINITY;
  return () => {
    const overBytes = measure();
    if (overBytes === 0 || clock.nowMs() < nextCollectMs) return overBytes;
    // V8 knows nothing of the budget, and may be sitting on garbage.
    collectGarbage();
    nextCollectMs = clock.nowMs() + MIN_COLLECT_INTERVAL_MS;
    return measure();
  };
}
