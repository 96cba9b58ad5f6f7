import * as z from "zod";
import { apiResourceRefSchema } from "./common.ts";

export const apiSparedResourceSchema = apiResourceRefSchema.extend({
  reason: z.string().describe("Why it stays, such as `it has Prune=false`."),
});
export type ApiSparedResource = z.infer<typeof apiSparedResourceSchema>;

export const planActionSchema = z.enum(["sync", "delete"]);

/** One source gives a string, and several give the parameter once each. */
export const apiRevisionQuerySchema = z
  .union([z.string().max(1024), z.array(z.string().max(1024))])
  .optional()
  .describe(
    "Another revision than the app's own. Repeat it for each source; an empty one keeps that source's.",
  );

export const apiPlanQuerySchema = z.strictObject({
  action: planActionSchema
    .default("sync")
    .describe("`delete` plans the deletion of the app with its resources."),
  revision: apiRevisionQuerySchema,
});

/** `GET /api/v1/apps/{namespace}/{name}/plan`: what a full sync, or the app's deletion, would do. */
export const apiPlanSchema = z.object({
  id: z.string().describe("Names the revisions, the manifests and the objects. Send it with the sync."),
  revisions: z.array(z.string()).describe("One for each source."),
  changes: z.array(apiResourceRefSchema.extend({ change: z.enum(["create", "update"]) })),
  deletions: z.array(apiResourceRefSchema).describe("A sync deletes these only with `prune`."),
  spared: z.array(apiSparedResourceSchema).describe("These would be deleted, but something protects them."),
  hooks: z
    .array(apiResourceRefSchema.extend({ type: z.string().describe("Such as `PreSync`.") }))
    .describe("In the order in which they run. `SyncFail` hooks run only after a failure."),
  hold: z
    .object({ id: z.string(), message: z.string() })
    .optional()
    .describe("What holds the app's automation. A sync by hand is not held by it."),
  caveat: z.string().optional().describe("Set where the plan may be incomplete, and says why."),
});
export type ApiPlan = z.infer<typeof apiPlanSchema>;
