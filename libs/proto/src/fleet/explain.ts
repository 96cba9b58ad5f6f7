import * as z from "zod";
import { ATTENTION_REASONS } from "../attention/blockers.ts";
import { cacheStateSchema } from "./lease.ts";

export const explainRequestSchema = z.object({
  server: z.string(),
  /** The id of the app's part, where its cluster is split. */
  part: z.string().optional(),
  namespace: z.string(),
  name: z.string(),
});
export type ExplainRequest = z.infer<typeof explainRequestSchema>;

export const blockerSchema = z.object({
  code: z.string(),
  message: z.string(),
  hint: z.string().optional().describe("What a person can do about it."),
  attention: z
    .enum(ATTENTION_REASONS)
    .optional()
    .describe("Set where it is unlikely to end without a person."),
});

const appDiagnosisSchema = z.object({
  cache: z.object({
    state: cacheStateSchema,
    /** The kinds that are not fresh. */
    kinds: z.array(z.object({ kind: z.string(), state: z.string(), message: z.string().optional() })),
  }),
  blockers: z.array(blockerSchema),
  lookupAgeMs: z
    .number()
    .optional()
    .describe("The app's manifests hold every commit that is older than this."),
});
export type AppDiagnosis = z.infer<typeof appDiagnosisSchema>;

/** What the shard that owns an app's cluster knows of the app. */
export const appExplanationSchema = appDiagnosisSchema.extend({
  queue: z.object({
    state: z.enum(["running", "ready", "delayed", "idle"]),
    ahead: z.number().optional(),
    dueInMs: z.number().optional(),
  }),
});
export type AppExplanation = z.infer<typeof appExplanationSchema>;
