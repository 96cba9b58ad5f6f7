import type { Application } from "@flotilla/proto";
import { comparedAtMs } from "./reading.ts";

/** The revisions of one Application's refs. Each list has one entry for each source. */
export type Sighting = {
  readonly live: Application | undefined;
  /** From `refKey`. */
  readonly refs: readonly string[];
  /** The rollout's revisions, as stored for it. */
  readonly stored: readonly string[];
  /** Whether it had reported those. */
  readonly hadSeen: boolean;
  /** Empty while its status cannot be trusted. */
  readonly reported: readonly string[];
};

export type Targets = {
  readonly byRef: ReadonlyMap<string, string>;
  /** For each ref whose target some Application does not report: those, and the ones that do. */
  readonly disputes: readonly { readonly dissenters: Application[]; readonly holders: Application[] }[];
};

type Vote = {
  readonly live: Application;
  readonly revision: string;
  /** The Application reported the target before, and now reports another revision. */
  readonly hasMoved: boolean;
};

function latest(votes: readonly Vote[]): string | undefined {
  return votes.toSorted((a, b) => comparedAtMs(b.live) - comparedAtMs(a.live))[0]?.revision;
}

function choose(stored: string | undefined, votes: readonly Vote[], sinceMs: number): string | undefined {
  if (stored === undefined) return latest(votes);
  const moved = latest(votes.filter(({ hasMoved }) => hasMoved));
  if (moved !== undefined || votes.some(({ revision }) => revision === stored)) return moved ?? stored;
  // No Application reports the stored target any more, so use the newest revision reported since the rollout began.
  return latest(votes.filter(({ live }) => comparedAtMs(live) > sinceMs)) ?? stored;
}

/**
 * The revision to deploy for each ref. Applications learn of a commit one by one, and two commits do not show
 * which is the newer. So the target moves only when an Application that had reported it reports another:
 * one that is merely late cannot restart a rollout, or end an abort. `sinceMs` is when the rollout began.
 */
export function chooseTargets(sightings: readonly Sighting[], sinceMs: number): Targets {
  const polls = new Map<string, { stored?: string; readonly votes: Vote[] }>();
  for (const { live, refs, stored, hadSeen, reported } of sightings) {
    for (const [index, ref] of refs.entries()) {
      const poll = polls.get(ref) ?? { votes: [] };
      polls.set(ref, poll);
      const [before, revision] = [stored[index], reported[index]];
      poll.stored ??= before || undefined;
      if (live && revision)
        poll.votes.push({ live, revision, hasMoved: hadSeen && Boolean(before) && revision !== before });
    }
  }
  const byRef = new Map<string, string>();
  const disputes: Targets["disputes"][number][] = [];
  for (const [ref, { stored, votes }] of polls) {
    const target = choose(stored, votes, sinceMs);
    if (target === undefined) continue;
    byRef.set(ref, target);
    const dissenters = votes.flatMap(({ live, revision }) => (revision === target ? [] : [live]));
    if (dissenters.length === 0) continue;
    const holders = votes.flatMap(({ live, revision }) => (revision === target ? [live] : []));
    disputes.push({ dissenters, holders });
  }
  return { byRef, disputes };
}
