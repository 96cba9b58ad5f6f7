import type { SyncRequest } from "@flotilla/control";
import { usageError } from "../program/errors.ts";

export interface RevisionOptions {
  readonly revision?: string;
  readonly revisions?: readonly string[];
  readonly sourcePositions?: readonly number[];
}

export function readRevisions(options: RevisionOptions): Pick<SyncRequest, "revision" | "revisions"> {
  const { revision, revisions = [], sourcePositions = [] } = options;
  if (revisions.length !== sourcePositions.length)
    throw usageError("give one --source-positions for each --revisions");
  return { revision, revisions: new Map(revisions.map((one, index) => [sourcePositions[index] ?? 0, one])) };
}

/** The flags that name these revisions, one for each source, as a shell reads them. */
export function revisionFlags(revisions: readonly string[]): string {
  const quoted = revisions.map((one) =>
    /^[\w.:+/-]+$/.test(one) ? one : `'${one.replaceAll("'", "'\\''")}'`,
  );
  return quoted.length === 1
    ? `--revision ${quoted[0]}`
    : quoted.map((one, index) => `--revisions ${one} --source-positions ${index + 1}`).join(" ");
}
