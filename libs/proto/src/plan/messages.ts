import * as z from "zod";
import { apiPlanSchema, planActionSchema } from "../api/plan.ts";
import { explainRequestSchema } from "../fleet/explain.ts";
import { shadowDiffSchema } from "../migration/verdicts.ts";

export function appPlanSubject(incarnation: string): string {
  return `flotilla.shard.${incarnation}.plan`;
}

/** Asks the shard that serves an app what an action would do. It writes nothing for this. */
export const appPlanRequestSchema = explainRequestSchema.extend({
  action: planActionSchema,
  /** By source, where they are not those that the app was last compared with. An empty one is the source's target. */
  revisions: z.array(z.string()).optional(),
  /** Asks for the diffs of the objects whose resource key comes after this. The empty key comes before all. */
  diffsAfter: z.string().optional(),
  /** How long the caller waits. */
  timeoutMs: z.number(),
});
export type AppPlanRequest = z.infer<typeof appPlanRequestSchema>;

export const appPlanReplySchema = z.object({
  plan: apiPlanSchema,
  /** As many as fit one message, sorted by resource key. Secret values are masked. */
  diffs: z.array(shadowDiffSchema),
  hasMoreDiffs: z.boolean(),
});
export type AppPlanReply = z.infer<typeof appPlanReplySchema>;
