import * as z from "zod";
import {
  CLUSTER_STATES,
  type ClusterView,
  clusterViewSchema,
  type FleetView,
  type MoveView,
  type ShardView,
} from "../fleet/view.ts";
import { apiPageQuerySchema, apiPageSchema } from "./common.ts";

/** `GET /api/v1/fleet`. */
export type ApiFleet = FleetView;
export type ApiShard = ShardView;
export type ApiCluster = ClusterView;
export type ApiMove = MoveView;

/** `GET /api/v1/clusters`. */
export const apiClusterQuerySchema = apiPageQuerySchema.extend({
  shard: z.string().optional(),
  state: z.enum(CLUSTER_STATES).optional(),
  search: z.string().optional().describe("Part of the name or server, in any case."),
});
export const apiClusterPageSchema = apiPageSchema.extend({ items: z.array(clusterViewSchema) });

/** `GET /api/v1/clusters/{name}`: its place in the fleet, and its registration without the credentials. */
export const apiClusterDetailSchema = clusterViewSchema.extend({
  secret: z.string().optional().describe("The Secret that registers it. The hub itself needs none."),
  namespaces: z.array(z.string()).describe("Empty means every namespace."),
  project: z.string().optional().describe("The only project that may use it."),
  labels: z.record(z.string(), z.string()),
});
export type ApiClusterDetail = z.infer<typeof apiClusterDetailSchema>;
