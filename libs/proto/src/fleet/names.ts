export const FLEET_COMMAND_SUBJECT = "flotilla.fleet.command";

export function explainSubject(incarnation: string): string {
  return `flotilla.shard.${incarnation}.explain`;
}

/** The ConfigMap on the hub that records the fleet's generation. */
export const FLEET_CONFIG_MAP = "flotilla-fleet";

export const SHARD_STATES = [
  "active",
  "draining",
  "drained",
  "held",
  "ailing",
  "silent",
  "stuck",
  "lost",
  "duplicate",
] as const;
export type ShardState = (typeof SHARD_STATES)[number];

export const CLUSTER_STATES = ["owned", "moving", "unassigned", "quarantined"] as const;
export type ClusterState = (typeof CLUSTER_STATES)[number];

/** Stored reasons are read as plain strings, so that a newer release can add one. */
export const MOVE_REASONS = ["assigned", "rebalance", "preference", "drain", "shard-left", "shard-lost", "shard-stuck", "hub-lost", "unreachable", "quarantine", "quarantine-retry", "removed"] as const;
export type MoveReason = (typeof MOVE_REASONS)[number];
