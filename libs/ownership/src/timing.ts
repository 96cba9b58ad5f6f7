/** The times on which one-writer safety rests. Every process of a fleet must be given the same. */
export type LeaseTiming = {
  /** How long a lease runs, from when its renewal was sent. */
  readonly leaseTtlMs: number;
  /** How long after its lease has ended a write may still be under way. */
  readonly writeWindowMs: number;
};

export const DEFAULT_TIMING: LeaseTiming = { leaseTtlMs: 8_000, writeWindowMs: 2_000 };

/** How much faster one monotonic clock may run than another. */
export const MAX_CLOCK_RATE_RATIO = 1.1;

export function heartbeatIntervalMs({ leaseTtlMs }: LeaseTiming): number {
  return Math.min(1_000, leaseTtlMs / 8);
}

/** After this long without a heartbeat a shard is given no more clusters, though it keeps those it has. */
export function silenceMs({ leaseTtlMs }: LeaseTiming): number {
  return leaseTtlMs * 0.4;
}

/** From seeing a lease's last renewal until nothing written under it can still be under way. */
export function fenceMs({ leaseTtlMs, writeWindowMs }: LeaseTiming): number {
  return (leaseTtlMs + writeWindowMs) * MAX_CLOCK_RATE_RATIO;
}
