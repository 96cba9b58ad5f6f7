import { failedSyncOf } from "@flotilla/proto";
import { listSome } from "../brake/hold.ts";
import type { PlannedApp } from "../plan/plan.ts";
import { type AppProgress, isOperating } from "./progress.ts";

const NAMES_SHOWN = 3;

type Unfinished = { readonly planned: PlannedApp; readonly progress: AppProgress };

function failureOf({ planned: { app, live }, progress }: Unfinished): string[] {
  // What an Application says before its turn is about the last revision, and this one may be the cure.
  const isDue = progress.status === "Waiting" || progress.status === "Pending";
  const { sync, health } = live?.status ?? {};
  if (sync?.status === "Unknown") return [`${app.name} cannot be compared`];
  if (!live || isDue) return [];
  if (health?.status === "Degraded") return [`${app.name} is Degraded`];
  const hasFailed = !isOperating(live) && failedSyncOf(live) !== undefined;
  return hasFailed ? [`the sync of ${app.name} failed`] : [];
}

/** The state of a step with these Applications left, as a clause that follows "which". */
export function describeStep(unfinished: readonly Unfinished[]): string | undefined {
  const failures = unfinished.flatMap(failureOf);
  if (failures.length > 0) return `is halted: ${listSome(failures, NAMES_SHOWN, "; ")}`;
  const names = unfinished.map(({ planned }) => planned.app.name);
  return names.length > 0 ? `waits for ${listSome(names, NAMES_SHOWN, ", ")}` : undefined;
}

export function describeUnselected(names: readonly string[]): string | undefined {
  if (names.length === 0) return undefined;
  const listed = listSome(names.toSorted(), 10, ", ");
  return `no step of the RollingSync selects ${listed}, so the set never syncs ${names.length > 1 ? "them" : "it"}`;
}
