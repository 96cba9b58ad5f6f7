export const FLEET_COMMAND_SUBJECT = "flotilla.fleet.command";

export function explainSubject(incarnation: string): string {
  return `flotilla.shard.${incarnation}.explain`;
}

/** The ConfigMap on the hub that records the fleet's generation. */
export const FLEET_CONFIG_MAP = "flotilla-fleet";
