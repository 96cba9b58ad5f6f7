import type { Cancel, Clock } from "@flotilla/runtime";

type Event = { readonly atMs: number; run: (() => void) | undefined };

/** True time. Events run in order, and the promises that one settles run before the next. */
export class Timeline {
  nowMs = 0;
  /** Latest first, so that the next event is popped from the end. */
  readonly #events: Event[] = [];

  after(delayMs: number, run: () => void): Cancel {
    const event: Event = { atMs: this.nowMs + Math.max(0, delayMs), run };
    this.#events.splice(this.#events.findLastIndex(({ atMs }) => atMs > event.atMs) + 1, 0, event);
    return () => {
      event.run = undefined;
    };
  }

  async advance(byMs: number): Promise<void> {
    const untilMs = this.nowMs + byMs;
    await new Promise(setImmediate);
    for (let event = this.#events.at(-1); event && event.atMs <= untilMs; event = this.#events.at(-1)) {
      this.#events.pop();
      if (!event.run) continue;
      this.nowMs = event.atMs;
      event.run();
      // A tick callback runs once every pending promise has, and costs far less than a turn of the loop.
      await new Promise(process.nextTick);
    }
    this.nowMs = untilMs;
  }
}

/** One process: a clock that runs at its own rate, and callbacks that wait out a pause and die with it. */
export class SimulatedProcess implements Clock {
  readonly name: string;
  alive = true;
  /** Cut off from the store. */
  partitioned = false;
  /** It renews its lease, but hears of no plan. */
  cannotReadPlan = false;
  /** The longest that one of its messages takes, each way. */
  maxDelayMs = 5;
  readonly #timeline: Timeline;
  readonly #rate: number;
  readonly #originMs: number;
  #backlog: (() => void)[] | undefined;

  constructor(name: string, timeline: Timeline, rate: number, originMs: number) {
    this.name = name;
    this.#timeline = timeline;
    this.#rate = rate;
    this.#originMs = originMs;
  }

  get running(): boolean {
    return this.alive && !this.#backlog;
  }

  nowMs(): number {
    return this.#originMs + this.#timeline.nowMs * this.#rate;
  }

  wallMs(): number {
    return this.#timeline.nowMs;
  }

  setTimer(delayMs: number, callback: () => void): Cancel {
    let cancelled = false;
    const cancel = this.deliver(delayMs / this.#rate, () => cancelled || callback());
    return () => {
      cancelled = true;
      cancel();
    };
  }

  /** Runs `callback` in this process after a span of true time. */
  deliver(delayMs: number, callback: () => void): Cancel {
    return this.#timeline.after(delayMs, () => {
      if (this.#backlog) this.#backlog.push(callback);
      else if (this.alive) callback();
    });
  }

  pause(): void {
    this.#backlog ??= [];
  }

  /** What fell due meanwhile runs in the order that `delayMs` gives it, since no order is promised. */
  resume(delayMs: () => number): void {
    const backlog = this.#backlog ?? [];
    this.#backlog = undefined;
    for (const callback of backlog) this.deliver(delayMs(), callback);
  }
}
