import { Kinds } from "@flotilla/kube";
import { type Application, LAST_APPLIED_ANNOTATION } from "@flotilla/proto";
import type { Logger } from "@flotilla/runtime";
import type { Hub } from "./hub.ts";
import { ScopedWatch } from "./scoped-watch.ts";

/** Every Application, keyed by `namespace/name`, as `compactApplication` leaves it. */
export type AppIndex = ScopedWatch<Application, Application>;

export function watchAppIndex(
  hub: Hub,
  options: { readonly signal: AbortSignal; readonly log: Logger },
): AppIndex {
  return new ScopedWatch(hub, Kinds.application, { ...options, transform: compactApplication });
}

/**
 * Drops what grows with an app's size: managed fields, the last-applied annotation, per-resource status
 * (but for deletions to confirm) and results, history, the summary and local manifests. Never write the result back as a whole.
 */
export function compactApplication(app: Application): Application {
  const { managedFields: _managed, ...metadata } = app.metadata;
  if (metadata.annotations?.[LAST_APPLIED_ANNOTATION]) {
    const { [LAST_APPLIED_ANNOTATION]: _applied, ...annotations } = metadata.annotations;
    metadata.annotations = annotations;
  }
  if (!app.status) return { ...app, metadata };
  const { history: _history, summary: _summary, ...status } = app.status;
  const unconfirmed = status.resources?.filter((resource) => resource.requiresDeletionConfirmation);
  status.resources = unconfirmed?.length ? unconfirmed : undefined;
  if (status.operationState) {
    const { operation, syncResult, ...state } = status.operationState;
    status.operationState = {
      ...state,
      operation: {
        initiatedBy: operation?.initiatedBy,
        info: operation?.info,
        sync: {
          prune: operation?.sync?.prune,
          dryRun: operation?.sync?.dryRun,
          autoHealAttemptsCount: operation?.sync?.autoHealAttemptsCount,
        },
      },
      syncResult: syncResult && { revision: syncResult.revision, revisions: syncResult.revisions },
    };
  }
  return { ...app, metadata, status };
}
