import * as z from "zod";
import { apiPageQuerySchema, apiPageSchema } from "./common.ts";

export const apiShardSchema = z.object({
  id: z.string(),
  state: z.string().describe("Such as `active`, `draining`, `stuck` or `lost`."),
  reason: z.string().optional().describe("Why it is not active."),
  queueDepth: z.number(),
  oldestReadyMs: z.number().describe("How long the oldest ready item has waited."),
  completed: z.number().describe("Work items completed since the process started."),
  heartbeatAgeMs: z.number(),
  weight: z.number(),
  memoryBytes: z.number().optional(),
  memoryBudgetBytes: z.number().optional(),
  clusters: z.array(z.string()).describe("The names of the clusters that it owns."),
});
export type ApiShard = z.infer<typeof apiShardSchema>;

export const apiClusterSchema = z.object({
  name: z.string(),
  server: z.string(),
  state: z.string().describe("Such as `owned`, `moving`, `unassigned` or `quarantined`."),
  reason: z.string().optional(),
  shard: z.string().optional().describe("Its owner."),
  movingTo: z.string().optional(),
  cache: z.string().optional().describe("`loading`, `fresh`, `stale` or `failed`, as its owner last said."),
  apps: z.number(),
  objects: z.number().describe("Objects in its cache."),
  queueDepth: z.number(),
  weight: z.number(),
});
export type ApiCluster = z.infer<typeof apiClusterSchema>;

export const apiMoveSchema = z.object({
  at: z.string().describe("RFC 3339."),
  cluster: z.string(),
  from: z.string().optional(),
  to: z.string().optional(),
  reason: z.string().describe("The same word as in the moves metric."),
  detail: z.string().optional(),
});
export type ApiMove = z.infer<typeof apiMoveSchema>;

/** `GET /api/v1/fleet`. */
export const apiFleetSchema = z.object({
  at: z.string().describe("When this view was taken, RFC 3339."),
  leader: z.string().optional().describe("The coordinator that leads."),
  problem: z.string().optional().describe("Why this view may be out of date, such as NATS being away."),
  shards: z.array(apiShardSchema),
  clusters: z.array(apiClusterSchema),
  moves: z.array(apiMoveSchema).describe("The latest moves, newest first."),
});
export type ApiFleet = z.infer<typeof apiFleetSchema>;

/** `GET /api/v1/clusters`. */
export const apiClusterQuerySchema = apiPageQuerySchema.extend({
  shard: z.string().optional(),
  state: z.string().optional(),
  search: z.string().optional().describe("Part of the name or server, in any case."),
});
export type ApiClusterQuery = z.infer<typeof apiClusterQuerySchema>;
export const apiClusterPageSchema = apiPageSchema.extend({ items: z.array(apiClusterSchema) });
