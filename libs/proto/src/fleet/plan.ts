import * as z from "zod";

const moveSchema = z.object({
  atMs: z.number(),
  server: z.string(),
  cluster: z.string(),
  from: z.string().optional(),
  to: z.string().optional(),
  reason: z.string(),
  detail: z.string().optional(),
});
export type Move = z.infer<typeof moveSchema>;

const assignmentSchema = z.object({
  /** Rises with every grant of the cluster. */
  epoch: z.number(),
  /** The only lease under which the cluster may be written. */
  owner: z.string().optional(),
  /** The lease that is warming its cache in order to take over. */
  next: z.string().optional(),
  /** The plan that told the owner to release the cluster. Only a new epoch clears it. */
  releaseFrom: z.number().optional(),
  /** Why the cluster is moving or has no owner. */
  reason: z.string().optional(),
  detail: z.string().optional(),
  /** The shard that last owned it. */
  lastShard: z.string().optional(),
  /** The lease asked to try a cluster that its owner cannot reach. */
  prober: z.string().optional(),
  /** Shards in a row that failed while working on this cluster. */
  strikes: z.number().optional(),
  /** Set while the cluster is set aside, and during a retry. `due` is a request to retry now. */
  quarantine: z.object({ detail: z.string(), attempts: z.number(), due: z.boolean().optional() }).optional(),
});
export type Assignment = z.infer<typeof assignmentSchema>;

/** Why a lease was revoked, and for a process that is still running, how often that has happened. */
const evictionSchema = z.object({
  lease: z.string(),
  reason: z.string(),
  detail: z.string(),
  count: z.number(),
  /** False once the process has served its backoff and shown progress. */
  barred: z.boolean(),
});
export type Eviction = z.infer<typeof evictionSchema>;

/** Who owns what. It is one record, so each decision is atomic and a deposed leader's write fails. */
export const planSchema = z.object({
  generation: z.number(),
  sequence: z.number(),
  /** True from finding an empty store until every lease of the lost one must have run out. */
  recovering: z.boolean(),
  /** Asks every shard to try a write to the hub, because one cannot. */
  tryHubWrites: z.boolean().optional(),
  /** By assignment id. The id of a whole cluster is its server URL. */
  assignments: z.record(z.string(), assignmentSchema),
  /** By server, the ascending positions at which a cluster is to be divided. A release without parts drops this field. */
  splits: z.record(z.string(), z.array(z.number())).optional(),
  /** Shard ids drained on request. */
  drained: z.array(z.string()),
  /** Leases whose wish to leave has been acted on. */
  leaving: z.array(z.string()),
  /** By incarnation. */
  evictions: z.record(z.string(), evictionSchema),
  /** The leases among which load was last balanced. A newcomer starts a rebalance. */
  balancedFor: z.array(z.string()),
  /** The latest moves, newest first. */
  moves: z.array(moveSchema),
});
export type Plan = z.infer<typeof planSchema>;

export const fleetCommandSchema = z.discriminatedUnion("kind", [
  z.object({ kind: z.literal("drain"), shardId: z.string() }),
  z.object({ kind: z.literal("undrain"), shardId: z.string() }),
  /** `cluster` is a name or a server. */
  z.object({ kind: z.literal("retry"), cluster: z.string() }),
]);
export type FleetCommand = z.infer<typeof fleetCommandSchema>;

export const commandReplySchema = z.object({});
