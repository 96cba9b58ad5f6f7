import * as z from "zod";
import { apiAppSummarySchema } from "./apps.ts";
import { apiClusterSchema, apiShardSchema } from "./fleet.ts";

export const apiBlockerSchema = z.object({
  code: z.string().describe("A stable word, such as `no-owner`, `approval` or `waiting`."),
  message: z.string(),
  hint: z.string().optional().describe("What a person can do about it."),
});
export type ApiBlocker = z.infer<typeof apiBlockerSchema>;

/** `GET /api/v1/apps/{namespace}/{name}/why`. */
export const apiWhySchema = z.object({
  app: apiAppSummarySchema,
  reconciledAt: z.string().optional(),
  cluster: apiClusterSchema.optional(),
  owner: apiShardSchema.optional(),
  queue: z
    .object({
      state: z.string().describe("`running`, `ready`, `delayed` or `idle`."),
      ahead: z.number().optional().describe("Ready items of its cluster that go first."),
      dueInMs: z.number().optional(),
    })
    .optional()
    .describe("Absent where the owner did not answer."),
  cache: z
    .object({
      state: z.string(),
      kinds: z
        .array(z.object({ kind: z.string(), state: z.string(), message: z.string().optional() }))
        .describe("The kinds that are not fresh."),
    })
    .optional(),
  blockers: z.array(apiBlockerSchema).describe("Most fundamental first. Empty if nothing holds the app."),
});
export type ApiWhy = z.infer<typeof apiWhySchema>;
