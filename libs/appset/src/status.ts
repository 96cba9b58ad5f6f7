import {
  type Application,
  type ApplicationSetStatus,
  type HealthStatus,
  kubeTime,
  type ResourceStatus,
  ROLLOUT_CONDITION,
  ROLLOUT_RECORD_CONDITION,
  rolloutRecordSchema,
} from "@flotilla/proto";
import { DELETIONS_HELD_CONDITION, type Hold } from "./brake/hold.ts";
import { describeUnselected } from "./rollout/describe.ts";
import type { Rollout } from "./rollout/rollout.ts";

type Condition = NonNullable<ApplicationSetStatus["conditions"]>[number];

/** Argo CD's reasons, which alerts match on. */
export type Problem = {
  readonly reason:
    | "ApplicationGenerationFromParamsError"
    | "ApplicationValidationError"
    | "CreateApplicationError"
    | "UpdateApplicationError"
    | "DeleteApplicationError";
  readonly message: string;
};

type RolloutReport = Pick<Rollout, "progress" | "record" | "problem" | "unselected">;

export type Report = {
  readonly problem: Problem | undefined;
  readonly hold: Hold | undefined;
  /** `unknown` after a failure, which leaves the stored progress as it is. */
  readonly rollout: RolloutReport | "none" | "unknown";
  /** Set where the set has a rollout's annotations and no RollingSync. */
  readonly idlePolicy?: string;
  /** Set where a pause has kept the pass from changing an Application. */
  readonly paused?: string;
  readonly owned: readonly Application[];
};

const MAX_RESOURCES = 5000;
const MAX_MESSAGE_LENGTH = 4000;
const NO_STEP_CONDITION = "ApplicationsInNoStep";
const PAUSED_CONDITION = "Paused";
const INVALID_POLICY_CONDITION = "RolloutSettingsInvalid";
const IDLE_POLICY_CONDITION = "RolloutSettingsIgnored";
const ROLLOUT_CONDITIONS = new Set([
  ROLLOUT_CONDITION,
  NO_STEP_CONDITION,
  INVALID_POLICY_CONDITION,
  IDLE_POLICY_CONDITION,
  ROLLOUT_RECORD_CONDITION,
]);
/** A condition with one of these reasons needs no particular message, so Argo CD's wording is not rewritten. */
const ALL_IS_WELL = new Set([
  "ApplicationSetUpToDate",
  "ParametersGenerated",
  "ApplicationSetRolloutComplete",
]);

function condition(type: string, holds: boolean, reason: string, message: string): Condition {
  return { type, status: holds ? "True" : "False", reason, message };
}

function outcomeConditions({ problem, hold, paused }: Report): Condition[] {
  const fine = ["ApplicationSetUpToDate", "Every Application matches its generators"] as const;
  const message = problem?.message.slice(0, MAX_MESSAGE_LENGTH) ?? "";
  const behind = problem
    ? (["ErrorOccurred", message] as const)
    : hold
      ? ([DELETIONS_HELD_CONDITION, hold.message] as const)
      : paused && ([PAUSED_CONDITION, paused] as const);
  return [
    ...(paused ? [condition(PAUSED_CONDITION, true, "AutomationPaused", paused)] : []),
    ...(hold ? [condition(DELETIONS_HELD_CONDITION, true, "ApprovalRequired", hold.message)] : []),
    problem
      ? condition("ErrorOccurred", true, problem.reason, message)
      : condition("ErrorOccurred", false, ...fine),
    problem?.reason === "ApplicationGenerationFromParamsError"
      ? condition("ParametersGenerated", false, "ErrorOccurred", message)
      : condition("ParametersGenerated", true, "ParametersGenerated", "Every generator answered in full"),
    behind
      ? condition("ResourcesUpToDate", false, behind[0], behind[1])
      : condition("ResourcesUpToDate", true, ...fine),
  ];
}

