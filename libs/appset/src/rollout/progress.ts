import { isDeepStrictEqual } from "node:util";
import {
  type Application,
  type ApplicationSetStatus,
  type ApplicationSpec,
  isUnfinished,
  revisionsOf,
  sourcesOf,
} from "@flotilla/proto";
import type { PlannedApp } from "../plan/plan.ts";
import { canonical } from "../template/canonical.ts";

export type AppProgress = NonNullable<ApplicationSetStatus["applicationStatus"]>[number];
type Phase = "Waiting" | "Pending" | "Progressing" | "Healthy";

const MESSAGES: Readonly<Record<Phase, string>> = {
  Waiting: "Has changes, and waits for its turn",
  Pending: "Its sync has been requested",
  Progressing: "Syncing, or not healthy yet",
  Healthy: "Synced and healthy at the target revision",
};

function comparedPart(spec: Pick<ApplicationSpec, "source" | "sources" | "destination">): unknown {
  return canonical({ sources: [...sourcesOf(spec)], destination: spec.destination });
}

/** Whether the Application's status describes the spec that the set wants. */
export function isCompared({ live, steps }: PlannedApp): boolean {
  const sync = live?.status?.sync;
  if (
    !live ||
    !sync ||
    steps.some(({ path }) => /^\/spec\/(source|destination|ignoreDifferences)/.test(path))
  )
    return false;
  return !sync.comparedTo || isDeepStrictEqual(comparedPart(sync.comparedTo), comparedPart(live.spec));
}

export function isOperating({ operation, status }: Application): boolean {
  return operation !== undefined || isUnfinished(status?.operationState);
}

function hasStarted(
  { status }: Application,
  { lastTransitionTime = "", targetRevisions }: AppProgress,
): boolean {
  const state = status?.operationState;
  if (!state || state.operation?.sync?.dryRun) return false;
  if (Date.parse(state.startedAt) < Date.parse(lastTransitionTime)) return false;
  // Times are whole seconds, so the previous revision's sync can seem to have started just as late.
  const revisions = revisionsOf(state.syncResult);
  return revisions.length === 0 || isDeepStrictEqual(revisions, targetRevisions);
}

export function enter(progress: AppProgress, phase: Phase, now: string): AppProgress {
  return progress.status === phase
    ? progress
    : { ...progress, status: phase, message: MESSAGES[phase], lastTransitionTime: now };
}

/** Moves one Application along by what it reports. Only its step's turn moves it from Waiting to Pending. */
export function observe(
  planned: PlannedApp,
  previous: AppProgress | undefined,
  step: number,
  now: string,
): AppProgress {
  const { app, live } = planned;
  const targetRevisions = revisionsOf(live?.status?.sync);
  const identity = { application: app.name, step: String(step), targetRevisions };
  const progress =
    previous && isDeepStrictEqual(previous.targetRevisions, targetRevisions)
      ? { ...previous, ...identity }
      : enter({ ...identity, status: "", message: "" }, "Waiting", now);
  if (!live || !isCompared(planned)) return enter(progress, "Waiting", now);
  if (progress.status === "Healthy") return progress;
  if (live.status?.sync?.status === "Synced") {
    return enter(
      progress,
      live.status.health?.status === "Healthy" && !isOperating(live) ? "Healthy" : "Progressing",
      now,
    );
  }
  return progress.status === "Pending" && hasStarted(live, progress)
    ? enter(progress, "Progressing", now)
    : progress;
}
