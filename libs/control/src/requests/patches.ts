import {
  type Application,
  ArgoAnnotation,
  ArgoFinalizer,
  failedSyncOf,
  heldRenderOf,
  type Operation,
  RENDER_APPROVED_ANNOTATION,
  withFailedSync,
} from "@flotilla/proto";
import { heldDeletion } from "../views/held-deletion.ts";
import { activeOperation, initiatorOf } from "../views/reading.ts";
import { RefusedError, refuse } from "./refused.ts";

/** A JSON merge patch of an Application. */
export interface ApplicationPatch {
  readonly metadata?: { readonly annotations?: Record<string, string>; readonly finalizers?: string[] };
  readonly operation?: Operation | null;
  readonly status?: object;
}

export function startPatch(app: Application, operation: Operation): ApplicationPatch {
  const { name, deletionTimestamp } = app.metadata;
  if (deletionTimestamp) refuse(`${name} is being deleted`);
  if (app.operation) {
    const initiator = initiatorOf(app.operation);
    throw new RefusedError("busy", `another operation on ${name} is in progress (${initiator})`);
  }
  return { operation: withFailedSync(operation, failedSyncOf(app)), status: { operationState: null } };
}

export function refreshPatch(app: Application, hard: boolean): ApplicationPatch {
  const hardIsPending = app.metadata.annotations?.[ArgoAnnotation.refresh] === "hard";
  return {
    metadata: { annotations: { [ArgoAnnotation.refresh]: hard || hardIsPending ? "hard" : "normal" } },
  };
}

export function terminatePatch(app: Application): ApplicationPatch {
  if (activeOperation(app)) return { status: { operationState: { phase: "Terminating" } } };
  // No shard has started it, and under the precondition none can: it is simply taken back.
  // A dry run has the only record of the failed sync that it erased, so that is put back.
  const failed = app.status?.operationState ? undefined : failedSyncOf(app);
  if (app.operation) return { operation: null, status: failed && { operationState: failed } };
  return refuse(`no operation on ${app.metadata.name} is in progress`);
}

/** Approves the deletion or the changed rendering that `id` names, and no other. */
export function approvePatch(app: Application, id: string): ApplicationPatch {
  const { name } = app.metadata;
  const render = heldRenderOf(app);
  if (render?.id === id) return { metadata: { annotations: { [RENDER_APPROVED_ANNOTATION]: id } } };
  if (render && !heldDeletion(app))
    refuse(`the difference that holds ${name} is not the one reviewed: review it again`);
  const held = heldDeletion(app) ?? refuse(`no deletion in ${name} waits for approval`);
  if (held.id !== id) refuse(`the deletion that waits in ${name} is not the one reviewed: review it again`);
  return { metadata: { annotations: held.approval } };
}

export type Cascade = "foreground" | "background" | "none";

/** Sets the finalizer that decides whether, and how, the app's resources go with it. */
export function cascadePatch(app: Application, cascade: Cascade): ApplicationPatch | undefined {
  const before = app.metadata.finalizers ?? [];
  const finalizers = before.filter((finalizer) => !finalizer.startsWith(ArgoFinalizer.resources));
  if (cascade !== "none") {
    // Kubernetes takes no new finalizer once deletion has begun.
    if (app.metadata.deletionTimestamp) return undefined;
    finalizers.push(cascade === "foreground" ? ArgoFinalizer.resources : ArgoFinalizer.resourcesBackground);
  }
  return { metadata: { finalizers } };
}
