import { describeError, type Logger } from "@flotilla/runtime";

export type Log = Pick<Logger, "info" | "warn">;

const QUICK_TRIES = 3;
const QUICK_TRY_MS = 100;

/** The state of a loop that retries every second: a fault is logged when it begins, changes and ends. */
export class ProblemLog {
  readonly #log: Log;
  readonly #activity: string;
  #current: string | undefined;
  #logged: string | undefined;
  #failures = 0;

  /** `activity` completes "cannot ...". */
  constructor(log: Log, activity: string) {
    this.#log = log;
    this.#activity = activity;
  }

  get current(): string | undefined {
    return this.#current;
  }

  /** The first tries follow quickly, so that a lost race at start-up does not cost a whole interval. */
  nextTryInMs(intervalMs: number): number {
    const quick = this.#failures > 0 && this.#failures <= QUICK_TRIES;
    return quick ? Math.min(intervalMs, QUICK_TRY_MS * this.#failures) : intervalMs;
  }

  raise(err: unknown): void {
    const problem = describeError(err);
    // A few failures are usual: every process starts before its connections are made.
    if (++this.#failures > QUICK_TRIES && problem !== this.#logged) {
      this.#log.warn({ err }, `cannot ${this.#activity}`);
      this.#logged = problem;
    }
    this.#current = problem;
  }

  clear(): void {
    if (this.#logged !== undefined) this.#log.info(`able to ${this.#activity} again`);
    this.#current = undefined;
    this.#logged = undefined;
    this.#failures = 0;
  }
}
