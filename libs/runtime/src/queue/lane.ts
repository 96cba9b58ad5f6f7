import { describeError, FlotillaError } from "../errors.ts";
import { backoffMs } from "../time/backoff.ts";
import type { Clock } from "../time/clock.ts";
import type { BackoffPolicy } from "../time/doubling.ts";
import { Breaker } from "./breaker.ts";
import { DelayedKeys } from "./delayed-keys.ts";
import { moreUrgent, ReadyKeys } from "./ready-keys.ts";
import { RunningJob } from "./running-job.ts";
import type {
  Dependency,
  LaneControl,
  LaneStats,
  Priority,
  QueuePosition,
  RunJob,
  Settlement,
} from "./types.ts";

export type LaneHost = {
  readonly clock: Clock;
  readonly retry: BackoffPolicy;
  /** The lane may have a job to start. */
  wake(lane: QueueLane): void;
  closed(lane: QueueLane): void;
};

/** The keys of one lane. A key is ready or running, never both. The queue decides when a job starts. */
export class QueueLane implements LaneControl {
  readonly name: string;
  readonly run: RunJob;
  readonly #host: LaneHost;
  readonly #ready = new ReadyKeys();
  readonly #running = new Map<string, RunningJob>();
  /** Running keys that were added again, and become ready when their run ends. */
  readonly #dirty = new Map<string, Priority>();
  /** Running keys that were forgotten, whose outcome schedules nothing. */
  readonly #forgotten = new Set<string>();
  /** Asked for by `addAfter`. These outlive other runs of the key. */
  readonly #appointments: DelayedKeys;
  /** Asked for by a key's last outcome, and replaced by its next. */
  readonly #requeues: DelayedKeys;
  readonly #failures = new Map<string, { readonly count: number; readonly message: string }>();
  /** Keys that timed out since the lane last made progress, and since when each was stuck. */
  readonly #timedOut = new Map<string, number>();
  readonly #breaker: Breaker;
  #settleWaiters: (() => void)[] = [];
  #state: "open" | "paused" | "closed" = "open";
  #completed = 0;

  constructor(name: string, run: RunJob, host: LaneHost) {
    this.name = name;
    this.run = run;
    this.#host = host;
    const add = (key: string, priority: Priority): void => this.add(key, priority);
    this.#appointments = new DelayedKeys(host.clock, add);
    this.#requeues = new DelayedKeys(host.clock, add);
    this.#breaker = new Breaker(host.clock, () => host.wake(this));
  }

  get running(): number {
    return this.#running.size;
  }

  get waiting(): boolean {
    return this.#state === "open" && this.#ready.size > 0;
  }

