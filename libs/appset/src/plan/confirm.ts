import type { Application } from "@flotilla/proto";
import type { CompleteGeneration } from "../generate.ts";
import { unwantedApps } from "./plan.ts";

declare const agreed: unique symbol;

/** An Application that two complete generations both left out. The code that deletes takes nothing else. */
export type ConfirmedUnwanted = Application & { readonly [agreed]: true };

/** The candidates, if a second generation from fresh reads leaves out exactly the same; else undefined. */
export function confirmDeletions(
  candidates: readonly Application[],
  fresh: CompleteGeneration,
  owned: ReadonlyMap<string, Application>,
): readonly ConfirmedUnwanted[] | undefined {
  const again = new Set(unwantedApps(fresh, owned).map(({ metadata }) => metadata.uid));
  const agrees =
    again.size === candidates.length && candidates.every(({ metadata }) => again.has(metadata.uid));
  return agrees ? (candidates as readonly ConfirmedUnwanted[]) : undefined;
}
