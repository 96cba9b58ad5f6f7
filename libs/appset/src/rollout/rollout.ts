import {
  type Application,
  type ApplicationSet,
  isRolloutRollback,
  kubeTime,
  type RolloutRecord,
  readRolloutRecord,
  readRolloutRequest,
} from "@flotilla/proto";
import { type Abort, planAbort } from "./abort.ts";
import { withBlockedDependents } from "./dependencies.ts";
import { describeAbort, describeComplete, describeTurn } from "./describe.ts";
import { type AppProgress, type Entry, writeEntry } from "./entry.ts";
import { type Member, membersOf } from "./members.ts";
import { type Policy, policyOf } from "./policy.ts";
import { currentOperation, sortedDigest } from "./reading.ts";
import { newRecord, type Position, stepFields } from "./record.ts";
import { planRefreshes, REFRESH_SPACING_MS } from "./refreshes.ts";
import { answerRequest, pauseInDoubt } from "./requests.ts";
import { NO_STARTS, planStarts, type Starts } from "./start.ts";
import { type Step, stepNumber } from "./steps.ts";
import { type Candidate, isNewRollout, survey } from "./survey.ts";
import { findTurn, type Group, groupsOf, isComplete } from "./turn.ts";

/** The wall clock may be set while a timer runs. */
const LONGEST_SLEEP_MS = 60_000;

export type Rollout = {
  /** Store this and `record` in one write before acting on the rest, so that a new leader goes on from there. */
  readonly progress: readonly AppProgress[];
  readonly record: RolloutRecord;
  readonly syncs: Starts["syncs"];
  /** Applications whose operation is to be ended. */
  readonly stops: Abort["stops"];
  readonly rollbacks: Abort["rollbacks"];
  readonly refreshes: readonly Application[];
  /** When to look again if no Application changes. */
  readonly againInMs: number | undefined;
  /** Names the set's malformed annotations. */
  readonly problem: string | undefined;
  /** The names of the Applications that need a sync, and that no step selects. */
  readonly unselected: readonly string[];
};

/** The parts of a set that hold its policy, a person's request and the record. */
export type RollingSet = Pick<ApplicationSet, "status"> & {
  readonly metadata?: Pick<ApplicationSet["metadata"], "annotations" | "generation">;
  /** Why no sync may start, for a reason outside the rollout. */
  readonly obstacle?: string;
};

type Situation = {
  readonly steps: readonly Step[];
  readonly policy: Policy;
  readonly record: RolloutRecord;
  readonly members: readonly Member[];
  readonly groups: readonly Group[];
  readonly wallMs: number;
};

/** A rollout's next actions, and the state to record with them. */
type Move = Partial<Pick<Rollout, "syncs" | "stops" | "rollbacks">> & {
  readonly fields: Pick<RolloutRecord, "state" | "message" | "finishedAt" | "rollback">;
  readonly position: Position;
  readonly entries?: ReadonlyMap<string, Entry>;
  /** The Applications that must be compared again before the rollout can continue. */
  readonly awaited?: readonly Member[];
  readonly wakeAtMs?: number;
};

function abort({ record, members, groups }: Situation, by: string, isRetry: boolean): Move {
  const { summary, ...actions } = planAbort(members, record.aborted?.rollback, isRetry);
  const step = Math.min(record.step ?? groups.length, groups.length);
  const state = summary?.pending.count ? "RollingBack" : "Aborted";
  const memory = record.steps.map(({ promoted, soaked }) => ({ promoted, soaked }));
  return {
    ...actions,
    fields: { state, message: describeAbort(step, by, summary), rollback: summary },
    position: { groups, memory, active: { step, state: "Aborted" } },
  };
}

/** Unused soaks and gates are not marked as passed, so an Application that joins or returns later waits for them. */
function complete({ record, members, groups, wallMs }: Situation): Move {
  const finishedAt = record.finishedAt ?? new Date(wallMs).toISOString();
  const memory = record.steps.map(({ promoted, soaked }) => ({ promoted, soaked }));
  return {
    fields: { state: "Complete", message: describeComplete(members), finishedAt },
    position: { groups, memory, active: undefined },
  };
}

