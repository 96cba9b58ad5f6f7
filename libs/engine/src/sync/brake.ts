import { createHash } from "node:crypto";
import { resourceKey } from "@flotilla/proto";
import type { ObjectAddress } from "./observation.ts";

export interface HeldPrune {
  /** Identifies exactly these objects, UIDs included. */
  readonly digest: string;
  readonly count: number;
  readonly total: number;
}

export interface DoomedObject {
  readonly address: ObjectAddress;
  readonly uid: string;
  /** How many more objects its deletion takes along that count for the brake: an ApplicationSet's apps. */
  readonly dependants?: number;
}

/**
 * The deletion brake. It holds an automated prune of at least `minimum` objects that would leave less
 * than half of the app; a minimum of 0 turns it off. `kept` counts the live objects that Git still describes,
 * and `pruned` those that the same sync has deleted already.
 */
export function heldPrune(
  doomed: readonly DoomedObject[],
  kept: number,
  minimum: number,
  pruned = 0,
): HeldPrune | undefined {
  const count = doomed.reduce((sum, { dependants = 0 }) => sum + 1 + dependants, 0);
  if (minimum === 0 || count === 0 || count + pruned < minimum || kept >= count + pruned) return undefined;
  return { digest: pruneDigest(doomed), count, total: count + kept };
}

export function pruneDigest(doomed: readonly DoomedObject[]): string {
  const identities = doomed.map(({ address, uid }) => `${resourceKey(address)}/${uid}`).sort();
  return createHash("sha256").update(identities.join("\n")).digest("hex").slice(0, 16);
}

export function describeHeldPrune({ count, total, digest }: HeldPrune, appName: string): string {
  return `waiting for approval to prune ${count} of ${total} objects (set ${digest}): run "flotilla app approve ${appName}"`;
}

/** The hold in a message of `describeHeldPrune`. */
export function readHeldPrune(message: string): HeldPrune | undefined {
  const [, count, total, digest] =
    /approval to prune (\d+) of (\d+) objects \(set (\w+)\)/.exec(message) ?? [];
  return digest ? { count: Number(count), total: Number(total), digest } : undefined;
}
