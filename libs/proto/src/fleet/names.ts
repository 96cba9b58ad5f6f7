export const FLEET_COMMAND_SUBJECT = "flotilla.fleet.command";

export function explainSubject(incarnation: string): string {
  return `flotilla.shard.${incarnation}.explain`;
}

export function shadowSubject(incarnation: string): string {
  return `flotilla.shard.${incarnation}.shadow`;
}

export const SETS_SHADOW_SUBJECT = "flotilla.fleet.sets-shadow";

/** The ConfigMap on the hub that records the fleet's generation. */
export const FLEET_CONFIG_MAP = "flotilla-fleet";

/** Stored reasons are read as plain strings, so that a newer release can add one. */
export const MOVE_REASONS = [
  "assigned",
  "rebalance",
  "preference",
  "drain",
  "shard-left",
  "shard-lost",
  "shard-stuck",
  "hub-lost",
  "unreachable",
  "quarantine",
  "quarantine-retry",
  "removed",
  "split",
  "join",
] as const;
export type MoveReason = (typeof MOVE_REASONS)[number];
