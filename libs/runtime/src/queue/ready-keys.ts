import { PRIORITIES, type Priority } from "./types.ts";

export function moreUrgent(one: Priority, other: Priority | undefined): Priority {
  return other !== undefined && PRIORITIES.indexOf(other) < PRIORITIES.indexOf(one) ? other : one;
}

/** Keys waiting for a worker: first in, first out within a priority. A key is under one priority only. */
export class ReadyKeys {
  /** When each key became ready. */
  readonly #since: Record<Priority, Map<string, number>> = {
    requested: new Map(),
    change: new Map(),
    periodic: new Map(),
  };

  get size(): number {
    return this.#since.requested.size + this.#since.change.size + this.#since.periodic.size;
  }

  has(priority: Priority): boolean {
    return this.#since[priority].size > 0;
  }

  /** A key that is already there keeps its place, unless it has become more urgent. */
  add(key: string, priority: Priority, nowMs: number): void {
    const current = this.#priorityOf(key);
    if (moreUrgent(priority, current) === current) return;
    if (current) this.#since[current].delete(key);
    this.#since[priority].set(key, nowMs);
  }

  take(priority: Priority): string | undefined {
    const [key] = this.#since[priority].keys();
    if (key !== undefined) this.#since[priority].delete(key);
    return key;
  }

  delete(key: string): void {
    for (const priority of PRIORITIES) this.#since[priority].delete(key);
  }

  clear(): void {
    for (const priority of PRIORITIES) this.#since[priority].clear();
  }

  oldestAgeMs(nowMs: number): number {
    return nowMs - Math.min(...PRIORITIES.map((one) => this.#since[one].values().next().value ?? nowMs));
  }

  /** How many keys go before this one, or undefined if it is not ready. */
  ahead(key: string): number | undefined {
    const index = PRIORITIES.flatMap((priority) => [...this.#since[priority].keys()]).indexOf(key);
    return index < 0 ? undefined : index;
  }

  #priorityOf(key: string): Priority | undefined {
    return PRIORITIES.find((priority) => this.#since[priority].has(key));
  }
}
