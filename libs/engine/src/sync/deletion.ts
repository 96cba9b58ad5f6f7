import { type Application, ArgoFinalizer, type KubeObject } from "@flotilla/proto";
import { type Deletion, type DeletionGate, deletionGate, describeHold } from "./gate.ts";
import { type HookType, hasDeletePolicy, holdsHookFinalizer, hookTypes, isSameRun } from "./hooks.ts";
import {
  describeAddress,
  type LiveResource,
  type ObjectAddress,
  type Observation,
  type Sighting,
} from "./observation.ts";
import { isDeletionApproved, type Propagation } from "./options.ts";
import { syncWave } from "./order.ts";
import { hookOutcome } from "./progress.ts";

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

export type CascadeStep =
  /** `kept` says why the gate left objects behind that nobody had asked it to keep. */
  | { readonly kind: "done"; readonly kept?: readonly string[] }
  | {
      readonly kind: "delete";
      readonly resources: readonly LiveResource[];
      readonly deletions: readonly Deletion[];
    }
  | { readonly kind: "confirm"; readonly message: string }
  | { readonly kind: "wait"; readonly message: string };

/** Delete hooks have stages of their own, and an app that manages itself goes last anyway. */
export function isCascaded(app: Application, object: KubeObject): boolean {
  const isDeleteHook = hookTypes(object).some((type) => type === "PreDelete" || type === "PostDelete");
  return !isDeleteHook && object.metadata.uid !== app.metadata.uid;
}

/**
 * One step of a cascading delete. `owned` holds the app's own objects. The default gate knows only the
 * app's options and its approval.
 */
export function planCascade(
  app: Application,
  owned: readonly LiveResource[],
  gate: DeletionGate = deletionGate({
    options: app.spec.syncPolicy?.syncOptions,
    isConfirmed: isDeletionApproved(app, app.metadata.deletionTimestamp),
  }),
  propagation: Propagation = "Foreground",
): CascadeStep {
  const kept: string[] = [];
  let last: CascadeStep | undefined;
  const doomed: (LiveResource & { readonly deletion?: Deletion })[] = [];
  for (const { address, live } of owned) {
    if (!isCascaded(app, live)) continue;
    const seen = { kind: "present", live, health: undefined, owned: true } as const;
    const ruling = gate({ purpose: "cascade", address, seen, propagation });
    const name = describeAddress(address);
    if (ruling.kind === "hold") {
      if (ruling.on === "approval")
        return { kind: "confirm", message: `waiting for confirmation to delete ${name}` };
      const message = `waiting for ${describeHold(ruling)} before deleting ${name}: ${ruling.reason}`;
      if (ruling.on === "cache") return { kind: "wait", message };
      // The other objects are deleted first, since the app that claims this one may be waiting for their deletion.
      last ??= { kind: "wait", message };
      continue;
    }
    if (ruling.kind !== "spare")
      doomed.push({ address, live, ...(ruling.kind === "delete" && { deletion: ruling.deletion }) });
    else if (ruling.cause !== "marked") kept.push(`${name} was not deleted: ${ruling.reason}`);
  }
  if (doomed.length === 0) return last ?? (kept.length > 0 ? { kind: "done", kept } : { kind: "done" });
  const wave = doomed.reduce(
    (highest, { live }) => Math.max(highest, syncWave(live)),
    Number.NEGATIVE_INFINITY,
  );
  const current = doomed.filter(({ live }) => syncWave(live) === wave);
  const resources = current.flatMap(({ address, live, deletion }) => (deletion ? [{ address, live }] : []));
  const deletions = current.flatMap(({ deletion }) => deletion ?? []);
  if (deletions.length > 0) return { kind: "delete", resources, deletions };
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
export function isCleanedUp(seen: Sighting): boolean {
  return hasDeletePolicy(seen.live, hookOutcome(seen).phase === "Failed" ? "HookFailed" : "HookSucceeded");
}
