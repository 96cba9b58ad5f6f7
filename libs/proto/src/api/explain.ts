import * as z from "zod";
import { appExplanationSchema } from "../fleet/explain.ts";
import { clusterViewSchema, shardViewSchema } from "../fleet/view.ts";
import { apiAppSummarySchema } from "./apps.ts";

/** `GET /api/v1/apps/{namespace}/{name}/why`. `queue` and `cache` are absent where no owner answered. */
export const apiWhySchema = appExplanationSchema.partial({ queue: true, cache: true }).extend({
  app: apiAppSummarySchema,
  reconciledAt: z.string().optional(),
  cluster: clusterViewSchema.optional(),
  owner: shardViewSchema.optional(),
});
export type ApiWhy = z.infer<typeof apiWhySchema>;
export type ApiBlocker = ApiWhy["blockers"][number];
