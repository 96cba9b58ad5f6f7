import {
  type Application,
  ArgoAnnotation,
  kubeTime,
  normalizeRepoUrl,
  type Operation,
  revisionsOf,
  sourcesOf,
} from "@flotilla/proto";
import type { PlannedApp } from "../plan/plan.ts";
import { describeStep } from "./describe.ts";
import { type AppProgress, enter, isCompared, isOperating, observe } from "./progress.ts";
import { type Step, stepNumber } from "./steps.ts";

/** An Application is not asked to refresh again sooner than this after it was compared. */
export const REFRESH_SPACING_MS = 2000;

export type Rollout = {
  /** Store this before acting on the rest, so that a new leader counts the syncs under way. */
  readonly progress: readonly AppProgress[];
  readonly syncs: readonly { readonly live: Application; readonly operation: Operation }[];
  readonly refreshes: readonly Application[];
  /** It waits for a comparison, so look again after `REFRESH_SPACING_MS`. */
  readonly awaitsComparison: boolean;
  /** The first step that is not done. */
  readonly activeStep: number | undefined;
  /** What that step waits for, or which of its Applications have failed. */
  readonly activeState?: string;
  /** The names of the Applications that need a sync, and that no step selects. */
  readonly unselected?: readonly string[];
};

type Member = { readonly planned: PlannedApp; readonly step: number; progress: AppProgress };

function isDone({ planned: { live }, progress }: Member): boolean {
  const { sync, health } = live?.status ?? {};
  return progress.status === "Healthy" && health?.status === "Healthy" && sync?.status !== "Unknown";
}

/** A sync of the previous revision that is still running takes up room too. */
function isBusy({ planned: { live }, progress: { status } }: Member): boolean {
  return (
    status === "Pending" ||
    status === "Progressing" ||
    (status === "Waiting" && live !== undefined && isOperating(live))
  );
}

/** What each source follows, with the revision that this was last resolved to. */
function tracked({ planned: { live } }: Member): [ref: string, revision: string | undefined][] {
  const revisions = revisionsOf(live?.status?.sync);
  return sourcesOf(live?.spec ?? {}).map(({ repoURL, chart = "", tagPrefix = "", targetRevision }, index) => [
    `${normalizeRepoUrl(repoURL)} ${chart} ${tagPrefix}${targetRevision || "HEAD"}`,
    revisions[index],
  ]);
}

function comparedAtMs(live: Application | undefined): number {
  return Date.parse(live?.status?.reconciledAt ?? "") || 0;
}

/**
 * Applications learn of a commit one by one, so an earlier step can look Healthy only because it has not
 * looked yet. Returns those that must look again before `waiting` may start.
 */
function unsure(earlier: readonly Member[], waiting: readonly Member[]): Member[] {
  const seen = new Map<string, Set<string | undefined>>();
  for (const [ref, revision] of waiting.flatMap(tracked))
    seen.set(ref, (seen.get(ref) ?? new Set()).add(revision));
  const sinceMs = waiting.reduce(
    (latest, { progress }) => Math.max(latest, Date.parse(progress.lastTransitionTime ?? "") || 0),
    0,
  );
  const disputed = new Set<string>();
  const behind = earlier.filter((member) =>
    tracked(member).some(([ref, revision]) => {
      const revisions = seen.get(ref);
      if (!revisions) return comparedAtMs(member.planned.live) <= sinceMs;
      const differs = revisions.size > 1 || !revisions.has(revision);
      if (differs) disputed.add(ref);
      return differs;
    }),
  );
  // Of two revisions of one branch, either may be the old one.
  return [...behind, ...waiting.filter((member) => tracked(member).some(([ref]) => disputed.has(ref)))];
}

/** Pinned, so that a commit that arrives meanwhile cannot skip the earlier steps. */
function syncOperation({ app, prunes }: PlannedApp, { targetRevisions }: AppProgress): Operation {
  const { syncPolicy, sources } = app.spec;
  const pinned = sources ? { revisions: targetRevisions } : { revision: targetRevisions[0] };
  return {
    initiatedBy: { username: "applicationset-controller", automated: true },
    info: [{ name: "Reason", value: "Its step of the ApplicationSet's RollingSync has come" }],
    sync: { ...pinned, prune: prunes, syncOptions: syncPolicy?.syncOptions },
    retry: syncPolicy?.retry ?? { limit: 5 },
  };
}

/** One move of a RollingSync. Safe to repeat: a Pending Application is asked to sync until it has started. */
export function advanceRollout(
  steps: readonly Step[],
  apps: readonly PlannedApp[],
  stored: readonly AppProgress[],
  wallMs: number,
): Rollout {
  const now = kubeTime(wallMs);
  const previous = new Map(stored.map((progress) => [progress.application, progress]));
  const members = apps.map((planned): Member => {
    const step = stepNumber(steps, planned.app.labels);
    return { planned, step, progress: observe(planned, previous.get(planned.app.name), step, now) };
  });
  members.sort((a, b) => (a.planned.app.name < b.planned.app.name ? -1 : 1));

  const activeStep =
    steps.findIndex((_, index) => !members.every((member) => member.step !== index + 1 || isDone(member))) +
    1;
  const active = members.filter(({ step }) => step === activeStep);
  const waiting = active.filter(
    ({ planned, progress }) =>
      progress.status === "Waiting" &&
      isCompared(planned) &&
      planned.live?.status?.sync?.status === "OutOfSync" &&
      !isOperating(planned.live),
  );
  const busy = active.filter(isBusy);
  const room = Math.max(0, (steps[activeStep - 1]?.capacity(active.length) ?? 0) - busy.length);
  const next = waiting.slice(0, room);
  const stale =
    next.length > 0
      ? unsure(
          members.filter(({ step }) => step > 0 && step < activeStep),
          next,
        )
      : [];
  if (stale.length === 0) for (const member of next) member.progress = enter(member.progress, "Pending", now);

  const mayRefresh = (live: Application): boolean =>
    live.metadata.annotations?.[ArgoAnnotation.refresh] === undefined &&
    wallMs - comparedAtMs(live) >= REFRESH_SPACING_MS;
  return {
    progress: members.filter(({ step }) => step > 0).map(({ progress }) => progress),
    syncs: active.flatMap(({ planned, planned: { live }, progress }) =>
      live && progress.status === "Pending" && !isOperating(live)
        ? [{ live, operation: syncOperation(planned, progress) }]
        : [],
    ),
    refreshes: stale.flatMap(({ planned: { live } }) => (live && mayRefresh(live) ? [live] : [])),
    awaitsComparison: stale.length > 0,
    activeStep: activeStep || undefined,
    activeState: describeStep(active.filter((member) => !isDone(member))),
    unselected: members.flatMap(({ step, planned }) =>
      step < 0 && planned.live?.status?.sync?.status === "OutOfSync" ? planned.app.name : [],
    ),
  };
}
