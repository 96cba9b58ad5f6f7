import {
  type Application,
  type ApplicationSetStatus,
  type HealthStatus,
  kubeTime,
  type ResourceStatus,
  ROLLOUT_CONDITION,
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

export type Report = {
  readonly problem: Problem | undefined;
  readonly hold: Hold | undefined;
  /** `unknown` after a failure, which leaves the stored progress as it is. */
  readonly rollout:
    | Pick<Rollout, "progress" | "activeStep" | "activeState" | "unselected">
    | "none"
    | "unknown";
  /** Set where a pause has kept the pass from changing an Application. */
  readonly paused?: string;
  readonly owned: readonly Application[];
};

const MAX_RESOURCES = 5000;
const MAX_MESSAGE_LENGTH = 4000;
const NO_STEP_CONDITION = "ApplicationsInNoStep";
const PAUSED_CONDITION = "Paused";
/** The wording beside these says nothing more, so one that Argo CD left is not rewritten. */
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

function rolloutConditions({ rollout }: Report, before: readonly Condition[]): Condition[] {
  if (rollout === "none") return [];
  if (rollout === "unknown")
    return before.filter(({ type }) => type === ROLLOUT_CONDITION || type === NO_STEP_CONDITION);
  const { activeStep, activeState, unselected = [] } = rollout;
  const message = [`Rolling out step ${activeStep}`, activeState].filter(Boolean).join(", which ");
  const warning = describeUnselected(unselected);
  return [
    activeStep === undefined
      ? condition(ROLLOUT_CONDITION, false, "ApplicationSetRolloutComplete", "Every step is healthy")
      : condition(ROLLOUT_CONDITION, true, "ApplicationSetModified", message),
    ...(warning ? [condition(NO_STEP_CONDITION, true, "NotSelected", warning)] : []),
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

function resourcesOf({ owned, hold }: Report): ResourceStatus[] {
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
  // The held come first, so that the cap does not hide them.
  const rank = ({ name }: { name: string }): string => (held.has(name) ? "0" : "1") + name;
  return resources.sort((a, b) => (rank(a) < rank(b) ? -1 : 1)).slice(0, MAX_RESOURCES);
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
    resources: owned.length > 0 ? resourcesOf(report) : undefined,
    resourcesCount: owned.length || undefined,
  };
}
