import type { LeaseRecord, Move, Plan } from "@flotilla/proto";
import type { Size } from "../placement/size.ts";
import { DEFAULT_TIMING, type LeaseTiming } from "../timing.ts";

export type Policy = LeaseTiming & {
  /** How long a shard may finish nothing, or go without the hub, before it loses its clusters. */
  readonly stuckAfterMs: number;
  /** Limits on the moves by choice: for memory, for balance, or to honour a preference. */
  readonly maxConcurrentMoves: number;
  readonly movesPerMinute: number;
  /** How long a planned move waits for the new owner's cache. */
  readonly warmTimeoutMs: number;
  /** The first wait of a quarantined cluster. It doubles with each failed retry. */
  readonly quarantineRetryMs: number;
  /** The fewest apps that a part of a cluster is made with. 0 splits none. */
  readonly minPartApps?: number;
};

export const DEFAULT_MIN_PART_APPS = 50;

export const DEFAULT_POLICY: Policy = {
  ...DEFAULT_TIMING,
  stuckAfterMs: 18_000,
  maxConcurrentMoves: 4,
  movesPerMinute: 60,
  warmTimeoutMs: 300_000,
  quarantineRetryMs: 30_000,
};

/** A cluster that needs an owner. */
export type WantedCluster = {
  readonly name: string;
  readonly preferredShard?: string;
  readonly apps: number;
  /** The positions of its apps, in ascending order. Without them it is never split. */
  readonly positions?: () => readonly number[];
};

export type SeenLease = {
  readonly record: LeaseRecord;
  readonly revision: number;
  /** When its holder's last write was first seen, on the observer's clock. */
  readonly heardAtMs: number;
  /** How old that write already was then. It rests on wall clocks, so it is shown and never acted on. */
  readonly heardLateByMs?: number;
};

/** What a coordinator knows at one moment. */
export type Observation = {
  readonly nowMs: number;
  readonly wallMs: number;
  /** Since when the store has been readable without a break. Silence before that counts against nobody. */
  readonly readableSinceMs: number;
  /** By server. */
  readonly clusters: ReadonlyMap<string, WantedCluster>;
  /** By lease id, in the order first seen. */
  readonly leases: ReadonlyMap<string, SeenLease>;
};

export type KnownSize = {
  readonly size: Size;
  /** The lease and epoch under which it was last reported. */
  readonly grant: string;
  /** The size under the former owner, while the present one may not have seen all of the cluster. */
  readonly inherited?: Size;
};

/** The need at which a shard had to give a cluster away because it was full. */
export type FullMark = { readonly needBytes: number; readonly untilMs: number };

/** What a leader carries from one decision to the next. If it is lost, waits start again and sizes are learnt again. */
export type Memory = {
  /** Since when each watched condition has held. */
  readonly since: ReadonlyMap<string, number>;
  /** By server, the time until which the cluster is left out of optional moves and splits. */
  readonly restingUntil: ReadonlyMap<string, number>;
  /** When each optional move of the last minute began. */
  readonly moveStarts: readonly number[];
  /** By server. */
  readonly sizes?: ReadonlyMap<string, KnownSize>;
  /** By lease id. */
  readonly fullMarks?: ReadonlyMap<string, FullMark>;
};

export const NO_MEMORY: Memory = { since: new Map(), restingUntil: new Map(), moveStarts: [] };

export type Decision = {
  /** The very object that was given, if nothing changed. It must be stored before anything else is done. */
  readonly plan: Plan;
  readonly memory: Memory;
  readonly moves: readonly Move[];
  /** Lease ids. */
  readonly revoke: readonly string[];
  readonly remove: readonly string[];
  /** When a wait that holds up a cluster ends. */
  readonly wakeAtMs: number;
};

export function firstPlan(generation: number): Plan {
  return {
    generation,
    sequence: 1,
    recovering: generation > 1,
    assignments: {},
    drained: [],
    leaving: [],
    evictions: {},
    balancedFor: [],
    moves: [],
  };
}
