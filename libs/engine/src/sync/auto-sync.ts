import {
  type Application,
  isAutomated,
  lastRealSync,
  type Operation,
  type OperationState,
  type ResourceStatus,
  type SyncOperation,
} from "@flotilla/proto";
import {
  isSamePinned,
  isSameRecord,
  type Pinned,
  readPinned,
  revisionFields,
  sourceFieldsOf,
} from "./revisions.ts";

const DEFAULT_RETRY_LIMIT = 5;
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
function decideSelfHeal(input: AutoSyncInput, state: OperationState): AutoSyncDecision {
  const finishedMs = Date.parse(state.finishedAt ?? state.startedAt);
  const held = input.selfHealResetMs > 0 && input.driftSinceMs - finishedMs >= input.selfHealResetMs;
  const attempts = held ? 0 : (state.operation.sync?.autoHealAttemptsCount ?? 0);
  const atMs = finishedMs + selfHealDelayMs(attempts);
  if (attempts > 0 && atMs > input.nowMs) return { kind: "later", atMs };
  const resources = input.healable.map(({ group, kind = "", namespace, name = "" }) => ({
    group,
    kind,
    namespace,
    name,
  }));
  const operation = automatedOperation(input.app, input.compared, {
    resources,
    autoHealAttemptsCount: attempts + 1,
  });
  return { kind: "sync", operation };
}
