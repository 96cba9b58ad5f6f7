import * as z from "zod";
import { MAX_PAUSE_REASON_LENGTH, rolloutRecordSchema } from "../rollouts/record.ts";

/** `GET /api/v1/appsets/{namespace}/{name}/rollout`. */
export const apiRolloutSchema = rolloutRecordSchema
  .omit({ version: true, answer: true, generation: true, selectors: true })
  .extend({
    isCurrent: z.boolean().describe("False until the leader has seen the set's latest spec and request."),
    promotable: z.number().optional().describe("The step that a promotion without `step` would open."),
    problem: z.string().optional().describe("An error of the set, which may keep the rollout from moving."),
  });
export type ApiRollout = z.infer<typeof apiRolloutSchema>;

const seen = z.strictObject({
  id: z
    .string()
    .min(1)
    .describe("The `id` of the rollout that was reviewed. Another answers 409, except to a pause."),
});

/** The bodies of `POST /api/v1/appsets/{namespace}/{name}/rollout/{action}`. */
export const apiRolloutRequestSchemas = {
  pause: seen.extend({ reason: z.string().min(1).max(MAX_PAUSE_REASON_LENGTH).optional() }),
  resume: seen,
  promote: seen.extend({ step: z.int().min(1).optional().describe("Default: `promotable`.") }),
  abort: seen.extend({
    rollback: z.boolean().optional().describe("Also take the updated apps back."),
    revision: z
      .string()
      .min(1)
      .max(256)
      .optional()
      .describe(
        "A revision of that rollout. Rolling back a complete one needs it while manifests do not render.",
      ),
  }),
};
