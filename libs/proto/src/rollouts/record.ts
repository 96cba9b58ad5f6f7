import * as z from "zod";
import type { ApplicationSet } from "../argo/application-set.ts";
import { ROLLOUT_RECORD_CONDITION, ROLLOUT_REQUEST_ANNOTATION } from "./names.ts";

export const ROLLOUT_STATES = [
  "Progressing",
  "Soaking",
  "Gated",
  "Paused",
  "Halted",
  "RollingBack",
  "Aborted",
  "Complete",
] as const;
export type RolloutState = (typeof ROLLOUT_STATES)[number];

export const ROLLOUT_ACTIONS = ["pause", "resume", "promote", "abort"] as const;
export type RolloutAction = (typeof ROLLOUT_ACTIONS)[number];

export const MAX_PAUSE_REASON_LENGTH = 200;

const time = z.iso.datetime();
const act = z.object({ by: z.string().max(300), at: time });
const pause = act.extend({ reason: z.string().optional() });
const someApps = z.object({ count: z.number(), names: z.array(z.string()).describe("The first 20.") });

const stepSchema = z.object({
  state: z.enum(["Waiting", "Gated", "Progressing", "Soaking", "Halted", "Aborted", "Done"]),
  apps: z.number(),
  healthy: z.number().describe("How many are Healthy at the rollout's revision."),
  failed: z.number().describe("How many have failed or cannot be reached."),
  budget: z.number().describe("How many may fail without halting the rollout."),
  gated: z.boolean(),
  promoted: act.optional(),
  soakingSince: time.optional(),
  soakEndsAt: time.optional(),
  soaked: z.boolean().optional().describe("Set once its soak is over, or was not needed."),
});
export type RolloutStep = z.infer<typeof stepSchema>;

/** All that is kept of a rollout besides each app's entry in `applicationStatus`. Its size does not grow with the set. */
export const rolloutRecordSchema = z.object({
  version: z.literal(1),
  id: z.string().describe("A new commit or spec gives a new one. Send it back with a request."),
  state: z.enum(ROLLOUT_STATES),
  message: z.string(),
  step: z.number().optional().describe("The first step that is not done, from 1."),
  startedAt: time,
  finishedAt: time.optional(),
  revisions: z.array(z.string()).describe("What it deploys: the first 10, where its apps have more."),
  steps: z.array(stepSchema),
  failures: z
    .array(z.object({ name: z.string(), step: z.number(), reason: z.string() }))
    .describe("The first 20."),
  paused: pause.optional(),
  aborted: act.extend({ rollback: z.string().optional().describe("The request to roll back.") }).optional(),
  rollback: z
    .object({
      restored: z.number(),
      pending: someApps,
      failed: someApps,
      leftAlone: someApps.describe("Updated apps that had no earlier deployment."),
    })
    .optional(),
  previous: z
    .object({ id: z.string(), state: z.enum(ROLLOUT_STATES), finishedAt: time.optional() })
    .optional(),
  /** The last request that was read, so that none is served twice. */
  answer: z.object({ request: z.string(), refusal: z.string().optional() }).optional(),
  /** The `metadata.generation` of the set that this describes. */
  generation: z.number().optional(),
  /** A digest of what the steps select. Their soaks and promotions hold only while it stays the same. */
  selectors: z.string(),
});
export type RolloutRecord = z.infer<typeof rolloutRecordSchema>;

/** Strict, because a field that this release does not know might narrow the request. */
export const rolloutRequestSchema = z.strictObject({
  action: z.enum(ROLLOUT_ACTIONS),
  /** Names this request in the record's `answer`. */
  token: z.string().min(1).max(64),
  /** The id of the rollout that the person saw. */
  rollout: z.string().max(64),
  ...act.shape,
  reason: z.string().max(MAX_PAUSE_REASON_LENGTH).optional(),
  step: z.int().min(1).optional(),
  rollback: z.boolean().optional(),
  /** A pause that had not been answered when this abort took its place. */
  paused: pause.optional(),
});
export type RolloutRequest = z.infer<typeof rolloutRequestSchema>;

function readJson<Value>(
  schema: z.ZodType<Value>,
  text: string | undefined,
): Value | "unreadable" | undefined {
  if (text === undefined) return undefined;
  try {
    return schema.parse(JSON.parse(text));
  } catch {
    return "unreadable";
  }
}

/** A scrape or a page reads each set's record several times. A changed set arrives with new condition objects. */
const recordsByCondition = new WeakMap<object, RolloutRecord | "unreadable" | undefined>();

/** Callers share the result, and must not change it. */
export function readRolloutRecord({
  status,
}: Pick<ApplicationSet, "status">): RolloutRecord | "unreadable" | undefined {
  const condition = status?.conditions?.find(({ type }) => type === ROLLOUT_RECORD_CONDITION);
  if (!condition) return undefined;
  if (!recordsByCondition.has(condition))
    recordsByCondition.set(condition, readJson(rolloutRecordSchema, condition.message));
  return recordsByCondition.get(condition);
}

/** The record of a set's rollout, if it has one that this release can read. */
export function rolloutRecordOf(set: Pick<ApplicationSet, "status">): RolloutRecord | undefined {
  const record = readRolloutRecord(set);
  return record === "unreadable" ? undefined : record;
}

export function readRolloutRequest(
  annotations: Readonly<Record<string, string>> | undefined,
): RolloutRequest | "unreadable" | undefined {
  return readJson(rolloutRequestSchema, annotations?.[ROLLOUT_REQUEST_ANNOTATION]);
}
