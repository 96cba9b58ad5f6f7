import { describeNoRollout, rolloutOfSet, rollsOut } from "@flotilla/control";
import { type ApiRollout, type ApplicationSet, type RolloutState, renderFailureOf } from "@flotilla/proto";
import { shortRevisions } from "../output/text.ts";
import type { Finding } from "./follow.ts";

/** The rollout to print, and why the command fails, if it does. */
export type Verdict = { readonly rollout: ApiRollout; readonly failure?: string };

const STOPPED: readonly RolloutState[] = ["Halted", "RollingBack", "Aborted"];

export function verdictOn(rollout: ApiRollout): Verdict {
  return { rollout, failure: STOPPED.includes(rollout.state) ? rollout.message : renderFailureOf(rollout) };
}

function describeOther({ revisions, failures: [failure], problem }: ApiRollout, revision: string): string {
  const doubt = problem ?? (failure && `${failure.name} ${failure.reason}`);
  const latest = `the latest is of ${shortRevisions(revisions) || "no revision"}`;
  return `no rollout of ${revision} has begun: ${latest}${doubt ? `, and ${doubt}` : ""}`;
}

/**
 * Judges one reading after another, until the rollout has ended. With `revision`, no other rollout counts.
 * `onProgress` gets each reading of the one that does.
 */
export function watcher(
  { revision, step }: { readonly revision?: string; readonly step?: number },
  onProgress: (rollout: ApiRollout) => void,
): (set: ApplicationSet) => Finding<Verdict> {
  let followed: string | undefined;
  let hasRendered = false;
  return (set) => {
    const rollout = rolloutOfSet(set);
    if (!rollout) return { waitsFor: describeNoRollout(set) };
    if (!rollout.isCurrent)
      return { waitsFor: rollout.problem ?? "no coordinator has seen the set's latest change" };
    if (revision !== undefined && !rollsOut(set, revision, step)) {
      if (followed === undefined) {
        // An error that was there at the first reading may be the one that this revision mends.
        const broken = renderFailureOf(rollout);
        hasRendered ||= !broken;
        return broken && hasRendered
          ? { result: { rollout, failure: broken } }
          : { waitsFor: describeOther(rollout, revision) };
      }
      // The followed rollout may have completed between two readings.
      const hasCompleted = rollout.previous?.id === followed && rollout.previous.state === "Complete";
      const failure = `a newer rollout replaced that of ${revision} before it was complete`;
      return { result: { rollout, failure: hasCompleted ? undefined : failure } };
    }
    followed = rollout.id;
    onProgress(rollout);
    const verdict = verdictOn(rollout);
    return verdict.failure || rollout.state === "Complete"
      ? { result: verdict }
      : { waitsFor: rollout.message };
  };
}
