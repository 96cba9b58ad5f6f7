/** Most urgent first: what a person asked for, what a change calls for, and routine rechecks. */
export const PRIORITIES = ["requested", "change", "periodic"] as const;
export type Priority = (typeof PRIORITIES)[number];

/** What a job depends on outside its own process. */
export type Dependency = "cluster" | "source" | "hub";

/**
 * How a job ended. A job that must wait (for health, a hook, a cache, a render) ends as `done` and
 * is added again when the thing happens, so that waiting holds no worker.
 */
export type Outcome =
  | { readonly kind: "done"; readonly requeueAfterMs?: number }
  /** Retried with backoff. `cluster` faults in a row open the lane's circuit breaker. */
  | { readonly kind: "fault"; readonly of: Dependency; readonly error: unknown };

/** An outcome, or what the queue saw in place of one. */
export type Settlement =
  | Outcome
  /** The job threw. Retried with backoff. */
  | { readonly kind: "error"; readonly error: unknown }
  /** The deadline passed outside any declared wait. Retried with backoff, and never progress. */
  | { readonly kind: "timeout" }
  /** The lane was paused or closed. The key runs again when the lane resumes. */
  | { readonly kind: "cancelled" };

export interface Job {
  readonly key: string;
  /** The most urgent of the requests that this run answers. */
  readonly priority: Priority;
  /** Aborts at the job's deadline, and when the lane is interrupted or closed. */
  readonly signal: AbortSignal;
  /**
   * Declares that the job waits on a dependency until `work` settles. A slow dependency is then not
   * mistaken for a stalled worker, and a deadline that passes meanwhile is that dependency's fault.
   */
  waitFor<T>(dependency: Dependency, work: Promise<T>): Promise<T>;
}

export type RunJob = (job: Job) => Promise<Outcome>;

export interface QueuePosition {
  readonly state: "running" | "ready" | "delayed" | "idle";
  /** Ready keys of the same lane that go first. */
  readonly ahead?: number;
  readonly dueInMs?: number;
  /** Runs in a row that did not end as `done`, and what the last one said. */
  readonly failures: number;
  readonly lastError?: string;
}

export interface LaneStats {
  /** Keys that are ready and not running. */
  readonly depth: number;
  readonly running: number;
  readonly oldestReadyMs: number;
  /** Jobs that ended as `done`. */
  readonly completed: number;
  readonly breakerOpen: boolean;
  /** Jobs running outside a declared wait, plus those that timed out since the lane's last progress. */
  readonly unexplained: number;
}

/** One group of keys, such as a cluster's applications. Lanes take turns at the workers. */
export interface Lane {
  /** Bursts collapse, no key runs twice at once, and adding a running key earns it another run. */
  add(key: string, priority?: Priority): void;
  /** Adds the key later. Of several pending calls for one key, the earliest wins. */
  addAfter(key: string, delayMs: number, priority?: Priority): void;
  /** Drops the key's pending runs and its backoff. A run in progress goes on, and is not retried. */
  forget(key: string): void;
  position(key: string): QueuePosition;
  stats(): LaneStats;
}

/** The side of a lane that belongs to whoever opened it. */
export interface LaneControl extends Lane {
  /** Starts no more jobs. Keys can still be added. */
  pause(): void;
  resume(): void;
  /** Aborts the running jobs. Their keys become ready again. */
  interrupt(reason: unknown): void;
  /** Resolves once no job of the lane is running. A job that ignores its signal can delay it for ever. */
  settled(): Promise<void>;
  /** Aborts the running jobs and drops every key. */
  close(): void;
}
