import type { Fault } from "./faults.ts";
import type { Random } from "./random.ts";

const GAP_MS = [2_000, 12_000] as const;
/** From well within a lease to well beyond one. */
const DURATION_MS = [1_000, 25_000] as const;
const MEND_MS = 5_000;

export interface PlannedFault {
  readonly fault: Fault;
  readonly atMs: number;
  readonly durationMs: number;
}

/** About two faults at a time, and never two on one target. */
export function planFaults(faults: readonly Fault[], random: Random, lengthMs: number): PlannedFault[] {
  const targets = [...new Set(faults.map(({ target }) => target))];
  const freeAtMs = new Map<string, number>();
  const plan: PlannedFault[] = [];
  for (let atMs = random.between(...GAP_MS); atMs < lengthMs; atMs += random.between(...GAP_MS)) {
    const free = targets.filter((one) => (freeAtMs.get(one) ?? 0) <= atMs);
    // Shards do all the writing, so they are struck twice as often.
    const target = random.pick([...free, ...free.filter((one) => one.startsWith("shard"))]);
    const durationMs = Math.min(random.between(...DURATION_MS), lengthMs - atMs);
    plan.push({ fault: random.pick(faults.filter((fault) => fault.target === target)), atMs, durationMs });
    freeAtMs.set(target, atMs + durationMs + MEND_MS);
  }
  return plan;
}
