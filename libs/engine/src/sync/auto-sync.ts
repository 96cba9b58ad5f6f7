import {
  type Application,
  DEPLOYED_HEAL_INFO,
  isAutomated,
  isDeployedHeal,
  lastRealSync,
  type Operation,
  type OperationState,
  type ResourceStatus,
  type SyncOperation,
  wasStoppedByHand,
} from "@flotilla/proto";
import {
  isSamePinned,
  isSameRecord,
  type Pinned,
  readPinned,
  revisionFields,
  sourceFieldsOf,
} from "./revisions.ts";
import { isPartialSync } from "./tasks.ts";

/** How often an automated sync is retried where the app has no `retry` of its own. */
export const DEFAULT_RETRY_LIMIT = 5;
const SELF_HEAL_DELAYS_MS = [0, 2_000, 6_000, 18_000, 54_000, 162_000];
const LONGEST_SELF_HEAL_DELAY_MS = 300_000;

export interface AutoSyncInput {
  readonly app: Application;
  /** What the app was just compared to, and found OutOfSync with. */
  readonly compared: Pinned;
  readonly resources: readonly ResourceStatus[];
  /** Those of `resources` that a sync would change. */
  readonly healable: readonly ResourceStatus[];
  /** Objects that the last sync had to leave for another app and may prune now, with or without self-heal. */
  readonly overdue?: readonly ResourceStatus[];
  /** The revisions differ from the last sync's, but by no commit under `manifest-generate-paths`. */
  readonly pathsUnchanged: boolean;
  readonly nowMs: number;
  /** When the app was first seen OutOfSync since its last operation. */
  readonly driftSinceMs: number;
  /** A self-heal that holds for this long resets the backoff. 0 never does. */
  readonly selfHealResetMs: number;
}

export type AutoSyncDecision =
  | { readonly kind: "none" }
  /** Becomes a SyncError condition. */
  | { readonly kind: "refuse"; readonly message: string }
  | { readonly kind: "later"; readonly atMs: number }
  | { readonly kind: "sync"; readonly operation: Operation };

export type HealInput = Pick<
  AutoSyncInput,
  "app" | "compared" | "healable" | "nowMs" | "driftSinceMs" | "selfHealResetMs"
>;
export type HealDecision = Extract<AutoSyncDecision, { kind: "later" | "sync" }>;

/** The operation that automation starts for `compared`. */
export function automatedOperation(app: Application, compared: Pinned, extra: SyncOperation = {}): Operation {
  const { automated, syncOptions, retry } = app.spec.syncPolicy ?? {};
  return {
    sync: {
      ...revisionFields(compared),
      ...sourceFieldsOf(compared),
      prune: automated?.prune || undefined,
      syncOptions,
      ...extra,
    },
    initiatedBy: { automated: true },
    retry: retry ?? { limit: DEFAULT_RETRY_LIMIT },
  };
}

/** Why automation must not empty the app, if it would. `prune` is given for a sync that has been requested already. */
export function emptyAppRefusal(
  app: Application,
  compared: Pinned,
  resources: readonly Pick<ResourceStatus, "status" | "requiresPruning">[],
  prune = app.spec.syncPolicy?.automated?.prune,
): string | undefined {
  const { allowEmpty } = app.spec.syncPolicy?.automated ?? {};
  // What has no verdict, such as a hook, a copy or a denied kind, is no sign that Git still describes the app.
  const managed = resources.filter(({ status }) => status === "Synced" || status === "OutOfSync");
  if (!prune || allowEmpty || managed.length === 0 || managed.some((resource) => !resource.requiresPruning)) {
    return undefined;
  }
  return `Skipping sync attempt to ${compared.revisions.join(", ")}: auto-sync will wipe out all resources`;
}

/** For an OutOfSync app with no operation, no deletion and an open sync window. */
export function decideAutoSync(input: AutoSyncInput): AutoSyncDecision {
  const { app, compared, resources } = input;
  if (!isAutomated(app)) return { kind: "none" };
  const { prune, selfHeal } = app.spec.syncPolicy?.automated ?? {};
  const unsynced = resources.filter((resource) => resource.status === "OutOfSync");
  const state = lastRealSync(app) ?? app.status?.operationState;
  const namespaceChanged = isNamespaceMetadataStale(app);
  const isOnlyPruning = unsynced.length > 0 && unsynced.every((resource) => resource.requiresPruning);
  if (!prune && !namespaceChanged && isOnlyPruning) return { kind: "none" };
  const refusal = emptyAppRefusal(app, compared, resources);
  if (refusal) return { kind: "refuse", message: refusal };
  if (!state || namespaceChanged || !wasAttempted(input, state)) {
    return { kind: "sync", operation: automatedOperation(app, compared) };
  }
  if (state.phase !== "Succeeded" && !state.operation.sync?.dryRun) {
    const message = `Failed last sync attempt to [${compared.revisions.join(" ")}]: ${state.message ?? ""}`;
    return { kind: "refuse", message };
  }
  const healable = selfHeal ? input.healable : (input.overdue ?? []);
  return healable.length > 0 ? decideSelfHeal({ ...input, healable }, state) : { kind: "none" };
}

