import type { Cancel, Clock } from "../time/clock.ts";
import type { BackoffPolicy } from "../time/doubling.ts";
import { type LaneHost, QueueLane } from "./lane.ts";
import type { RunningJob } from "./running-job.ts";
import {
  type Dependency,
  type LaneControl,
  PRIORITIES,
  type Priority,
  type RunJob,
  type Settlement,
} from "./types.ts";

export type SettledJob = {
  readonly lane: string;
  readonly key: string;
  readonly settlement: Settlement;
  readonly durationMs: number;
};

export type QueueOptions = {
  readonly clock: Clock;
  /** Jobs at once. A lane with none running may start one beyond this, so that no lane can block another. */
  readonly workers: number;
  /** Jobs at once in one lane. All the workers, unless given. */
  readonly workersPerLane?: number;
  readonly jobDeadlineMs: number;
  readonly retry?: BackoffPolicy;
  /** The place for metrics and the failure log line. */
  readonly onSettled?: (job: SettledJob) => void;
};

/** In each round of starts, each lesser priority goes first once, so that a busy queue starves none. */
const ROUND = 10;
const TURNS: Readonly<Record<number, readonly Priority[]>> = {
  5: ["change", "requested", "periodic"],
  0: ["periodic", "change", "requested"],
};
/**
 * Jobs beyond the workers, at once. One that lasts stops counting, so hanging lanes only delay the rest. Without
 * this limit, hundreds of busy lanes would all run together, and each job would be slow enough to time out.
 * A job that waits for the hub goes on counting: every lane needs the hub, and more jobs would only slow it further.
 */
const EXTRA = { jobs: 16, countsForMs: 2_000 };
const SLICE_MS = 20;

/** Runs keyed work: urgent keys first, lanes in turn, and the keys of a lane in order of arrival. */
export class KeyedQueue {
  readonly #options: QueueOptions;
  readonly #host: LaneHost;
  /** The open lanes that do real work. */
  readonly #lanes = new Set<QueueLane>();
  readonly #canaries = new Set<QueueLane>();
  /** Lanes that may have ready keys, the one served longest ago first. */
  readonly #turns = new Set<QueueLane>();
  /** Running jobs that count against `EXTRA`. */
  readonly #extra = new Set<RunningJob>();
  #running = 0;
  #started = 0;
  #dispatching = false;
  #sliceEndsAtMs: number | undefined;
  #progressAtMs = -Infinity;

  constructor(options: QueueOptions) {
    this.#options = options;
    this.#host = {
      clock: options.clock,
      retry: options.retry ?? { initialMs: 500, maxMs: 15_000 },
      wake: (lane) => this.#wake(lane),
      closed: (lane) => this.#lanes.delete(lane) || this.#canaries.delete(lane),
    };
  }

  /** The jobs of a `canary` lane only test the workers: they never wait for room, and that they end is not progress. */
  openLane(name: string, run: RunJob, { canary = false } = {}): LaneControl {
    const lane = new QueueLane(name, run, this.#host);
    (canary ? this.#canaries : this.#lanes).add(lane);
    return lane;
  }

  /**
   * How long at least `jobs` jobs have been running without any of them ending or waiting on a dependency.
   * An idle queue is at 0. A timeout does not reset it.
   */
  stalledMs(jobs = 1): number {
    const since = [...this.#lanes].flatMap((lane) => [...lane.unexplained().values()]);
    const sinceMs = since.sort((a, b) => a - b)[jobs - 1] ?? Infinity;
    return Math.max(0, this.#options.clock.nowMs() - Math.max(sinceMs, this.#progressAtMs));
  }

  /** The longest that a running job has been waiting on `dependency`, or 0. */
  longestWaitMs(dependency: Dependency): number {
    return Math.max(0, ...[...this.#lanes].map((lane) => lane.longestWaitMs(dependency)));
  }

  /** Jobs start from a microtask: never inside `add`, and after a burst of adds has been ordered. */
  #wake(lane: QueueLane): void {
    this.#turns.add(lane);
    if (this.#dispatching) return;
    this.#dispatching = true;
    queueMicrotask(() => this.#dispatch());
  }

  /** Jobs that need no I/O would follow each other for ever, and keep the event loop from renewing a lease. */
  #dispatch(): void {
    const { clock } = this.#options;
    if (this.#sliceEndsAtMs === undefined) {
      this.#sliceEndsAtMs = clock.nowMs() + SLICE_MS;
      // This runs only once the chain of promises has ended.
      process.nextTick(() => {
        this.#sliceEndsAtMs = undefined;
      });
    }
    while (clock.nowMs() < this.#sliceEndsAtMs) {
      if (this.#startNext()) continue;
      this.#dispatching = false;
      return;
    }
    setImmediate(() => queueMicrotask(() => this.#dispatch()));
  }

  #startNext(): boolean {
    for (const priority of TURNS[(this.#started + 1) % ROUND] ?? PRIORITIES) {
      const lane = this.#nextLane(priority);
      const job = lane?.start(priority);
      if (!lane || !job) continue;
      this.#turns.delete(lane);
      this.#turns.add(lane);
      this.#started++;
      void this.#execute(lane, job);
      return true;
    }
    return false;
  }

  #nextLane(priority: Priority): QueueLane | undefined {
    const { workers, workersPerLane = workers } = this.#options;
    const isFull = this.#running >= workers && this.#extra.size >= EXTRA.jobs;
    for (const lane of isFull ? this.#canaries : this.#turns) {
      if (!lane.waiting) this.#turns.delete(lane);
      const hasRoom = this.#running < workers ? lane.running < workersPerLane : lane.running === 0;
      if (hasRoom && lane.canStart(priority)) return lane;
    }
    return undefined;
  }

  #countAsExtra(lane: QueueLane, job: RunningJob): Cancel {
    const release = (): void => {
      cancelTimer();
      if (this.#extra.delete(job)) this.#wake(lane);
    };
    const review = (): Cancel =>
      this.#options.clock.setTimer(EXTRA.countsForMs, () => {
        if (job.isWaitingFor("hub")) cancelTimer = review();
        else release();
      });
    let cancelTimer = review();
    this.#extra.add(job);
    return release;
  }

  async #execute(lane: QueueLane, job: RunningJob): Promise<void> {
    const { clock, workers, jobDeadlineMs, onSettled } = this.#options;
    const release = this.#running++ >= workers ? this.#countAsExtra(lane, job) : undefined;
    const settlement = await job.execute(lane.run, jobDeadlineMs);
    release?.();
    this.#running--;
    const answered = settlement.kind !== "timeout" && settlement.kind !== "cancelled";
    if (answered && this.#lanes.has(lane)) this.#progressAtMs = clock.nowMs();
    lane.finish(job, settlement);
    this.#wake(lane);
    onSettled?.({ lane: lane.name, key: job.key, settlement, durationMs: clock.nowMs() - job.startedAtMs });
  }
}