  add(key: string, priority: Priority = "change"): void {
    if (this.#state === "closed") return;
    if (this.#running.has(key)) {
      this.#dirty.set(key, moreUrgent(priority, this.#dirty.get(key)));
      return;
    }
    this.#ready.add(key, priority, this.#host.clock.nowMs());
    this.#host.wake(this);
  }

  addAfter(key: string, delayMs: number, priority: Priority = "change"): void {
    if (this.#state !== "closed") this.#appointments.add(key, delayMs, priority);
  }

  forget(key: string): void {
    for (const keys of [this.#ready, this.#dirty, this.#appointments, this.#requeues]) keys.delete(key);
    this.#failures.delete(key);
    this.#timedOut.delete(key);
    if (this.#running.has(key)) this.#forgotten.add(key);
  }

  position(key: string): QueuePosition {
    const failure = this.#failures.get(key);
    const history = { failures: failure?.count ?? 0, lastError: failure?.message };
    if (this.#running.has(key)) return { state: "running", ...history };
    const ahead = this.#ready.ahead(key);
    if (ahead !== undefined) return { state: "ready", ahead, ...history };
    const dueInMs = Math.min(this.#appointments.dueInMs(key), this.#requeues.dueInMs(key));
    return dueInMs < Infinity ? { state: "delayed", dueInMs, ...history } : { state: "idle", ...history };
  }

  stats(): LaneStats {
    return {
      depth: this.#ready.size,
      running: this.#running.size,
      oldestReadyMs: this.#ready.oldestAgeMs(this.#host.clock.nowMs()),
      completed: this.#completed,
      breakerOpen: this.#breaker.open,
      unexplained: this.unexplained().size,
    };
  }

  /** By key, since when its job has made no progress without waiting on a cluster, a source or the hub. */
  unexplained(): Map<string, number> {
    const since = new Map(this.#timedOut);
    for (const [key, { unexplainedSinceMs }] of this.#running) {
      if (unexplainedSinceMs !== undefined && !since.has(key)) since.set(key, unexplainedSinceMs);
    }
    return since;
  }

  longestWaitMs(dependency: Dependency): number {
    return Math.max(0, ...[...this.#running.values()].map((job) => job.waitedMs(dependency)));
  }

  pause(): void {
    if (this.#state === "open") this.#state = "paused";
  }

  resume(): void {
    if (this.#state !== "paused") return;
    this.#state = "open";
    this.#host.wake(this);
  }

  interrupt(reason: unknown): void {
    this.#timedOut.clear();
    for (const job of this.#running.values()) job.cancel(reason);
  }

  settled(): Promise<void> {
    return this.running === 0
      ? Promise.resolve()
      : new Promise((resolve) => this.#settleWaiters.push(resolve));
  }

  close(): void {
    this.#state = "closed";
    for (const keys of [this.#ready, this.#dirty, this.#appointments, this.#requeues]) keys.clear();
    this.#breaker.reset();
    this.interrupt(new FlotillaError("cancelled", `the queue of ${this.name} was closed`));
    this.#host.closed(this);
  }

  /** Behind an open breaker jobs go one at a time, and only what a person asked for skips the rest. */
  canStart(priority: Priority): boolean {
    if (this.#state !== "open" || !this.#ready.has(priority)) return false;
    return (
      !this.#breaker.open || (this.running === 0 && (priority === "requested" || !this.#breaker.resting))
    );
  }

  start(priority: Priority): RunningJob | undefined {
    const key = this.#ready.take(priority);
    if (key === undefined) return undefined;
    const job = new RunningJob(this.#host.clock, key, priority);
    this.#running.set(key, job);
    this.#requeues.delete(key);
    return job;
  }

  finish(job: RunningJob, settlement: Settlement): void {
    const { key } = job;
    this.#running.delete(key);
    if (settlement.kind === "done") this.#completed++;
    if (!this.#forgotten.delete(key) && this.#state !== "closed") this.#follow(job, settlement);
    const again = this.#dirty.get(key);
    if (this.#dirty.delete(key)) this.add(key, again);
    if (this.running === 0) for (const resolve of this.#settleWaiters.splice(0)) resolve();
  }

  #follow(job: RunningJob, settlement: Settlement): void {
    const { key } = job;
    switch (settlement.kind) {
      case "cancelled":
        this.add(key, job.priority);
        break;
      case "timeout":
        if (!this.#timedOut.has(key)) this.#timedOut.set(key, job.unexplainedSinceMs ?? job.startedAtMs);
        this.#retry(job, job.signal.reason);
        break;
      case "done":
        this.#timedOut.clear();
        this.#failures.delete(key);
        this.#breaker.reset();
        if (settlement.requeueAfterMs !== undefined)
          this.#requeues.add(key, settlement.requeueAfterMs, "periodic");
        break;
      case "fault":
      case "error":
        this.#timedOut.clear();
        if (settlement.kind === "fault" && settlement.of === "cluster") this.#breaker.fault();
        this.#retry(job, settlement.error);
        break;
    }
  }

  #retry({ key, priority }: RunningJob, error: unknown): void {
    const count = this.#failures.get(key)?.count ?? 0;
    this.#failures.set(key, { count: count + 1, message: describeError(error) });
    // A request that keeps failing must not keep its place at the front.
    this.#requeues.add(
      key,
      backoffMs(this.#host.retry, count),
      priority === "periodic" ? priority : "change",
    );
  }
}
