// What ties an action to the plan that a person has read.
import { createHash } from "node:crypto";
import {
  type ApiPlan,
  type Application,
  type Operation,
  type ResourceRef,
  resourceKey,
  sourcesOf,
} from "@flotilla/proto";

/** The entry of `operation.info` with the marks of the only objects that the sync may prune. */
const REVIEWED_INFO = "Reviewed prune";
const NOTHING = "none";

function digest(value: unknown, length: number): string {
  return createHash("sha256").update(JSON.stringify(value)).digest("hex").slice(0, length);
}

/** Stands for an object in a list that must fit an annotation, even with ten thousand entries. */
export function markOf(ref: Partial<ResourceRef>): string {
  return createHash("sha256").update(resourceKey(ref)).digest("base64url").slice(0, 8);
}

/** All of the Application that decides what a sync of given revisions does, and where. */
function specDigest({ metadata, spec }: Application): string {
  const { syncOptions, managedNamespaceMetadata } = spec.syncPolicy ?? {};
  return digest(
    [metadata.uid, spec.project, sourcesOf(spec), spec.destination, syncOptions, managedNamespaceMetadata],
    8,
  );
}

/** Equal ids mean the same app, spec, revisions, manifests and objects. The first half names the app and its spec. */
export function planId(
  app: Application,
  plan: Omit<ApiPlan, "id">,
  manifestsDigest: string | undefined,
): string {
  const { revisions, changes, deletions, hooks } = plan;
  const objects = [changes, deletions, hooks].map((list) => list.map(resourceKey));
  return specDigest(app) + digest([revisions, manifestsDigest, objects], 12);
}

/** Whether the plan was made for this app with the spec that it has now. */
export function isPlanFor(app: Application, { id }: Pick<ApiPlan, "id">): boolean {
  return id.startsWith(specDigest(app));
}

/** The operation, limited to pruning `deletions`. */
export function withReviewedPrune(operation: Operation, deletions: readonly ResourceRef[]): Operation {
  const entry = { name: REVIEWED_INFO, value: deletions.map(markOf).join(" ") || NOTHING };
  return { ...operation, info: [...(withoutReviewedPrune(operation).info ?? []), entry] };
}

/** The list can be long, and is of no use once the sync has ended. */
export function withoutReviewedPrune(operation: Operation): Operation {
  const info = operation.info?.filter(({ name }) => name !== REVIEWED_INFO);
  return info?.length === operation.info?.length
    ? operation
    : { ...operation, info: info?.length ? info : undefined };
}

/** The marks of the objects that the sync may prune. Undefined for one that is bound to no plan. */
export function reviewedPrune({ info }: Operation): ReadonlySet<string> | undefined {
  const entry = info?.find(({ name }) => name === REVIEWED_INFO);
  return entry && new Set(entry.value.split(" "));
}
