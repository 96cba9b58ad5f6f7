import { type Application, type RolloutRecord, refKey, revisionsOf, sourcesOf } from "@flotilla/proto";
import type { Plan, PlannedApp } from "../plan/plan.ts";
import { type AppProgress, type Entry, readEntry } from "./entry.ts";
import { blindness, comingSpec, isComparedAsPlanned, specDigest } from "./reading.ts";
import { type Step, stepNumber } from "./steps.ts";
import { chooseTargets, type Sighting, type Targets } from "./targets.ts";

/** `problem` is set for an Application whose row the set has to skip. */
export type Candidate = PlannedApp & { readonly problem?: string };

export type Surveyed = Sighting & {
  readonly planned: Candidate;
  readonly name: string;
  readonly step: number;
  readonly spec: string;
  readonly previous: Entry | undefined;
};

export type Survey = {
  /** By step and name. */
  readonly apps: readonly Surveyed[];
  readonly targets: Targets;
  /** Those whose revision or spec differs from the stored one. */
  readonly changed: readonly Surveyed[];
  /** Those that follow a ref whose revision was unknown until now. */
  readonly novel: readonly Surveyed[];
  /** Another controller has written the entries, so the record may describe an older revision. */
  readonly isForeign: boolean;
};

/** A candidate made from the live Application alone, for when its generated row is not available. */
export function asItStands(live: Application): Candidate {
  const { metadata, spec } = live;
  const app = { name: metadata.name, labels: metadata.labels ?? {}, annotations: {}, finalizers: [], spec };
  return { app, live, steps: [], prunes: spec.syncPolicy?.automated?.prune === true };
}

/** A skipped row's Application stays in its step as a failure. Otherwise a canary could drop out unnoticed. */
export function candidatesOf({ apps, skipped }: Plan, owned: ReadonlyMap<string, Application>): Candidate[] {
  const left = [...skipped.keys()].flatMap((name) => owned.get(name) ?? []);
  return [...apps, ...left.map((live) => ({ ...asItStands(live), problem: "has a row that is not valid" }))];
}

/** Reads what the steps' Applications report, and finds what is to be deployed. */
export function survey(
  steps: readonly Step[],
  candidates: readonly Candidate[],
  progress: readonly AppProgress[],
  sinceMs: number,
): Survey {
  const entries = new Map(progress.map((one) => [one.application, readEntry(one)]));
  const apps = candidates.flatMap((planned): Surveyed[] => {
    const { live, app } = planned;
    const step = stepNumber(steps, app.labels);
    if (step < 0) return [];
    const coming = comingSpec(planned);
    const [spec, previous] = [specDigest(coming), entries.get(app.name)];
    const sighting = {
      live,
      refs: sourcesOf(coming).map(refKey),
      stored: previous && (previous.spec ?? spec) === spec ? previous.revisions : [],
      hadSeen: previous?.isBehind === false,
      reported: isComparedAsPlanned(planned) && !blindness(live) ? revisionsOf(live?.status?.sync) : [],
    };
    return [{ ...sighting, planned, name: app.name, step, spec, previous }];
  });
  apps.sort((a, b) => a.step - b.step || (a.name < b.name ? -1 : 1));
  const targets = chooseTargets(apps, sinceMs);
  const changed = apps.filter(
    ({ spec, previous, refs, stored }) =>
      (previous?.spec ?? spec) !== spec ||
      refs.some((ref, index) => stored[index] && stored[index] !== targets.byRef.get(ref)),
  );
  const known = new Set(apps.flatMap(({ refs, stored }) => refs.filter((_, index) => stored[index])));
  const novel = apps.filter(({ refs }) => refs.some((ref) => targets.byRef.has(ref) && !known.has(ref)));
  return {
    apps,
    targets,
    changed,
    novel,
    isForeign: apps.some(({ previous }) => previous && !previous.spec),
  };
}

/** Whether the record has a soak, promotion, abort or end. These cover only the revisions known at the time. */
function hasVerdicts({ steps, aborted, finishedAt }: RolloutRecord): boolean {
  return Boolean(
    aborted || finishedAt || steps.some((one) => one.promoted || one.soakingSince || one.soaked),
  );
}

/**
 * Whether the survey has found something new to deploy. An abort ends only with a change to an Application that was
 * updated, or whose turn it was. If all of those have left the set, a new commit for any other ends it.
 */
export function isNewRollout({ apps, changed, novel }: Survey, last: RolloutRecord | undefined): boolean {
  const moved = last && hasVerdicts(last) ? [...changed, ...novel] : changed;
  if (!last?.aborted) return moved.length > 0;
  const wasReached = ({ previous, step }: Surveyed): boolean =>
    previous !== undefined && (previous.isUpdated || step === last.step);
  return apps.some(wasReached)
    ? moved.some(wasReached)
    : changed.some(({ previous, spec }) => previous?.spec === spec);
}
