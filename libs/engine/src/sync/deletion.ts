import { type Application, ArgoFinalizer, type KubeObject } from "@flotilla/proto";
import { type HookType, hasDeletePolicy, holdsHookFinalizer, hookTypes, isSameRun } from "./hooks.ts";
import { isDeletionApproved, type Propagation, syncOption } from "./options.ts";
import { syncWave } from "./order.ts";
import { hookOutcome } from "./progress.ts";
import { isCrdKind } from "./tasks.ts";
import { describeAddress, type ObjectAddress, type Observation } from "./types.ts";

export type DeleteHookType = Extract<HookType, "PreDelete" | "PostDelete">;

export type DeletionStage =
  | { readonly kind: "hooks" | "cleanup"; readonly finalizer: string; readonly type: DeleteHookType }
  | { readonly kind: "resources"; readonly finalizer: string; readonly propagation: Propagation };

/** In the order in which they run. Each ends by removing its finalizer. */
export const DELETION_STAGES: readonly DeletionStage[] = [
  { kind: "hooks", finalizer: ArgoFinalizer.preDelete, type: "PreDelete" },
  { kind: "resources", finalizer: ArgoFinalizer.resourcesBackground, propagation: "Background" },
  { kind: "resources", finalizer: ArgoFinalizer.resourcesForeground, propagation: "Foreground" },
  { kind: "resources", finalizer: ArgoFinalizer.resources, propagation: "Foreground" },
  { kind: "hooks", finalizer: ArgoFinalizer.postDelete, type: "PostDelete" },
  { kind: "cleanup", finalizer: ArgoFinalizer.preDeleteCleanup, type: "PreDelete" },
  { kind: "cleanup", finalizer: ArgoFinalizer.postDeleteCleanup, type: "PostDelete" },
];

export function deletionStage(app: Application): DeletionStage | undefined {
  return DELETION_STAGES.find((stage) => app.metadata.finalizers?.includes(stage.finalizer));
}

/** The app's finalizers, with those of delete hooks present exactly when such hooks render. */
export function withHookFinalizers(finalizers: readonly string[], rendered: ReadonlySet<HookType>): string[] {
  const hookStages = DELETION_STAGES.filter((stage) => stage.kind !== "resources");
  const unwanted = hookStages.filter((stage) => !rendered.has(stage.type)).map((stage) => stage.finalizer);
  const wanted = hookStages.filter((stage) => rendered.has(stage.type)).map((stage) => stage.finalizer);
  return [...new Set([...finalizers.filter((finalizer) => !unwanted.includes(finalizer)), ...wanted])];
}

export interface LiveResource {
  readonly address: ObjectAddress;
  readonly live: KubeObject;
}

export type CascadeStep =
  | { readonly kind: "done" }
  | { readonly kind: "delete"; readonly resources: readonly LiveResource[] }
  | { readonly kind: "confirm"; readonly message: string }
  | { readonly kind: "wait"; readonly message: string };

function isDeleteHook(object: KubeObject): boolean {
  return hookTypes(object).some((type) => type === "PreDelete" || type === "PostDelete");
}

function isSpared(app: Application, { address, live }: LiveResource): boolean {
  return (
    isCrdKind(address) ||
    isDeleteHook(live) ||
    live.metadata.uid === app.metadata.uid ||
    live.metadata.annotations?.["helm.sh/resource-policy"] === "keep" ||
    syncOption("Delete", app.spec.syncPolicy?.syncOptions, live) === "false"
  );
}

/** One step of a cascading delete. `owned` holds the app's own objects that its project permits. */
export function planCascade(app: Application, owned: readonly LiveResource[]): CascadeStep {
  const doomed = owned.filter((resource) => !isSpared(app, resource));
  if (doomed.length === 0) return { kind: "done" };
  const unconfirmed = doomed.find(
    ({ live }) => syncOption("Delete", app.spec.syncPolicy?.syncOptions, live) === "confirm",
  );
  if (unconfirmed && !isDeletionApproved(app, app.metadata.deletionTimestamp)) {
    return {
      kind: "confirm",
      message: `waiting for confirmation to delete ${describeAddress(unconfirmed.address)}`,
    };
  }
  const wave = doomed.reduce(
    (highest, { live }) => Math.max(highest, syncWave(live)),
    Number.NEGATIVE_INFINITY,
  );
  const current = doomed.filter(({ live }) => syncWave(live) === wave);
  const resources = current.filter(({ live }) => !live.metadata.deletionTimestamp);
  if (resources.length > 0) return { kind: "delete", resources };
  return { kind: "wait", message: `waiting for deletion of ${describeAddress(current[0]?.address ?? {})}` };
}

export interface DeleteHook {
  readonly address: ObjectAddress;
  readonly target: KubeObject;
  readonly seen: Observation;
}

export type DeleteHooksStep =
  | { readonly kind: "done" | "wait" }
  | { readonly kind: "create" | "replace"; readonly hooks: readonly DeleteHook[] }
  | { readonly kind: "failed"; readonly hooks: readonly DeleteHook[]; readonly message: string };

/** Runs PreDelete or PostDelete hooks wave by wave. The live hooks are the only record of progress. */
export function planDeleteHooks(hooks: readonly DeleteHook[]): DeleteHooksStep {
  // A namesake from before, such as the last PostDelete hook of an app that was created again, is not this run.
  const old = hooks.filter(({ seen, target }) => seen.kind === "present" && !isSameRun(seen.live, target));
  if (old.length > 0) {
    const staying = old.filter(
      ({ seen }) =>
        seen.kind === "present" && (!seen.live.metadata.deletionTimestamp || holdsHookFinalizer(seen.live)),
    );
    return staying.length > 0 ? { kind: "replace", hooks: staying } : { kind: "wait" };
  }
  const unfinished = hooks.filter(({ seen }) => hookOutcome(seen).phase !== "Succeeded");
  if (unfinished.length === 0) return { kind: "done" };
  const lowest = Math.min(...unfinished.map(({ target }) => syncWave(target)));
  const wave = unfinished.filter(({ target }) => syncWave(target) === lowest);
  const failed = wave.filter(({ seen }) => seen.kind === "present" && hookOutcome(seen).phase === "Failed");
  if (failed.length > 0) {
    const reasons = failed.map(
      ({ address, seen }) => `${describeAddress(address)}: ${hookOutcome(seen).message ?? "failed"}`,
    );
    return { kind: "failed", hooks: failed, message: reasons.join("; ") };
  }
  const absent = wave.filter(({ seen }) => seen.kind === "absent");
  return absent.length > 0 ? { kind: "create", hooks: absent } : { kind: "wait" };
}

/** Whether a finished delete hook is removed along with its app. */
export function isCleanedUp(seen: Extract<Observation, { kind: "present" }>): boolean {
  return hasDeletePolicy(seen.live, hookOutcome(seen).phase === "Failed" ? "HookFailed" : "HookSucceeded");
}
