import * as z from "zod";

export const cacheStateSchema = z.enum(["loading", "fresh", "stale", "failed"]);
export type CacheState = z.infer<typeof cacheStateSchema>;

const clusterReportSchema = z.object({
  /** The epoch of the grant under which the shard may write. Absent while it only warms a cache. */
  epoch: z.number().optional(),
  cache: cacheStateSchema,
  message: z.string().optional(),
  cacheAgeMs: z.number().optional(),
  apps: z.number(),
  objects: z.number(),
  /** The memory that the cluster's objects, manifests and apps take on a shard that has room for all of them. */
  bytes: z.number().optional(),
  /** The most memory that one reconcile of one of its apps takes besides. */
  workBytes: z.number().optional(),
  queueDepth: z.number(),
  oldestReadyMs: z.number(),
  completed: z.number(),
  running: z.number(),
  /** Whether a stall is down to this cluster's jobs, while the workers still take other work. */
  stalling: z.boolean().optional(),
});
export type ClusterReport = z.infer<typeof clusterReportSchema>;

const shardReportSchema = z.object({
  /** How long the workers have had work and finished none, not counting waits on others. */
  stalledMs: z.number(),
  /** How long ago the hub last answered. */
  hubAgeMs: z.number(),
  /** Whether the hub answered the latest trial write. Absent while there is no cause to try. */
  hubWrites: z.boolean().optional(),
  /** Why the shard holds back every write, such as Argo CD's controller still running. */
  heldBecause: z.string().optional(),
  completed: z.number(),
  memoryBytes: z.number(),
  memoryBudgetBytes: z.number().optional(),
  /** The part of the budget that is left for clusters: for the sum of their `bytes`, and their largest `workBytes`. */
  roomBytes: z.number().optional(),
  /** Near its memory budget, so it is given clusters only if every shard is. */
  full: z.boolean().optional(),
  /** The shard can serve a part of a cluster. Coordinators that do not know `partsRevision` read this instead. */
  servesParts: z.boolean().optional(),
  /** Its release's `PARTS_REVISION`. No cluster is split while a member of the fleet has a lower one than the leader. */
  partsRevision: z.number().optional(),
  /** By assignment id. */
  clusters: z.record(z.string(), clusterReportSchema),
  /** By assignment id: whether the latest probe got through, for its own clusters and those it was asked to try. */
  reach: z.record(z.string(), z.boolean()),
});
export type ShardReport = z.infer<typeof shardReportSchema>;

/**
 * One lease of one shard process, renewed by compare-and-set. A lease that has been revoked or lost
 * is never renewed again: the process opens another, which starts with no grants.
 */
export const leaseRecordSchema = z.object({
  shardId: z.string(),
  /** Names the process, across its leases. */
  incarnation: z.string(),
  /** `left` is the holder's word that it writes no more. Only a coordinator writes `revoked`. */
  state: z.enum(["live", "leaving", "left", "revoked"]),
  /** The revision that a revocation replaced, so that the wait can count from that renewal. */
  revokedFrom: z.number().optional(),
  /** How old that renewal was when it was revoked, so that a later coordinator can still show the shard's age. */
  revokedAfterMs: z.number().optional(),
  ttlMs: z.number(),
  /** The newest plan that the shard has acted on. */
  planSequence: z.number(),
  /** What the process owned in a store that has since been lost: epochs by server. */
  claims: z.record(z.string(), z.number()),
  /** True if the old lease was still running when this one was stored, so nobody else can hold the claims. */
  claimsUnbroken: z.boolean(),
  report: shardReportSchema,
});
export type LeaseRecord = z.infer<typeof leaseRecordSchema>;

export const leaderRecordSchema = z.object({
  name: z.string(),
  incarnation: z.string(),
  ttlMs: z.number(),
  resigned: z.boolean(),
});
export type LeaderRecord = z.infer<typeof leaderRecordSchema>;

/** A random name for one life of the store. Every other key starts with it. */
export const storeRecordSchema = z.object({ id: z.string().regex(/^[\w-]+$/) });
export type StoreRecord = z.infer<typeof storeRecordSchema>;