function proceed(situation: Situation): Move {
  const { steps, policy, record, groups, wallMs } = situation;
  if (isComplete(groups, record.finishedAt !== undefined)) return complete(situation);
  const { turn, memory } = findTurn(groups, record.steps, policy, wallMs);
  if (!turn) return complete(situation);
  const { step, group } = turn;
  // Without a budget, a failure holds back only the later steps, as under Argo CD.
  const isOpen = turn.state === "Progressing" || (turn.state === "Halted" && !policy.budget);
  const mayStart = isOpen && !record.paused && !policy.problem;
  const { entries, syncs, unsure } = mayStart
    ? planStarts({
        group,
        earlier: groups.slice(0, step - 1).flatMap(({ done }) => done),
        capacity: steps[step - 1]?.capacity(group.members.length) ?? 0,
        skipsFailed: policy.budget !== undefined,
        id: record.id,
        now: kubeTime(wallMs),
      })
    : NO_STARTS;
  const soak = turn.state === "Soaking" ? turn : undefined;
  return {
    fields: {
      state: record.paused ? "Paused" : turn.state,
      message: describeTurn(turn, policy, record.paused),
    },
    position: { groups, memory, active: turn },
    entries,
    syncs,
    // An earlier rollout's rollback goes on until the Application's turn has come.
    stops: group.members.flatMap(({ live }) =>
      mayStart && live && isRolloutRollback(currentOperation(live)) ? [live] : [],
    ),
    awaited: [...unsure, ...(soak?.unconfirmed ?? [])],
    wakeAtMs: soak && soak.endsAtMs > wallMs ? soak.endsAtMs : undefined,
  };
}

/** Taking a broken canary out of its step must not let the revision through that broke it. */
function pauseIfEmptied(
  record: RolloutRecord,
  groups: readonly Group[],
  policy: Policy,
  wallMs: number,
): RolloutRecord {
  const index = (record.step ?? 0) - 1;
  const { apps = 0, soaked } = record.steps[index] ?? {};
  const isGuarded = policy.soakMs > 0 || policy.budget !== undefined;
  const isEmptied = apps > 0 && !soaked && groups[index]?.members.length === 0;
  if (!isGuarded || !isEmptied || record.paused || record.aborted || isComplete(groups, false)) return record;
  return { ...record, paused: pauseInDoubt(`step ${record.step} has lost all its apps`, wallMs) };
}

/** One move of a RollingSync. It is safe to repeat, and depends on nothing but what the hub holds and the time. */
export function advanceRollout(
  steps: readonly Step[],
  apps: readonly Candidate[],
  stored: readonly AppProgress[],
  wallMs: number,
  set: RollingSet = {},
): Rollout {
  const { annotations, generation } = set.metadata ?? {};
  const policy = policyOf(annotations, steps.length);
  const before = readRolloutRecord(set);
  const last = before === "unreadable" ? undefined : before;
  const surveyed = survey(steps, apps, stored, last ? Date.parse(last.startedAt) : 0);
  const selectors = sortedDigest(steps.map(({ selector }) => selector));
  const isRestart = isNewRollout(surveyed, last);
  const kept = last && !isRestart && !surveyed.isForeign ? last : undefined;
  const current = kept ?? newRecord(before, selectors, wallMs);
  const renumbered = current.selectors === selectors ? current : { ...current, selectors, steps: [] };
  const answered = answerRequest(renumbered, readRolloutRequest(annotations), wallMs);

  const members = withBlockedDependents(membersOf(surveyed, answered, isRestart, wallMs));
  const groups = groupsOf(members, steps.length, policy);
  const record = pauseIfEmptied(answered, groups, policy, wallMs);
  const situation = {
    steps,
    policy: { ...policy, problem: policy.problem ?? set.obstacle },
    record,
    members,
    groups,
    wallMs,
  };
  const move = record.aborted
    ? abort(situation, record.aborted.by, record.aborted.rollback !== last?.aborted?.rollback)
    : proceed(situation);

  const awaited = [...(move.awaited ?? []), ...members.filter(({ needsRecheck }) => needsRecheck)];
  const { refreshes, isWaiting } = planRefreshes(
    awaited.flatMap(({ live }) => live ?? []),
    surveyed.targets,
    wallMs,
  );
  const againInMs = Math.min(
    isWaiting ? REFRESH_SPACING_MS : Number.POSITIVE_INFINITY,
    move.wakeAtMs === undefined
      ? Number.POSITIVE_INFINITY
      : Math.min(move.wakeAtMs - wallMs, LONGEST_SLEEP_MS),
  );
  return {
    progress: members
      .map(({ name, step, entry }) => writeEntry(name, step, move.entries?.get(name) ?? entry))
      .sort((a, b) => (a.application < b.application ? -1 : 1)),
    record: { ...record, ...move.fields, ...stepFields(members, move.position, policy), generation },
    syncs: move.syncs ?? [],
    stops: move.stops ?? [],
    rollbacks: move.rollbacks ?? [],
    refreshes,
    againInMs: Number.isFinite(againInMs) ? againInMs : undefined,
    problem: policy.problem,
    unselected: apps.flatMap(({ app, live }) =>
      live?.status?.sync?.status === "OutOfSync" && stepNumber(steps, app.labels) < 0 ? app.name : [],
    ),
  };
}
