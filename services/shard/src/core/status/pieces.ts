import type { Settings } from "@flotilla/proto";
import { settingsBasis } from "../compare/basis.ts";
import type { Compared, Comparison } from "../compare/verdict.ts";
import { viewDigest } from "./view-plan.ts";

/** A piece ends with the object that takes its manifests and live objects past this length. */
const PIECE_BYTES = 64 << 10;

/** A run of an app's diffs that is encoded by itself. */
export interface Piece {
  readonly resources: readonly Compared[];
  /** Pieces with equal keys have equal text. Undefined where that cannot be told. */
  readonly key: string | undefined;
}

/** Divides an app's diffs, so that few are in memory at once and unchanged ones need not be made again. */
export function piecesOf(
  { resources, basis }: Comparison,
  settings: Settings,
  schemaChanges: ReadonlyMap<string, number>,
): Piece[] {
  const runs: Compared[][] = [];
  let bytes = PIECE_BYTES;
  for (const resource of resources) {
    if (bytes >= PIECE_BYTES) [runs[runs.length], bytes] = [[], 0];
    runs.at(-1)?.push(resource);
    bytes += (resource.placed?.manifest.body.length ?? 0) + (resource.present?.live.body.length ?? 0);
  }
  if (runs.length <= 1) return [{ resources, key: undefined }];
  const inputsOf = ({ key, address, status, isHook, placed, present }: Compared): unknown[] => [
    [key, status, isHook, schemaChanges.get(address.group)],
    [placed?.manifest.body.digest, present?.live.body.digest],
  ];
  // The diff of a drifted object may rest on an answer of the API server, which can change by itself.
  const isSettled = ({ status, placed, present }: Compared): boolean =>
    status === "Synced" || !placed || !present;
  const { views } = settingsBasis(settings);
  return runs.map((run) => ({
    resources: run,
    key: run.every(isSettled) ? viewDigest(JSON.stringify([views, basis, run.map(inputsOf)])) : undefined,
  }));
}
