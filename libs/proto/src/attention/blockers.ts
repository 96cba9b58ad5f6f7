// This file imports nothing, so that the dashboard can use it without loading the schemas.

/** The reasons to wait that a shard's core decides. */
export const CORE_BLOCKERS = [
  "approval",
  "automation-paused",
  "cache",
  "comparison",
  "deletion",
  "dependency",
  "dependent",
  "error",
  "failing",
  "files-skipped",
  "health",
  "hook",
  "invalid-spec",
  "memory",
  "refused",
  "render-hold",
  "rendering",
  "retry",
  "self-heal-backoff",
  "skip-reconcile",
  "source",
  "sync-window",
  "turn",
  "unconfirmed",
  "waveDelay",
  "write-block",
] as const;
export type CoreBlockerCode = (typeof CORE_BLOCKERS)[number];

/** The reasons that are read from an Application and its ApplicationSet. */
export const APP_BLOCKERS = [
  "condition",
  "deleting",
  "kept",
  "manual",
  "no-step",
  "not-due",
  "paused",
  "prune-off",
  "rollout",
  "self-heal-off",
  "sync-failed",
  "unseen",
  "waiting",
] as const;

/** The reasons that lie in the fleet, and not in the app. */
export const FLEET_BLOCKERS = [
  "breaker",
  "fenced",
  "fleet",
  "no-cluster",
  "no-owner",
  "owner",
  "owner-silent",
  "quarantined",
  "retrying",
] as const;

export const BLOCKER_CODES = [...CORE_BLOCKERS, ...APP_BLOCKERS, ...FLEET_BLOCKERS] as const;
export type BlockerCode = (typeof BLOCKER_CODES)[number];

/** Why an app is unlikely to get well without a person. These are the values of a metric's label. */
export const ATTENTION_REASONS = [
  "cluster-unreachable",
  "deletion-held",
  "render-held",
  "error",
  "sync-failed",
  "degraded",
  "rollout",
  "files-skipped",
] as const;
export type AttentionReason = (typeof ATTENTION_REASONS)[number];

/** The warning conditions by which an Application shows a blocker that is no error. */
export const BLOCKER_CONDITIONS = {
  "automation-paused": "PausedWarning",
  deletion: "DeletionWaitingWarning",
  dependency: "DependencyWarning",
  dependent: "DependentWarning",
  failing: "ResourceFailingWarning",
  "files-skipped": "SkippedFileWarning",
  memory: "MemoryBudgetWarning",
  "self-heal-backoff": "SelfHealBackoffWarning",
  "skip-reconcile": "SkipReconcileWarning",
  "sync-window": "SyncWindowClosedWarning",
  unconfirmed: "UnconfirmedWarning",
} as const satisfies Partial<Record<CoreBlockerCode, string>>;
export type BlockerCondition = (typeof BLOCKER_CONDITIONS)[keyof typeof BLOCKER_CONDITIONS];

/** How the ComparisonError of an app begins whose cluster cannot be read. */
export const LIVE_STATE_FAILURE = "Failed to load live state";
/** How the ComparisonError of an app begins whose manifests cannot be fetched or rendered. */
export const TARGET_STATE_FAILURE = "Failed to load target state";

/** An ApplicationSet's condition while its RollingSync has a step that is not done. */
export const ROLLOUT_CONDITION = "RolloutProgressing";

/** An app that shares a thousand objects with another would otherwise carry a thousand conditions. */
export const CONDITIONS_PER_TYPE = 20;

/** Why the apps of a cluster whose Secret has `skip-reconcile` stand still. */
export function describeSkippedCluster(name: string): string {
  return `cluster ${name} is paused by skip-reconcile, so its apps are neither compared nor synced`;
}

type Said = { readonly message: string };

/** The conditions that no blocker repeats, or overrules with something newer. */
export function otherConditions<Condition extends Said & { readonly type: string }>(app: {
  readonly conditions: readonly Condition[];
  readonly blockers: readonly (Said & { readonly code: string })[];
}): Condition[] {
  const own: readonly string[] = Object.values(BLOCKER_CONDITIONS);
  return app.conditions.filter(
    ({ type, message }) =>
      !type.endsWith("Error") &&
      !own.includes(type) &&
      !app.blockers.some((one) => one.message.includes(message)),
  );
}
