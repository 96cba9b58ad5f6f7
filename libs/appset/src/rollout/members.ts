import { isDeepStrictEqual } from "node:util";
import { kubeTime, RENDER_FAILURE, type RolloutRecord } from "@flotilla/proto";
import type { Entry } from "./entry.ts";
import { failureOf, isCleanlyWaiting, observe, wasDiverted } from "./progress.ts";
import { blindness, comparedAtMs, failsToRender, lastDeploymentId } from "./reading.ts";
import type { Survey, Surveyed } from "./survey.ts";

/** For this long after a rollout's start, a render error from before the start does not count as a failure. */
const RENDER_RECHECK_MS = 30_000;

/** One Application of a step, as it is now. */
export type Member = Pick<Surveyed, "planned" | "live" | "name" | "step" | "refs"> & {
  readonly entry: Entry;
  readonly failure: string | undefined;
  /** Its render error may be the last commit's, so it must look again before it counts as failed. */
  readonly needsRecheck: boolean;
};

/**
 * Whether the last rollout left the Application at a revision that may be bad. If so, a rollback still returns to
 * the deployment before that one. Otherwise an unrelated commit would make the bad revision the rollback's target.
 */
function isLeftOver({ rollback, phase }: Entry, { previous }: RolloutRecord): boolean {
  return (
    rollback !== "done" && (!previous?.finishedAt || previous.state === "RollingBack" || phase !== "Healthy")
  );
}

function originOf(
  { live, previous }: Surveyed,
  record: RolloutRecord,
  isRestart: boolean,
): Pick<Entry, "from" | "isUpdated" | "rollback"> {
  const latest = lastDeploymentId(live);
  if (!live || !previous || (isRestart && !(previous.spec && isLeftOver(previous, record))))
    return { from: latest, isUpdated: false, rollback: undefined };
  const { spec, phase, from, isUpdated, rollback } = previous;
  if (!spec) return { from: latest, isUpdated: phase === "Pending" || phase === "Progressing", rollback };
  // A sync by hand after a rollback is deliberate, so it does not count as an update to roll back.
  const hasDeployed = latest > from && !record.aborted?.rollback;
  return { from, isUpdated: isUpdated || hasDeployed, rollback: isRestart ? undefined : rollback };
}

/**
 * A budget passes an unreachable canary, but not one that the revision broke before its cluster or shard was lost.
 * A sync that failed without the Application ever being Synced is not remembered: the outage may be its cause.
 */
function withLastSighting(
  live: Member["live"],
  { wasBroken, synced }: Entry,
  reason: string | undefined,
): { readonly wasBroken: boolean; readonly reason: string | undefined } {
  if (!blindness(live)) {
    const hasRevision = synced !== undefined || live?.status?.health?.status === "Degraded";
    return { wasBroken: reason !== undefined && hasRevision, reason };
  }
  const isRecalled = wasBroken && reason !== RENDER_FAILURE;
  return { wasBroken, reason: isRecalled ? `${reason}, and was failing when last seen` : reason };
}

/** With `isRestart`, `record` has just begun, and every Application starts from Waiting. */
export function membersOf(
  { apps, targets }: Survey,
  record: RolloutRecord,
  isRestart: boolean,
  wallMs: number,
): Member[] {
  const now = kubeTime(wallMs);
  const startedMs = Date.parse(record.startedAt);
  return apps.map((app): Member => {
    const { planned, live, name, step, refs, spec, previous, reported, stored } = app;
    const known = refs.map((ref) => targets.byRef.get(ref) ?? "");
    const revisions = known.some(Boolean) ? known : [];
    const hasSeen =
      reported.length > 0
        ? isDeepStrictEqual(reported, revisions)
        : app.hadSeen && `${stored}` === `${revisions}`;
    const kept = isRestart ? undefined : previous;
    const observed = observe(
      planned,
      {
        ...originOf(app, record, isRestart),
        phase: kept?.phase ?? "Waiting",
        since: kept?.since || now,
        synced: kept?.synced,
        wasBroken: previous?.wasBroken ?? false,
        revisions,
        spec,
        isBehind: !hasSeen,
      },
      record,
      now,
    );
    // It has not got this rollout's manifests, so a rollback leaves it at what it has now.
    const isUntouched = live && !record.aborted?.rollback && isCleanlyWaiting(live, observed);
    const entry = isUntouched ? { ...observed, from: lastDeploymentId(live), isUpdated: false } : observed;
    const diversion =
      !record.aborted && wasDiverted(live, entry) ? "has been synced to another revision" : undefined;
    const needsRecheck =
      failsToRender(live) && comparedAtMs(live) <= startedMs && wallMs < startedMs + RENDER_RECHECK_MS;
    const { wasBroken, reason } = withLastSighting(live, entry, failureOf(live, entry) ?? diversion);
    const failure = planned.problem ?? (needsRecheck ? undefined : reason);
    return { planned, live, name, step, refs, entry: { ...entry, wasBroken }, failure, needsRecheck };
  });
}

export function isDone({ live, entry, failure, needsRecheck }: Member): boolean {
  return entry.phase === "Healthy" && live?.status?.health?.status === "Healthy" && !failure && !needsRecheck;
}
