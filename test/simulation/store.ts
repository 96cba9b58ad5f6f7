import type { FleetStore, Stored, Table } from "@flotilla/ownership";
import { type Cancel, FlotillaError, Listeners } from "@flotilla/runtime";
import type { Random } from "./random.ts";
import type { SimulatedProcess, Timeline } from "./time.ts";

type Subscriber = {
  readonly process: SimulatedProcess;
  readonly filter: string;
  listener(stored: Stored<unknown>): void;
};

const TIMEOUT_MS = 2_500;

function matches(filter: string, key: string): boolean {
  return filter.endsWith("*") ? key.startsWith(filter.slice(0, -1)) : key === filter;
}

/**
 * A compare-and-set store behind a bad network. Requests, replies and notices are each delayed or
 * lost by themselves, so a write can land after its caller has given up, or in a store wiped since.
 */
export class SimulatedStore {
  up = true;
  /** The share of notices that are lost even on a working connection. */
  noticeLoss = 0;
  readonly #timeline: Timeline;
  readonly #random: Random;
  readonly #records = new Map<string, Stored<unknown>>();
  readonly #subscribers = new Set<Subscriber>();
  readonly #reconnects = new Listeners<SimulatedProcess | undefined>();
  #revision = 0;

  constructor(timeline: Timeline, random: Random) {
    this.#timeline = timeline;
    this.#random = random;
  }

  get keys(): string[] {
    return [...this.#records.keys()];
  }

  wipe(): void {
    this.#records.clear();
    this.#revision = 0;
  }

  /** Tells one process, or all, that its connection is back. */
  reconnect(process?: SimulatedProcess): void {
    this.#reconnects.emit(process);
  }

  clientFor(process: SimulatedProcess): FleetStore {
    const onGap = (listener: () => void): Cancel =>
      this.#reconnects.add((which) => {
        if (!which || which === process) process.deliver(this.#random.between(0, 500), listener);
      });
    return {
      identity: this.#table(process),
      leader: this.#table(process),
      plan: this.#planTable(process),
      leases: this.#table(process),
      empty: () => this.#call(process, () => this.wipe()),
      onGap,
    };
  }

  #planTable<Value>(process: SimulatedProcess): Table<Value> {
    const table = this.#table<Value>(process);
    const refuse = (): never => {
      throw new FlotillaError("unavailable", "the plan cannot be read");
    };
    return {
      ...table,
      get: (key) => table.get(key).then((stored) => (process.cannotReadPlan ? refuse() : stored)),
      subscribe: (filter, listener) =>
        table.subscribe(filter, (stored) => process.cannotReadPlan || listener(stored)),
    };
  }

  #table<Value>(process: SimulatedProcess): Table<Value> {
    return {
      get: (key) => this.#call(process, () => this.#records.get(key) as Stored<Value> | undefined),
      put: (key, value, revision) => this.#call(process, () => this.#put(key, value, revision)),
      keys: (filter) => this.#call(process, () => this.keys.filter((key) => matches(filter, key))),
      remove: (key) => this.#call(process, () => void this.#records.delete(key)),
      subscribe: (filter, listener) => {
        const subscriber = { process, filter, listener };
        this.#subscribers.add(subscriber);
        return () => void this.#subscribers.delete(subscriber);
      },
    };
  }

  #put(key: string, value: unknown, expected: number): number | undefined {
    if ((this.#records.get(key)?.revision ?? 0) !== expected) return undefined;
    const stored = { key, value, revision: ++this.#revision };
    this.#records.set(key, { ...stored, storedAtMs: this.#timeline.nowMs });
    for (const subscriber of this.#subscribers) {
      const { process, filter } = subscriber;
      if (!matches(filter, key) || !this.#connected(process) || this.#random.chance(this.noticeLoss))
        continue;
      process.deliver(
        this.#delayMs(process),
        () => this.#subscribers.has(subscriber) && subscriber.listener(stored),
      );
    }
    return stored.revision;
  }

  #call<Value>(process: SimulatedProcess, operate: () => Value): Promise<Value> {
    return new Promise((resolve, reject) => {
      const [thereMs, backMs] = [this.#delayMs(process), this.#delayMs(process)];
      const timeOut = (inMs: number): Cancel =>
        process.deliver(inMs, () => reject(new FlotillaError("unavailable", "the store did not answer")));
      const sent = this.#connected(process);
      if (!sent || thereMs + backMs > TIMEOUT_MS) timeOut(TIMEOUT_MS);
      if (!sent) return;
      this.#timeline.after(thereMs, () => {
        const value = this.up ? operate() : undefined;
        if (this.#connected(process)) process.deliver(backMs, () => resolve(value as Value));
        else timeOut(TIMEOUT_MS - thereMs);
      });
    });
  }

  #connected(process: SimulatedProcess): boolean {
    return this.up && process.alive && !process.partitioned;
  }

  /** Mostly short, now and then as long as the process's network allows. */
  #delayMs({ maxDelayMs }: SimulatedProcess): number {
    return 0.1 + this.#random.between(0, 1) ** 3 * maxDelayMs;
  }
}
