import { createHash } from "node:crypto";
import { markOf, readHeldObjects, readHeldPrune, readSpared } from "@flotilla/engine";
import {
  type ApiHeldDeletion,
  type ApiSparedResource,
  type Application,
  ArgoAnnotation,
  PRUNE_APPROVED_ANNOTATION,
  PRUNE_HELD_ANNOTATION,
  type ResourceRef,
  type ResourceStatus,
  resourceKey,
} from "@flotilla/proto";
import { activeOperation, fullRef } from "./reading.ts";

export interface HeldDeletion extends ApiHeldDeletion {
  /** The annotations that let it go ahead. */
  readonly approval: Record<string, string>;
}

/** The deletion that waits for a person: by `Delete=confirm`, by `Prune=confirm`, or for its size. */
export function heldDeletion(app: Application): HeldDeletion | undefined {
  const operation = activeOperation(app);
  const { deletionTimestamp } = app.metadata;
  const { prune, dryRun } = operation?.operation.sync ?? {};
  const ofSync =
    operation && !dryRun
      ? (largePrune(app) ??
        unconfirmed(app, operation.startedAt, "sync", (one) => prune && one.requiresPruning))
      : undefined;
  // An app's deletion starts only once its sync has ended.
  if (ofSync || (operation && prune)) return ofSync;
  return deletionTimestamp ? unconfirmed(app, deletionTimestamp, "deletion", () => true) : largePrune(app);
}

/** The objects that a prune leaves although Git has dropped them, or that the app's deletion leaves, and why. */
export function sparedResources(app: Application): ApiSparedResource[] {
  const reasons = readSpared(app);
  if (reasons.size === 0) return [];
  return (app.status?.resources ?? []).flatMap((one) => {
    const reason = (one.requiresPruning || app.metadata.deletionTimestamp) && reasons.get(markOf(one));
    return reason ? [{ ...fullRef(one), reason }] : [];
  });
}

interface Scope {
  readonly doomed: ResourceRef[];
  readonly guarded: ResourceRef[];
  /** How many objects the shard has noted. One of an older release notes none. It holds for a compact app too. */
  readonly noted: number | undefined;
}

function scopeOf(app: Application, hold: string, mayGo: (one: ResourceStatus) => boolean | undefined): Scope {
  const resources = app.status?.resources ?? [];
  const note = readHeldObjects(app, hold);
  const doomed = resources.filter((one) => (note ? note.doomed.has(markOf(one)) : mayGo(one)));
  const guarded = doomed.filter(
    (one) => one.requiresDeletionConfirmation && (note?.guarded.has(markOf(one)) ?? true),
  );
  return { doomed: doomed.map(fullRef), guarded: guarded.map(fullRef), noted: note?.doomed.size };
}

function largePrune(app: Application): HeldDeletion | undefined {
  const { metadata, status = {} } = app;
  const id = metadata.annotations?.[PRUNE_HELD_ANNOTATION];
  if (!id || metadata.annotations?.[PRUNE_APPROVED_ANNOTATION] === id) return undefined;
  const { doomed, noted } = scopeOf(app, id, (one) => one.requiresPruning);
  const counted = [...(status.conditions ?? []), status.operationState]
    .map((said) => readHeldPrune(said?.message ?? ""))
    .find((held) => held?.digest === id);
  const amount = counted ? `${counted.count} of ${counted.total}` : "most of the app's";
  const withApps = noted && counted && counted.count > noted ? ", counting the apps of ApplicationSets" : "";
  return {
    id,
    message: `an automated sync would delete ${amount} resources${withApps}`,
    resources: doomed,
    spared: sparedResources(app),
    approval: { [PRUNE_APPROVED_ANNOTATION]: id },
  };
}

function unconfirmed(
  app: Application,
  since: string,
  action: "sync" | "deletion",
  mayGo: (one: ResourceStatus) => boolean | undefined,
): HeldDeletion | undefined {
  const approvedAt = app.metadata.annotations?.[ArgoAnnotation.deletionApproved] ?? "";
  if (Date.parse(approvedAt) >= Date.parse(since)) return undefined;
  const { doomed, guarded, noted } = scopeOf(app, since, mayGo);
  if (guarded.length === 0) return undefined;
  const identity = [app.metadata.uid, since, ...doomed.map(resourceKey)].join("\n");
  const amount = noted === undefined ? "resources" : `${noted} resource${noted === 1 ? "" : "s"}`;
  const names = guarded.slice(0, 3).map(({ kind, name }) => `${kind} ${name}`);
  const guards = `guards ${names.join(", ")}${guarded.length > names.length ? " and others" : ""}`;
  return {
    id: createHash("sha256").update(identity).digest("hex").slice(0, 16),
    message:
      action === "sync"
        ? `the sync would delete ${amount}, and Prune=confirm ${guards}`
        : `the app would be deleted with ${noted === undefined ? "its " : ""}${amount}, and Delete=confirm ${guards}`,
    resources: doomed,
    spared: sparedResources(app),
    deletesApp: action === "deletion" || undefined,
    // Not the approver's own time: a slow clock would approve nothing, and a fast one later deletions too.
    approval: { [ArgoAnnotation.deletionApproved]: since },
  };
}
