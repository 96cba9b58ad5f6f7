import { createHash } from "node:crypto";
import { resourceKey } from "@flotilla/proto";
import type { ObjectAddress } from "./types.ts";

export interface HeldPrune {
  /** Identifies exactly these objects, UIDs included. */
  readonly digest: string;
  readonly count: number;
  readonly total: number;
}

/**
 * The deletion brake. It holds an automated prune of at least `minimum` objects that would leave less
 * than half of the app; a minimum of 0 turns it off. `kept` counts the live objects that Git still describes.
 */
export function heldPrune(
  doomed: readonly { readonly address: ObjectAddress; readonly uid: string }[],
  kept: number,
  minimum: number,
): HeldPrune | undefined {
  if (minimum === 0 || doomed.length < minimum || kept >= doomed.length) return undefined;
  const identities = doomed.map(({ address, uid }) => `${resourceKey(address)}/${uid}`).sort();
  const digest = createHash("sha256").update(identities.join("\n")).digest("hex").slice(0, 16);
  return { digest, count: doomed.length, total: doomed.length + kept };
}

export function describeHeldPrune({ count, total, digest }: HeldPrune, appName: string): string {
  return `waiting for approval to prune ${count} of ${total} objects (set ${digest}): run "flotilla app approve ${appName}"`;
}
