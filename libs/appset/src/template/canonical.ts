import { type ApplicationSpec, isRecord } from "@flotilla/proto";

/** The user's own data, in which an empty value means something. */
const OPAQUE = new Set([
  "valuesObject",
  "labels",
  "annotations",
  "commonLabels",
  "commonAnnotations",
  "map",
  "options",
  "sourceHydrator",
]);

/** Fields that are required, or whose empty value differs from their absence. */
const KEPT_WHEN_EMPTY = new Set([
  "destination",
  "repoURL",
  "kind",
  "count",
  "revisionHistoryLimit",
  "automated",
  "enabled",
  "retry",
  "factor",
  "managedNamespaceMetadata",
  "plugin",
  "string",
  "array",
]);

/** Lists whose entries must have both `name` and `value`. */
const PAIR_LISTS = new Set(["info", "env", "extVars", "tlas"]);

/** Argo CD drops an empty one of these from `source`, but not from an entry of `sources`. */
const TOOLS = new Set(["directory", "helm", "kustomize"]);

export function isEmpty(value: unknown): boolean {
  if (Array.isArray(value)) return value.length === 0;
  return isRecord(value) ? Object.keys(value).length === 0 : !value;
}

function withoutEmpty(value: unknown, field: string): unknown {
  if (Array.isArray(value)) return value.map((item) => withoutEmpty(item, field));
  if (!isRecord(value) || OPAQUE.has(field)) return value;
  const kept: Record<string, unknown> = {};
  for (const key of Object.keys(value)) {
    const item = withoutEmpty(value[key], key);
    const isNeeded =
      KEPT_WHEN_EMPTY.has(key) ||
      (PAIR_LISTS.has(field) && key !== "code") ||
      (field === "sources" && TOOLS.has(key));
    if (!isEmpty(item) || (isNeeded && item !== undefined && item !== null)) kept[key] = item;
  }
  return kept;
}

/** Part of a spec without the empty fields that Argo CD omits, so that equal meanings compare as equal. */
export function canonical<T extends Partial<ApplicationSpec>>(spec: T): T {
  return withoutEmpty(spec, "spec") as T;
}

export function canonicalSpec(spec: ApplicationSpec): ApplicationSpec {
  const result = canonical(spec);
  result.project ||= "default";
  return result;
}
