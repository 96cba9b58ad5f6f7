import { Semaphore } from "@flotilla/runtime";

export interface RenderLimits {
  readonly perLane: number;
  readonly total: number;
}

const LIMITS: RenderLimits = { perLane: 256, total: 1_024 };

/**
 * Bounds the renders that a shard has asked for and not yet been given. Each open call costs both ends a
 * message every few seconds, and has a deadline that a long queue in the repo-server would use up.
 * A lane can always have one, so that lanes which hang cannot stop the others.
 */
export class RenderGate {
  readonly #lanes = new Map<string, Semaphore>();
  readonly #total: Semaphore;

  constructor(private readonly limits: RenderLimits = LIMITS) {
    this.#total = new Semaphore(limits.total);
  }

  /** Aborting `signal` ends the wait. */
  async run<Value>(name: string, signal: AbortSignal, work: () => Promise<Value>): Promise<Value> {
    const lane = this.#lanes.get(name) ?? new Semaphore(this.limits.perLane);
    this.#lanes.set(name, lane);
    try {
      return await lane.run(signal, () => (lane.held === 1 ? work() : this.#total.run(signal, work)));
    } finally {
      if (lane.held === 0 && this.#lanes.get(name) === lane) this.#lanes.delete(name);
    }
  }
}
