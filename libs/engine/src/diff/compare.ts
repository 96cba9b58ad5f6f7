import { DEFAULT_SETTINGS, type KubeObject, LAST_APPLIED_ANNOTATION, type Settings } from "@flotilla/proto";
import { forgiveLabelTracking } from "../tracking/tracking.ts";
import { appliedFieldsOf } from "./apply/managers.ts";
import { type IgnoredPaths, NOTHING_IGNORED } from "./ignore/paths.ts";
import { type FieldPath, sameJson, withoutPaths } from "./json.ts";
import { canonicalizeKnownTypes, knownTypeFieldsFor } from "./known-types.ts";
import { type Applied, AppliedManifest } from "./merge/applied.ts";
import { mergeDesired } from "./merge/merge.ts";
import { asStored, foldStringData, previousManifestOf, sortEndpoints, uncomparedPaths } from "./normalize.ts";
import { type GroupVersionSchema, isBuiltIn, type SchemaNode, UNKNOWN_KIND } from "./schema/types.ts";

export type ResourceDiff = {
  readonly modified: boolean;
  /** The live object without what is not compared. Secret values are not masked yet. */
  readonly normalizedLive: KubeObject | undefined;
  /** The same after an apply. It is `normalizedLive` itself when nothing differs. */
  readonly predictedLive: KubeObject | undefined;
  /** All that differs could be defaults that the tables lack, as on a newer Kubernetes. Only the server can tell. */
  readonly mayBeDefaults?: boolean;
};

export type DiffInput = {
  /** Stamped for tracking, and in the same API version as `live`. */
  readonly desired: KubeObject;
  readonly live: KubeObject;
  readonly settings: Settings;
  readonly schema: SchemaNode | undefined;
  /** Needed where `needsCoreTypes` says so. */
  readonly coreTypes?: GroupVersionSchema;
  readonly ignored?: IgnoredPaths;
  /** Present when the sync would use server-side apply. */
  readonly serverSide?: { readonly migrateFrom: string | undefined };
};

/** The diff of an object that is only in Git, or only in the cluster. */
export function diffOneSided(
  desired: KubeObject | undefined,
  live: KubeObject | undefined,
  settings: Settings = DEFAULT_SETTINGS,
): ResourceDiff {
  const visible = (object: KubeObject): KubeObject =>
    withoutPaths(foldStringData(object), uncomparedPaths(object, settings));
  return {
    modified: true,
    normalizedLive: live && visible(live),
    predictedLive: desired && visible(desired),
  };
}

/** Predicts what an apply would make of `live`. Fields that only `live` has are not drift. */
export function diffResource(input: DiffInput): ResourceDiff {
  const { live, settings, schema = UNKNOWN_KIND, ignored = NOTHING_IGNORED, serverSide } = input;
  const desired = comparable(asStored(withoutPaths(input.desired, ignored.desired), live), [], input);
  const normalizedLive = forgiveLabelTracking(comparable(live, ignored.live, input), desired, settings);
  const merge = {
    schema,
    desired,
    live: normalizedLive,
    applied: previousApply(input, desired),
    serverSide: serverSide !== undefined,
  };
  const { object, dropsExtras } = mergeDesired(merge);
  const diff = { modified: object !== normalizedLive, normalizedLive, predictedLive: object as KubeObject };
  const mayBeDefaults =
    diff.modified &&
    dropsExtras &&
    isBuiltIn(schema) &&
    mergeDesired({ ...merge, keepExtras: true }).object === normalizedLive;
  return mayBeDefaults ? { ...diff, mayBeDefaults } : diff;
}

function previousApply({ live, serverSide }: DiffInput, desired: KubeObject): Applied | undefined {
  const fields = serverSide && appliedFieldsOf(live, serverSide.migrateFrom);
  if (fields) return fields;
  // Without a migration, a first server-side apply removes nothing.
  if (serverSide && serverSide.migrateFrom === undefined) return undefined;
  const previous = previousManifestOf(live);
  return new AppliedManifest(previous ? asStored(previous, live) : desired);
}

function comparable(
  object: KubeObject,
  ignored: readonly FieldPath[],
  { live, settings, coreTypes }: Pick<DiffInput, "live" | "settings" | "coreTypes">,
): KubeObject {
  const visible = withoutPaths(object, [...ignored, ...uncomparedPaths(live, settings)]);
  // A rule can ignore all of `/metadata`.
  const whole = visible.metadata ? visible : { ...visible, metadata: {} };
  return sortEndpoints(canonicalizeKnownTypes(whole, knownTypeFieldsFor(live, settings), coreTypes));
}

/** A dry run changes these by itself. */
const DRY_RUN_NOISE: readonly FieldPath[] = [
  ["metadata", "annotations", LAST_APPLIED_ANNOTATION],
  ["metadata", "generation"],
  ["metadata", "managedFields"],
  ["metadata", "resourceVersion"],
];

/** Server-side diff: `desired` is the server's answer to a dry-run apply, and `ignored.desired` refers to it. */
export function diffDryRun(input: Omit<DiffInput, "schema" | "serverSide">): ResourceDiff {
  const { live, settings, ignored = NOTHING_IGNORED } = input;
  const predicted = comparable(input.desired, [...ignored.desired, ...DRY_RUN_NOISE], input);
  const visibleLive = comparable(live, [...ignored.live, ...DRY_RUN_NOISE], input);
  const normalizedLive = withoutEmptyMetadata(forgiveLabelTracking(visibleLive, predicted, settings));
  const predictedLive = withoutEmptyMetadata(predicted);
  const modified = !sameJson(predictedLive, normalizedLive);
  return { modified, normalizedLive, predictedLive: modified ? predictedLive : normalizedLive };
}

function withoutEmptyMetadata(object: KubeObject): KubeObject {
  const maps = ["annotations", "labels"] as const;
  const empty = maps.filter((name) => Object.keys(object.metadata[name] ?? {}).length === 0);
  return withoutPaths(
    object,
    empty.map((name) => ["metadata", name]),
  );
}
