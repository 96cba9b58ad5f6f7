import { createHash } from "node:crypto";
import { type Application, formatDuration } from "@flotilla/proto";
import { describeError, type Flag, flag } from "@flotilla/runtime";
import { invalid } from "../errors.ts";

export type BrakeLimits = {
  readonly enabled: boolean;
  /** A set's deletions are held when there are at least `minimum` and they exceed `percent` of it. */
  readonly minimum: number;
  readonly percent: number;
  /** Deletions are held when all sets together reach this many within `windowMs`. 0 is no limit. */
  readonly fleetLimit: number;
  readonly windowMs: number;
};

/** The fleet's limits with a set's own annotations over them. A malformed one is an error, not a default. */
export function limitsFor(
  annotations: Readonly<Record<string, string>> | undefined,
  fleet: BrakeLimits,
): BrakeLimits {
  const read = <T>(suffix: string, { parse, fallback }: Flag<T>): T => {
    const name = `flotilla/deletion-brake${suffix}`;
    const text = annotations?.[name];
    try {
      return text === undefined ? fallback : parse(text.trim());
    } catch (error) {
      throw invalid(`the annotation ${name} is "${text}": ${describeError(error)}`);
    }
  };
  return {
    enabled: read("", flag.boolean("", fleet.enabled)),
    minimum: read("-min", flag.integer("", fleet.minimum, { min: 1 })),
    percent: read("-percent", flag.integer("", fleet.percent, { max: 100 })),
    fleetLimit: read("-fleet-limit", flag.integer("", fleet.fleetLimit)),
    windowMs: fleet.windowMs,
  };
}

export function digestOf(apps: readonly Application[]): string {
  const identities = apps.map(({ metadata }) => `${metadata.name}/${metadata.uid}`).sort();
  return createHash("sha256").update(identities.join("\n")).digest("hex").slice(0, 16);
}

export type BrakeFacts = {
  /** This set's deletions, closed pull requests aside. */
  readonly count: number;
  readonly setSize: number;
  /** Deletions of all sets, made or wanted within the window, these included. */
  readonly fleetCount: number;
  /** As in `Plan`. */
  readonly hasHomelessRow: boolean;
  readonly alreadyHeld: boolean;
};

/** Why these deletions must wait for approval, if they must. */
export function reasonToHold(
  { count, setSize, fleetCount, hasHomelessRow, alreadyHeld }: BrakeFacts,
  limits: BrakeLimits,
): string | undefined {
  if (!limits.enabled || count === 0) return undefined;
  if (count >= limits.minimum && count * 100 > setSize * limits.percent) {
    return `that is more than ${limits.percent}% of the set's ${setSize}`;
  }
  if (limits.fleetLimit > 0 && fleetCount >= limits.fleetLimit) {
    return `all sets together would delete ${fleetCount} within ${formatDuration(limits.windowMs)}`;
  }
  if (hasHomelessRow) return "a row is skipped, and may be meant to replace an app that would be deleted";
  // Someone who mends a mistake one cluster at a time must not lose the last few on the way.
  return alreadyHeld ? "an earlier hold has been neither approved nor mended in full" : undefined;
}
