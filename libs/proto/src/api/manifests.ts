import * as z from "zod";
import { apiPageQuerySchema, apiPageSchema, apiResourceRefSchema } from "./common.ts";

export const apiManifestQuerySchema = apiPageQuerySchema.extend({
  source: z.enum(["git", "live"]).default("git").describe("As last rendered, or as in the cluster."),
});
export type ApiManifestQuery = z.infer<typeof apiManifestQuerySchema>;

/** `GET /api/v1/apps/{namespace}/{name}/manifests`, sorted by id. */
export const apiManifestsSchema = apiPageSchema.extend({
  items: z.array(
    apiResourceRefSchema.extend({
      id: z.string(),
      manifest: z
        .record(z.string(), z.unknown())
        .describe("The whole object. The values of a Secret are masked."),
    }),
  ),
  stale: z.string().optional().describe("Why no shard keeps the items current, if none does."),
  problem: z.string().optional().describe("Set if the last comparison failed: then there are no items."),
});
export type ApiManifests = z.infer<typeof apiManifestsSchema>;
