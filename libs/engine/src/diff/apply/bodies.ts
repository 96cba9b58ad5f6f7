import { type KubeObject, LAST_APPLIED_ANNOTATION } from "@flotilla/proto";
import { asRecord, type JsonObject, mergePatchBetween, withoutPaths } from "../json.ts";
import { AppliedManifest } from "../merge/applied.ts";
import { mergeDesired } from "../merge/merge.ts";
import {
  asStored,
  foldStringData,
  lastAppliedOf,
  previousManifestOf,
  withoutServerMetadata,
} from "../normalize.ts";
import { isBuiltIn, type SchemaNode, UNKNOWN_KIND } from "../schema/types.ts";
import {
  annotationBytes,
  lastAppliedRecord,
  MAX_ANNOTATION_BYTES,
  withLastApplied,
  withOutline,
} from "./last-applied.ts";
import { appliedFieldsOf } from "./managers.ts";

export type ApplyInput = {
  readonly desired: KubeObject;
  readonly live: KubeObject;
  readonly schema: SchemaNode | undefined;
};

/** The server ignores a built-in kind's status here, so patching it would be a write that changes nothing. */
function storedForm(manifest: KubeObject, { live, schema }: ApplyInput): KubeObject {
  const stored = asStored(manifest, live);
  return isBuiltIn(schema) ? withoutPaths(stored, [["status"]]) : stored;
}

/** A merge patch replaces lists whole, so it is right only for the version that it was computed from. */
function patchTo(live: KubeObject, after: JsonObject): JsonObject {
  const patch = mergePatchBetween(live, after);
  return {
    ...patch,
    metadata: { ...asRecord(patch.metadata), resourceVersion: live.metadata.resourceVersion },
  };
}

/**
 * A client-side apply, as a JSON merge patch that holds only while `live` is current. Undefined if nothing changes.
 * A strategic merge patch cannot tell two ports with one number apart, nor undo an edit of a list item's key.
 */
export function clientSideApplyPatch(input: ApplyInput): JsonObject | undefined {
  const { live, schema = UNKNOWN_KIND } = input;
  const stored = storedForm(input.desired, input);
  const record = lastAppliedRecord(input.desired);
  const annotations = { ...stored.metadata.annotations, [LAST_APPLIED_ANNOTATION]: record };
  const desired = { ...stored, metadata: { ...stored.metadata, annotations } };
  const previous = previousManifestOf(live);
  // Under `RespectIgnoreDifferences`, Argo CD records the live status as applied. It was never Git's to remove.
  const applied = previous && new AppliedManifest(withoutPaths(storedForm(previous, input), [["status"]]));
  const { object } = mergeDesired({ schema, desired, live, applied, serverSide: false });
  return object === live ? undefined : patchTo(live, object);
}

/** `stringData` is sent as `data`, so that a key dropped from Git is ours to remove. */
export function serverSideApplyBody(desired: KubeObject): KubeObject {
  const body = foldStringData(withoutServerMetadata(desired));
  // A null limit would be stored as zero, and become the default of every container.
  if (body.kind !== "LimitRange" || body.apiVersion !== "v1") return body;
  return JSON.parse(JSON.stringify(body, (_key, value) => value ?? undefined));
}

/**
 * A merge patch to send before a server-side apply that would otherwise be refused, or leave drift behind:
 * the apply cannot remove another manager's `valueFrom`, or its port of the same name. Usually undefined.
 */
export function serverSideRepairPatch(
  input: ApplyInput,
  migrateFrom: string | undefined,
): JsonObject | undefined {
  const { live, schema = UNKNOWN_KIND } = input;
  const desired = storedForm(input.desired, input);
  const applied = appliedFieldsOf(live, migrateFrom);
  const { object, displaces } = mergeDesired({ schema, desired, live, applied, serverSide: true });
  return displaces ? patchTo(live, object) : undefined;
}

/** `Replace=true`: the manifest as the next version of `live`. */
export function replacementBody(desired: KubeObject, live: KubeObject): KubeObject {
  const recorded = lastAppliedOf(live) && withLastApplied(desired);
  const body =
    recorded && annotationBytes(recorded) <= MAX_ANNOTATION_BYTES ? recorded : withOutline(desired);
  return { ...body, metadata: { ...body.metadata, resourceVersion: live.metadata.resourceVersion } };
}
