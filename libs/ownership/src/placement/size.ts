import type { ClusterReport } from "@flotilla/proto";

/** The memory that a cluster wants of its shard. */
export type Size = {
  /** At rest. */
  readonly bytes: number;
  /** What its largest reconcile takes besides. */
  readonly workBytes: number;
  /** The part of `bytes` that its numbers of objects and of ordinary apps do not explain. */
  readonly bulkBytes: number;
};

export const NO_SIZE: Size = { bytes: 0, workBytes: 0, bulkBytes: 0 };

const OBJECT_BYTES = 260;
const TYPICAL_APP_BYTES = 8 * 1024;
/** An app up to this size is ordinary, and weighs the same whether or not its shard reports sizes. */
const ORDINARY_APP_BYTES = 64 * 1024;

/** Undefined if the shard's release does not report sizes. */
export function reportedSize(report: ClusterReport | undefined): Size | undefined {
  if (report?.bytes === undefined) return undefined;
  const { bytes, workBytes = 0, apps, objects } = report;
  const explained = objects * OBJECT_BYTES + apps * ORDINARY_APP_BYTES;
  return { bytes, workBytes, bulkBytes: Math.max(0, bytes - explained) };
}

/** Stands in for the size of a cluster that no shard has measured. */
export function guessedSize(apps: number, objects: number): Size {
  return { ...NO_SIZE, bytes: objects * OBJECT_BYTES + apps * TYPICAL_APP_BYTES };
}

export function largerOf(a: Size, b: Size): Size {
  return {
    bytes: Math.max(a.bytes, b.bytes),
    workBytes: Math.max(a.workBytes, b.workBytes),
    bulkBytes: Math.max(a.bulkBytes, b.bulkBytes),
  };
}

/** Two clusters on one shard. Large reconciles take turns, so only the largest needs room. */
export function together(a: Size, b: Size): Size {
  return {
    bytes: a.bytes + b.bytes,
    workBytes: Math.max(a.workBytes, b.workBytes),
    bulkBytes: a.bulkBytes + b.bulkBytes,
  };
}

/** The room that a shard needs for clusters of these sizes. */
export function needOf(sizes: readonly Size[]): number {
  const { bytes, workBytes } = sizes.reduce(together, NO_SIZE);
  return bytes + workBytes;
}
