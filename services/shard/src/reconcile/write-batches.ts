import type { Clock } from "@flotilla/runtime";
import type { Outcome, Write, WriteResult } from "../core/effects.ts";

export interface BatchRun {
  readonly clock: Clock;
  readonly concurrency: number;
  /** Once this is true no further write starts, unless none has started yet. The next plan covers the rest. */
  isOver(): boolean;
  perform(write: Write): Promise<WriteResult>;
  /** Called as each write ends, so that nothing is lost if a later one throws. */
  record(outcome: Outcome): void;
}

/**
 * Runs batches one after another, and the writes of each in parallel. A refusal stops nothing. After an
 * interruption no write starts, and after one that has to be planned again no further batch does.
 */
export async function writeBatches(batches: readonly (readonly Write[])[], run: BatchRun): Promise<void> {
  const { clock, concurrency } = run;
  let hasStarted = false;
  let isLastBatch = false;
  for (const batch of batches) {
    const queue = batch.toReversed();
    const work = async (): Promise<void> => {
      try {
        for (let write = queue.pop(); write; write = queue.pop()) {
          if (hasStarted && run.isOver()) return;
          hasStarted = true;
          const result = await run.perform(write);
          run.record({ write, result, atMs: clock.nowMs() });
          const isInterrupted = result.kind === "failed" && result.failure.isInterruption;
          isLastBatch ||= isInterrupted || result.kind === "outdated" || result.kind === "immutable";
          if (isInterrupted) return;
        }
      } finally {
        queue.length = 0;
      }
    };
    const ends = await Promise.allSettled(Array.from({ length: Math.min(concurrency, batch.length) }, work));
    for (const end of ends) if (end.status === "rejected") throw end.reason;
    if (isLastBatch) return;
  }
}
