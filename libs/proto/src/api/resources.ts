import * as z from "zod";
import { apiPageQuerySchema, apiPageSchema, apiResourceRefSchema } from "./common.ts";
import { apiPlanSchema, apiRevisionQuerySchema } from "./plan.ts";

export const apiTreeNodeSchema = apiResourceRefSchema.extend({
  id: z.string().describe("`group/kind/namespace/name`."),
  parents: z.array(z.string()).describe("Ids of its owners in this tree. Empty for a root."),
  uid: z.string().optional().describe("Absent where the object does not exist."),
  createdAt: z.string().optional(),
  sync: z.string().optional().describe("Only for objects that the app manages itself."),
  health: z.object({ status: z.string(), message: z.string().optional() }).optional(),
  images: z.array(z.string()).optional(),
  info: z.array(z.object({ name: z.string(), value: z.string() })).optional(),
  orphaned: z.boolean().optional(),
  failure: z.string().optional().describe("Why a Pod cannot run."),
  prune: z.enum(["due", "kept"]).optional().describe("Git lacks it: a prune deletes it, or it is protected."),
});
export type ApiTreeNode = z.infer<typeof apiTreeNodeSchema>;

export const apiResourceQuerySchema = apiPageQuerySchema.extend({
  kind: z.string().optional(),
  search: z.string().optional().describe("Part of the name, in any case."),
});
export type ApiResourceQuery = z.infer<typeof apiResourceQuerySchema>;

/** `GET /api/v1/apps/{namespace}/{name}/tree`, sorted by id. */
export const apiTreeSchema = apiPageSchema.extend({ items: z.array(apiTreeNodeSchema) });
export type ApiTree = z.infer<typeof apiTreeSchema>;

export const apiResourceDiffSchema = apiResourceRefSchema.extend({
  id: z.string(),
  change: z.enum(["create", "update", "prune"]),
  spared: z.string().optional().describe("Why a prune would leave this object all the same."),
  hunks: z
    .array(
      z.object({
        header: z.string().describe("Such as `@@ -3,7 +3,7 @@`."),
        lines: z.array(z.string()).describe("Each starts with a space, `-` (live) or `+` (desired)."),
      }),
    )
    .describe("A unified diff of YAML, from the live object to what a sync would leave. Secrets are masked."),
});
export type ApiResourceDiff = z.infer<typeof apiResourceDiffSchema>;

export const apiDiffQuerySchema = apiResourceQuerySchema.extend({ revision: apiRevisionQuerySchema });

/** `GET /api/v1/apps/{namespace}/{name}/diff`: only the resources that differ, sorted by id. */
export const apiDiffSchema = apiPageSchema.extend({
  items: z.array(apiResourceDiffSchema),
  plan: apiPlanSchema
    .optional()
    .describe("The sync that these differences belong to. On the first page only."),
  problem: z.string().optional().describe("Set if the last comparison failed: then no items proves nothing."),
});
export type ApiDiff = z.infer<typeof apiDiffSchema>;