function rolloutConditions(
  { rollout, idlePolicy }: Pick<Report, "rollout" | "idlePolicy">,
  before: readonly Condition[],
): Condition[] {
  if (rollout === "none")
    return idlePolicy ? [condition(IDLE_POLICY_CONDITION, true, "NoRollingSync", idlePolicy)] : [];
  if (rollout === "unknown") return before.filter(({ type }) => ROLLOUT_CONDITIONS.has(type));
  const { record, problem, unselected } = rollout;
  const warning = describeUnselected(unselected);
  return [
    record.state === "Complete"
      ? condition(ROLLOUT_CONDITION, false, "ApplicationSetRolloutComplete", "Every step is done")
      : condition(ROLLOUT_CONDITION, true, "ApplicationSetModified", record.message),
    ...(warning ? [condition(NO_STEP_CONDITION, true, "NotSelected", warning)] : []),
    ...(problem
      ? [condition(INVALID_POLICY_CONDITION, true, "Malformed", `No sync starts: ${problem}`)]
      : []),
    // Through the schema, so that the same record is always the same text.
    condition(ROLLOUT_RECORD_CONDITION, true, "Recorded", JSON.stringify(rolloutRecordSchema.parse(record))),
  ];
}

function stamped(next: Condition, before: readonly Condition[], now: string): Condition {
  const old = before.find(
    ({ type, status, reason }) => type === next.type && status === next.status && reason === next.reason,
  );
  if (old && ALL_IS_WELL.has(old.reason)) return old;
  return { ...next, lastTransitionTime: old?.lastTransitionTime ?? now };
}

function healthOf(
  conditions: readonly Condition[],
  before: ApplicationSetStatus["health"],
): ApplicationSetStatus["health"] {
  const ranked: readonly (readonly [string, HealthStatus])[] = [
    ["ErrorOccurred", "Degraded"],
    [INVALID_POLICY_CONDITION, "Degraded"],
    [DELETIONS_HELD_CONDITION, "Suspended"],
    [PAUSED_CONDITION, "Suspended"],
    [ROLLOUT_CONDITION, "Progressing"],
    // Argo CD lets such Applications be synced by hand, so they are a warning and no fault.
    [NO_STEP_CONDITION, "Healthy"],
    ["ResourcesUpToDate", "Healthy"],
  ];
  for (const [type, status] of ranked) {
    const message = conditions.find((one) => one.type === type && one.status === "True")?.message;
    if (message !== undefined)
      return before?.status === status && before.message === message ? before : { status, message };
  }
  return { status: "Unknown" };
}

function resourcesOf({ owned, hold }: Report, entryCount: number): ResourceStatus[] {
  const held = new Set(hold?.names);
  const resources = owned.map(({ metadata: { name, namespace }, status }) => ({
    group: "argoproj.io",
    version: "v1alpha1",
    kind: "Application",
    namespace,
    name,
    status: status?.sync?.status || undefined,
    health: { status: status?.health?.status },
    requiresPruning: held.has(name) || undefined,
  }));
  // Apps whose deletion is held come first, so that the limit on the list does not hide them.
  const rank = ({ name }: { name: string }): string => (held.has(name) ? "0" : "1") + name;
  // A rollout's entries must fit in etcd, or not even an abort could be stored. So this list makes room for them.
  const room = Math.max(held.size, MAX_RESOURCES - entryCount);
  return resources.sort((a, b) => (rank(a) < rank(b) ? -1 : 1)).slice(0, Math.min(room, MAX_RESOURCES));
}

/** `before` with a rollout's move on record, and all else as it was. */
export function withRollout(
  before: ApplicationSetStatus,
  rollout: RolloutReport,
  wallMs: number,
): ApplicationSetStatus {
  const old = before.conditions ?? [];
  const conditions = [
    ...old.filter(({ type }) => !ROLLOUT_CONDITIONS.has(type)),
    ...rolloutConditions({ rollout }, old).map((next) => stamped(next, old, kubeTime(wallMs))),
  ];
  return { ...before, conditions, applicationStatus: [...rollout.progress] };
}

/** The status after a pass. It equals `before` when nothing has changed, times included. */
export function nextStatus(
  before: ApplicationSetStatus,
  report: Report,
  wallMs: number,
): ApplicationSetStatus {
  const old = before.conditions ?? [];
  const conditions = [...outcomeConditions(report), ...rolloutConditions(report, old)].map((next) =>
    stamped(next, old, kubeTime(wallMs)),
  );
  const { rollout, owned } = report;
  const progress =
    rollout === "none" ? [] : rollout === "unknown" ? (before.applicationStatus ?? []) : rollout.progress;
  return {
    conditions,
    health: healthOf(conditions, before.health),
    applicationStatus: progress.length > 0 ? [...progress] : undefined,
    resources: owned.length > 0 ? resourcesOf(report, progress.length) : undefined,
    resourcesCount: owned.length || undefined,
  };
}
