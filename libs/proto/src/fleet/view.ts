import * as z from "zod";
import type { Application } from "../argo/application.ts";
import { pauseSchema } from "../attention/pauses.ts";
import { cacheStateSchema } from "./lease.ts";
import { positionOf, spanHolds, spanOfId } from "./parts.ts";

export const SHARD_STATES = [
  "active",
  "draining",
  "drained",
  "held",
  "ailing",
  "silent",
  "stuck",
  "lost",
  "duplicate",
] as const;
export type ShardState = (typeof SHARD_STATES)[number];

export const CLUSTER_STATES = ["owned", "moving", "unassigned", "quarantined"] as const;

export const shardViewSchema = z.object({
  id: z.string(),
  state: z.enum(SHARD_STATES),
  reason: z.string().optional().describe("Why it is not active."),
  expired: z
    .boolean()
    .optional()
    .describe("Its last report is too old to believe. Its queue, throughput and memory then read 0."),
  drained: z.boolean().optional().describe("It was drained on request, whatever its state is now."),
  drainRefusal: z.string().optional().describe("Why a request to drain it would be refused now."),
  queueDepth: z.number(),
  oldestReadyMs: z.number().describe("How long the oldest ready item of a reachable cluster has waited."),
  completed: z.number().describe("Work items completed since the process started."),
  throughputPerSecond: z.number().describe("Work items completed, averaged over about ten seconds."),
  heartbeatAgeMs: z.number().describe("The age of its last report."),
  weight: z.number(),
  memoryBytes: z.number(),
  memoryBudgetBytes: z.number().optional(),
  needBytes: z
    .number()
    .optional()
    .describe("The sum of its clusters' `bytes`, plus their largest `workBytes`. It may exceed `roomBytes`."),
  roomBytes: z.number().optional().describe("The part of its memory budget that is left for clusters."),
  clusters: z.array(z.string()).describe("The names of the clusters that it serves, whole or in part."),
  queueDepthHistory: z.array(z.number()).describe("One sample each `historyStepMs`, oldest first."),
});
export type ShardView = z.infer<typeof shardViewSchema>;

const assignmentViewSchema = z.object({
  state: z.enum(CLUSTER_STATES),
  reason: z.string().optional(),
  remedy: z.string().optional().describe("What a person must do before a shard can serve it."),
  shard: z.string().optional().describe("Its owner. Absent once that shard's lease has run out."),
  lastShard: z.string().optional().describe("While it has no owner, the shard that served it last."),
  movingTo: z.string().optional(),
  epoch: z.number().describe("Rises with every change of owner."),
  cache: cacheStateSchema
    .optional()
    .describe("As the owning shard reports it. Absent while that shard is silent."),
  reachable: z.boolean().optional().describe("Whether it answered its owner's latest probe."),
  cacheAgeMs: z.number().optional().describe("How long ago its owner last heard from it."),
  apps: z.number(),
  objects: z.number().describe("Objects in its cache."),
  bytes: z.number().optional().describe("The memory that it wants at rest, as its owner last estimated."),
  workBytes: z.number().optional().describe("The memory that its largest reconcile takes besides."),
  queueDepth: z.number(),
  weight: z.number(),
});

const partViewSchema = z.object({
  id: z
    .string()
    .describe("`part:FIRST-LAST:SERVER`, with the first and last position of the apps that it covers."),
  ...assignmentViewSchema.shape,
});
export type PartView = z.infer<typeof partViewSchema>;

export const clusterViewSchema = z.object({
  name: z.string(),
  server: z.string(),
  ...assignmentViewSchema.shape,
  parts: z
    .array(partViewSchema)
    .optional()
    .describe(
      "Set while it is split. It then has the worst state of its parts, their sums, and the first one's shard.",
    ),
});
export type ClusterView = z.infer<typeof clusterViewSchema>;

/** The cluster as one app finds it. Where it is split, that is the app's part, which is then the only one listed. */
export function clusterViewFor(cluster: ClusterView, app: Application): ClusterView {
  const part = cluster.parts?.find(({ id }) => spanHolds(spanOfId(id), positionOf(app)));
  if (!part) return cluster;
  const { id: _id, ...fields } = part;
  return { name: cluster.name, server: cluster.server, ...fields, parts: [part] };
}

/** The shards that serve the cluster, or a part of it. */
export function shardsOf(cluster: ClusterView): string[] {
  return [...new Set((cluster.parts ?? [cluster]).flatMap(({ shard }) => shard ?? []))];
}

export const moveViewSchema = z.object({
  at: z.string().describe("RFC 3339."),
  cluster: z.string(),
  part: z.string().optional().describe("The id of the part that moved, if not the whole cluster."),
  from: z.string().optional(),
  to: z.string().optional(),
  reason: z.string().describe("The same word as in `flotilla_cluster_moves_total`."),
  detail: z.string().optional(),
});
export type MoveView = z.infer<typeof moveViewSchema>;

/** `GET /api/v1/fleet`. */
export const fleetViewSchema = z.object({
  at: z.string().describe("When this view was taken, RFC 3339."),
  leader: z.string().optional().describe("The coordinator that leads."),
  generation: z.number().optional().describe("Rises each time the store in NATS is found empty."),
  problem: z.string().optional().describe("Why this view may be out of date, such as NATS being away."),
  pauses: z.array(pauseSchema).optional().describe("The pauses that are in force, if there are any."),
  historyStepMs: z.number(),
  shards: z.array(shardViewSchema),
  drainedAndGone: z
    .array(z.string())
    .optional()
    .describe("Drained shards that are not in `shards`. One that returns under such an id gets no clusters."),
  clusters: z.array(clusterViewSchema),
  moves: z.array(moveViewSchema).describe("The latest moves, newest first."),
});
export type FleetView = z.infer<typeof fleetViewSchema>;
