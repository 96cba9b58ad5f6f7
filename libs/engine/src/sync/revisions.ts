import { isDeepStrictEqual } from "node:util";
import { type ApplicationSource, isRecord, sourcesOf } from "@flotilla/proto";

/** Sources with one revision each: what was compared, or what a sync deploys. */
export interface Pinned {
  readonly sources: readonly ApplicationSource[];
  readonly revisions: readonly string[];
  /** Whether records spell this as `sources` and `revisions`, which even a list of one can. */
  readonly multiple: boolean;
}

/** How status, operations and history spell a `Pinned`. */
export interface PinnedFields {
  source?: ApplicationSource;
  sources?: ApplicationSource[];
  revision?: string;
  revisions?: string[];
}

export function readPinned(fields: PinnedFields): Pinned {
  const multiple = (fields.sources?.length ?? 0) > 0;
  const revisions = multiple ? (fields.revisions ?? []) : [fields.revision ?? ""];
  return { sources: sourcesOf(fields), revisions, multiple };
}

export function revisionFields({
  revisions,
  multiple,
}: Pinned): Pick<PinnedFields, "revision" | "revisions"> {
  return multiple ? { revisions: [...revisions] } : { revision: revisions[0] };
}

export function sourceFieldsOf({
  sources,
  multiple,
}: Omit<Pinned, "revisions">): Pick<PinnedFields, "source" | "sources"> {
  return multiple ? { sources: [...sources] } : { source: sources[0] };
}

/** Argo CD writes records without their empty fields, so those are no difference. Helm values are taken as they are. */
function withoutEmpty(value: unknown): unknown {
  if (value === "" || value === false || value === null) return undefined;
  if (Array.isArray(value)) return value.length > 0 ? value.map(withoutEmpty) : undefined;
  if (!isRecord(value)) return value;
  const entries = Object.entries(value)
    .map(([key, field]) => [key, key === "valuesObject" ? field : withoutEmpty(field)])
    .filter(([, field]) => field !== undefined);
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

export function isSameRecord(a: unknown, b: unknown): boolean {
  return isDeepStrictEqual(a, b) || isDeepStrictEqual(withoutEmpty(a), withoutEmpty(b));
}

export function isSamePinned(a: Pinned, b: Pinned): boolean {
  return isDeepStrictEqual(a.revisions, b.revisions) && isSameRecord(a.sources, b.sources);
}
