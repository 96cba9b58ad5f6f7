import { setTimeout as sleep } from "node:timers/promises";

export interface WaitOptions {
  /** Default: one minute. */
  readonly timeoutMs?: number;
  /** The longest pause between tries. Default: 250 ms. */
  readonly intervalMs?: number;
  /** Ends the wait early with the signal's reason. */
  readonly signal?: AbortSignal;
}

type NotYet = false | null | undefined;

/**
 * Tries `probe` until it returns something other than false, null or undefined, and returns that.
 * A probe that throws is tried again; its last error explains the timeout.
 */
export async function waitFor<T>(
  what: string,
  probe: () => T | NotYet | Promise<T | NotYet>,
  { timeoutMs = 60_000, intervalMs = 250, signal }: WaitOptions = {},
): Promise<T> {
  const deadlineMs = performance.now() + timeoutMs;
  for (let pauseMs = 10; ; pauseMs = Math.min(pauseMs * 1.5, intervalMs)) {
    signal?.throwIfAborted();
    let cause: unknown;
    try {
      const value = await probe();
      if (value !== false && value !== null && value !== undefined) return value;
    } catch (error) {
      cause = error;
    }
    if (performance.now() >= deadlineMs) {
      const detail = cause instanceof Error ? `: ${cause.message}` : "";
      throw new Error(`Waited ${timeoutMs / 1000} s for ${what}${detail}`, { cause });
    }
    await sleep(pauseMs);
  }
}
