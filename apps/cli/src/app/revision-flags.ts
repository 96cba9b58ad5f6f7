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