/** Whether `managedNamespaceMetadata` has changed since the last sync, which makes the app OutOfSync. */
export function isNamespaceMetadataStale(app: Application): boolean {
  const wanted = app.spec.syncPolicy?.managedNamespaceMetadata;
  const result = app.status?.operationState?.syncResult;
  return (
    wanted !== undefined && result !== undefined && !isSameRecord(wanted, result.managedNamespaceMetadata)
  );
}

/** What the last real sync deployed or tried to. A dry run deployed nothing, so it does not count. */
export function lastAttempted(app: Application): Pinned | undefined {
  const state = app.status?.operationState;
  const record =
    state && (lastRealSync(app)?.syncResult ?? (state.syncResult && app.status?.history?.at(-1)));
  return record && readPinned(record);
}

/**
 * The sources and revisions that the cluster is known to hold in full. There are none after a sync that failed or took
 * only some objects to another revision, since going back from there is for a person to decide.
 */
export function lastDeployed(app: Application): Pinned | undefined {
  const attempted = lastAttempted(app);
  if (!attempted?.sources.length || !attempted.sources.every((_, index) => attempted.revisions[index]))
    return undefined;
  const state = lastRealSync(app);
  if (!state) return attempted;
  if (isDeployedHeal(state.operation)) return wasStoppedByHand(state) ? undefined : attempted;
  if (state.phase !== "Succeeded") return undefined;
  const { sync = {} } = state.operation;
  if (!isPartialSync(sync) || sync.autoHealAttemptsCount !== undefined) return attempted;
  const whole = app.status?.history?.at(-1);
  return whole && isSamePinned(readPinned(whole), attempted) ? attempted : undefined;
}

/** Whether a sync of `compared` would bring anything that the app has not deployed in full. */
export function isNewRevision(app: Application, compared: Pinned, pathsUnchanged: boolean): boolean {
  const deployed = lastDeployed(app);
  if (!deployed) return true;
  return !(pathsUnchanged
    ? isSameRecord(deployed.sources, compared.sources)
    : isSamePinned(deployed, compared));
}

/**
 * A self-heal at the deployed revision, which is `compared`. It has no retries, which could move on to the latest
 * revision and would keep that revision's sync waiting. If it fails, the next heal follows after the backoff.
 */
export function decideDeployedHeal(input: HealInput): HealDecision {
  const decision = decideSelfHeal(input, lastRealSync(input.app) ?? input.app.status?.operationState);
  if (decision.kind === "later") return decision;
  const { sync, initiatedBy } = decision.operation;
  return {
    kind: "sync",
    operation: { sync: { ...sync, prune: undefined }, initiatedBy, info: [DEPLOYED_HEAL_INFO] },
  };
}

function wasAttempted({ app, compared, pathsUnchanged }: AutoSyncInput, state: OperationState): boolean {
  const attempted = lastAttempted(app);
  if (!attempted) return false;
  if (pathsUnchanged && state.phase === "Succeeded") return isSameRecord(attempted.sources, compared.sources);
  return isSamePinned(attempted, compared);
}

/** The pause after this many self-heals in a row. Argo CD's default is the same. */
export function selfHealDelayMs(attempts: number): number {
  return SELF_HEAL_DELAYS_MS[attempts] ?? LONGEST_SELF_HEAL_DELAY_MS;
}

/**
 * The backoff is there for a fight with another controller, which undoes a heal at once. Drift that
 * appears after a quiet spell is a new hand edit, and is healed without delay.
 */
export function healTurn(
  { nowMs, driftSinceMs, selfHealResetMs }: Pick<HealInput, "nowMs" | "driftSinceMs" | "selfHealResetMs">,
  last: { readonly attempts: number; readonly finishedMs: number } | undefined,
): { readonly kind: "later"; readonly atMs: number } | { readonly kind: "now"; readonly attempt: number } {
  if (!last || (selfHealResetMs > 0 && driftSinceMs - last.finishedMs >= selfHealResetMs))
    return { kind: "now", attempt: 1 };
  const atMs = last.finishedMs + selfHealDelayMs(last.attempts);
  return last.attempts > 0 && atMs > nowMs
    ? { kind: "later", atMs }
    : { kind: "now", attempt: last.attempts + 1 };
}

function decideSelfHeal(input: HealInput, state: OperationState | undefined): HealDecision {
  const last = state && {
    attempts: state.operation.sync?.autoHealAttemptsCount ?? 0,
    finishedMs: Date.parse(state.finishedAt ?? state.startedAt),
  };
  const turn = healTurn(input, last);
  if (turn.kind === "later") return turn;
  const resources = input.healable.map(({ group, kind = "", namespace, name = "" }) => ({
    group,
    kind,
    namespace,
    name,
  }));
  const operation = automatedOperation(input.app, input.compared, {
    resources,
    autoHealAttemptsCount: turn.attempt,
  });
  return { kind: "sync", operation };
}
