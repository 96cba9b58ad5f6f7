import { ROLLOUT_RECORD_CONDITION, type RolloutRecord, type RolloutStep } from "@flotilla/proto";
import type { Member } from "./members.ts";
import type { Policy } from "./policy.ts";
import { sortedDigest } from "./reading.ts";
import { pauseInDoubt } from "./requests.ts";
import type { Group, StepMemory } from "./turn.ts";

const REVISIONS_KEPT = 10;
const FAILURES_KEPT = 20;

/** The record of a rollout that starts now. Of the one before, only a pause is still in force. */
export function newRecord(
  before: RolloutRecord | "unreadable" | undefined,
  selectors: string,
  wallMs: number,
): RolloutRecord {
  const last = before === "unreadable" ? undefined : before;
  const doubt = `its condition ${ROLLOUT_RECORD_CONDITION} could not be read`;
  return {
    version: 1,
    id: sortedDigest([last?.id, wallMs]),
    state: "Progressing",
    message: "",
    startedAt: new Date(wallMs).toISOString(),
    revisions: [],
    steps: [],
    failures: [],
    paused: before === "unreadable" ? pauseInDoubt(doubt, wallMs) : last?.paused,
    previous: last && { id: last.id, state: last.state, finishedAt: last.finishedAt },
    answer: last?.answer,
    selectors,
  };
}

export type Position = {
  readonly groups: readonly Group[];
  readonly memory: readonly StepMemory[];
  /** Undefined once the rollout is complete. */
  readonly active: { readonly step: number; readonly state: RolloutStep["state"] } | undefined;
};

/** The parts of a record that show where each step stands. */
export function stepFields(
  members: readonly Member[],
  { groups, memory, active }: Position,
  { gates, soakMs }: Policy,
): Pick<RolloutRecord, "step" | "steps" | "revisions" | "failures"> {
  const steps = groups.map((group, index): RolloutStep => {
    const step = index + 1;
    const { promoted, soaked, soakingSince } = memory[index] ?? {};
    return {
      state: !active || step < active.step ? "Done" : step === active.step ? active.state : "Waiting",
      apps: group.members.length,
      healthy: group.done.length,
      failed: group.failed.length,
      budget: group.budget,
      gated: gates.has(step),
      promoted,
      soakingSince,
      soakEndsAt: soakingSince && new Date(Date.parse(soakingSince) + soakMs).toISOString(),
      soaked,
    };
  });
  const revisions = new Set(members.flatMap(({ entry }) => entry.revisions).filter(Boolean));
  const failures = members.flatMap(({ name, step, failure }) =>
    failure ? [{ name, step, reason: failure }] : [],
  );
  return {
    step: active?.step,
    steps,
    revisions: [...revisions].slice(0, REVISIONS_KEPT),
    failures: failures.slice(0, FAILURES_KEPT),
  };
}
