import { describeError, type Logger } from "@flotilla/runtime";

export type Log = Pick<Logger, "info" | "warn">;

/** The state of a loop that retries every second: a fault is logged when it begins, changes and ends. */
export class ProblemLog {
  readonly #log: Log;
  readonly #activity: string;
  #current: string | undefined;
  #logged: string | undefined;

  /** `activity` completes "cannot ...". */
  constructor(log: Log, activity: string) {
    this.#log = log;
    this.#activity = activity;
  }

  get current(): string | undefined {
    return this.#current;
  }

  raise(err: unknown): void {
    const problem = describeError(err);
    // A single failure is usual: every process starts before its connections are made.
    if (this.#current !== undefined && problem !== this.#logged) {
      this.#log.warn({ err }, `cannot ${this.#activity}`);
      this.#logged = problem;
    }
    this.#current = problem;
  }

  clear(): void {
    if (this.#logged !== undefined) this.#log.info(`able to ${this.#activity} again`);
    this.#current = undefined;
    this.#logged = undefined;
  }
}
