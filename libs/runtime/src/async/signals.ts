import { setMaxListeners } from "node:events";
import { formatDuration } from "@flotilla/proto";
import { TimeoutError } from "../errors.ts";
import type { Cancel, Clock } from "../time/clock.ts";

/** Node searches a signal's listeners on each addition and removal, and one signal can own thousands of waits. */
class AbortListeners extends Set<() => void> {
  handleEvent(): void {
    for (const listener of this) {
      this.delete(listener);
      try {
        listener();
      } catch (error) {
        // As an EventTarget does, so that the others still run.
        process.nextTick(() => {
          throw error;
        });
      }
    }
  }
}

const abortListeners = new WeakMap<AbortSignal, AbortListeners>();

/** Calls `listener` when `signal` aborts, or at once if it already has. */
export function onAbort(signal: AbortSignal, listener: () => void): Cancel {
  if (signal.aborted) {
    listener();
    return () => {};
  }
  const listeners = abortListeners.get(signal) ?? new AbortListeners();
  if (listeners.size === 0) {
    abortListeners.set(signal, listeners);
    signal.addEventListener("abort", listeners, { once: true });
  }
  listeners.add(listener);
  return () => {
    if (listeners.delete(listener) && listeners.size === 0) signal.removeEventListener("abort", listeners);
  };
}

/** A signal inside others. Call `release` or `abort` when its work ends, or the parents keep it alive. */
export type Scope = { readonly signal: AbortSignal; abort(reason?: unknown): void; release(): void };

const parentsOf = new WeakMap<AbortSignal, readonly AbortSignal[]>();

/** `signal` itself, and every signal that it was made a scope of, however indirectly. */
export function enclosingSignals(signal: AbortSignal): Set<AbortSignal> {
  const found = new Set([signal]);
  for (const inner of found) for (const parent of parentsOf.get(inner) ?? []) found.add(parent);
  return found;
}

/** Used instead of `AbortSignal.any`, which on Node 20 retains every child of a long-lived parent. */
export function childScope(...parents: readonly AbortSignal[]): Scope {
  const controller = new AbortController();
  // One scope can own thousands of requests.
  setMaxListeners(0, controller.signal);
  if (parents.length > 0) parentsOf.set(controller.signal, parents);
  const cancels: Cancel[] = [];
  const release = (): void => {
    for (const cancel of cancels) cancel();
  };
  const abort = (reason?: unknown): void => {
    release();
    controller.abort(reason);
  };
  for (const parent of parents) {
    if (!controller.signal.aborted) cancels.push(onAbort(parent, () => abort(parent.reason)));
  }
  return { signal: controller.signal, abort, release };
}

/** Settles as `promise` does, or rejects with the signal's reason first. The work itself is not stopped. */
export function abortable<Value>(promise: Promise<Value>, signal: AbortSignal): Promise<Value> {
  return new Promise((resolve, reject) => {
    const cancel = onAbort(signal, () => reject(signal.reason));
    promise.then(resolve, reject).finally(cancel);
  });
}

export type Deadline = {
  readonly clock: Clock;
  readonly timeoutMs: number;
  /** Completes "timed out after 5s waiting for ...". */
  readonly what: string;
  readonly signal?: AbortSignal;
};

/** Runs `work` and rejects with a `TimeoutError` at the deadline, even if `work` ignores its signal. */
export async function withDeadline<Value>(
  { clock, timeoutMs, what, signal }: Deadline,
  work: (signal: AbortSignal) => Promise<Value>,
): Promise<Value> {
  signal?.throwIfAborted();
  const scope = signal ? childScope(signal) : childScope();
  const cancel = clock.setTimer(timeoutMs, () => {
    scope.abort(new TimeoutError(`timed out after ${formatDuration(timeoutMs)} waiting for ${what}`));
  });
  try {
    return await abortable(work(scope.signal), scope.signal);
  } finally {
    cancel();
    scope.release();
  }
}

/** Rejects with the signal's reason when it aborts. */
export function sleep(clock: Clock, delayMs: number, signal: AbortSignal): Promise<void> {
  return new Promise((resolve, reject) => {
    const cancelTimer = clock.setTimer(delayMs, () => {
      cancelListener();
      resolve();
    });
    const cancelListener = onAbort(signal, () => {
      cancelTimer();
      reject(signal.reason);
    });
  });
}

/** Resolves when `signal` aborts. */
export function untilAborted(signal: AbortSignal): Promise<void> {
  return new Promise((resolve) => onAbort(signal, resolve));
}

/** Calls `tick` every `intervalMs` until `signal` aborts. */
export function every(clock: Clock, intervalMs: number, signal: AbortSignal, tick: () => void): void {
  const run = (): void => {
    cancel = clock.setTimer(intervalMs, run);
    tick();
  };
  let cancel = clock.setTimer(intervalMs, run);
  onAbort(signal, () => cancel());
}

/** Lets timers and I/O run. Long CPU work calls this between slices, so that leases are still renewed. */
export function yieldToEventLoop(): Promise<void> {
  return new Promise((resolve) => setImmediate(resolve));
}

let turnEnd: Promise<void> | undefined;

/**
 * Resumes all its callers together, once the event loop has handled its present input. What they then send
 * goes out in one write, which costs far less than a write and a wake-up of the receiver for each.
 */
export function endOfTurn(): Promise<void> {
  turnEnd ??= new Promise((resolve) =>
    setImmediate(() => {
      turnEnd = undefined;
      resolve();
    }),
  );
  return turnEnd;
}
