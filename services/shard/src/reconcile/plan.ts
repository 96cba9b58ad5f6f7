import { scrubSecretValues } from "@flotilla/engine";
import type { AppPlanReply, ShadowDiff } from "@flotilla/proto";
import { describeError, FlotillaError, hasCode, type Job, yieldToEventLoop } from "@flotilla/runtime";
import type { Comparison, DiffQuestion } from "../core/compare/verdict.ts";
import { isAgain } from "../core/decision.ts";
import { refOnly } from "../core/deletion/gate.ts";
import { decidePlan, type Planned, type PlanQuestion } from "../core/plan/plan.ts";
import type { AppSnapshot } from "../core/snapshot.ts";
import { managedResource } from "../core/status/managed-resource.ts";
import type { AppRecord } from "./app-record.ts";
import { DIFF_SLICE, type Differ } from "./differ.ts";
import { Performer } from "./performer.ts";
import type { Ports } from "./ports.ts";

const MAX_ROUNDS = 100;
/** NATS takes a message of 1 MiB by default. A reply is compressed, which leaves room for the plan itself. */
const DIFF_BYTES = 900 << 10;

export type PlanAnswer = Exclude<Planned, { kind: "ready" }> | ({ readonly kind: "ready" } & AppPlanReply);

/** Runs the core's planning for one app. No reconcile of `record` may run meanwhile. */
export async function plan(
  record: AppRecord,
  ports: Ports,
  job: Job,
  question: PlanQuestion & { readonly diffsAfter?: string },
): Promise<PlanAnswer> {
  const performer = new Performer(record, ports, job, { shortage: record.enter() });
  try {
    for (let round = 0; round < MAX_ROUNDS; round++) {
      const snapshot = performer.snapshot();
      const planned = decidePlan(snapshot, question);
      if (isAgain(planned)) for (const effect of planned.effects) await performer.perform(effect, snapshot);
      else if (planned.kind !== "ready") return planned;
      else
        return {
          kind: "ready",
          plan: planned.plan,
          ...(await diffsOf(record, snapshot, planned.comparison, question.diffsAfter, job)),
        };
    }
    throw new FlotillaError("endless", `the plan did not end within ${MAX_ROUNDS} rounds`);
  } catch (error) {
    if (hasCode(error, "dropped")) record.unloadDropped();
    else if (!hasCode(error, "outgrown")) throw error;
    return { kind: "pending", reason: "waiting for room in the shard's memory" };
  } finally {
    record.leave();
  }
}

async function diffsOf(
  { differ }: AppRecord,
  snapshot: AppSnapshot,
  comparison: Comparison | undefined,
  after: string | undefined,
  job: Job,
): Promise<Omit<AppPlanReply, "plan">> {
  const diffs: ShadowDiff[] = [];
  const desired = comparison?.desired;
  if (after === undefined || !desired) return { diffs, hasMoreDiffs: false };
  let bytes = 0;
  for (const compared of comparison.resources) {
    const { key, address, placed, present, status, answer } = compared;
    if (status !== "OutOfSync" || key <= after) continue;
    if (diffs.length % DIFF_SLICE === DIFF_SLICE - 1) await yieldToEventLoop();
    const known = answer?.kind === "diffed" ? answer.diff : undefined;
    const diff =
      placed && present && (known ?? (await diffAgain(differ, snapshot, { desired, placed, present }, job)));
    const states = managedResource(compared, desired, diff, snapshot.settings);
    const sides = diff
      ? ({ change: "update", before: states.normalizedLiveState, after: states.predictedLiveState } as const)
      : ({
          change: placed ? "create" : "prune",
          before: states.liveState,
          after: states.targetState,
        } as const);
    bytes += sides.before.length + sides.after.length;
    if (bytes > DIFF_BYTES && diffs.length > 0) return { diffs, hasMoreDiffs: true };
    diffs.push({ ...refOnly(address), ...sides });
  }
  return { diffs, hasMoreDiffs: false };
}

/** Only the verdict of an earlier diff is remembered. An error can quote the object, which may be a Secret. */
function diffAgain(
  differ: Differ,
  snapshot: AppSnapshot,
  question: Omit<DiffQuestion, "inputs">,
  job: Job,
): ReturnType<Differ["diff"]> {
  const { desired, placed, present } = question;
  return differ.diff(snapshot, question, job).catch((error: unknown) => {
    if (hasCode(error, "dropped")) throw error;
    const reason = scrubSecretValues(describeError(error), [desired.target(placed), present.live.object]);
    throw new FlotillaError("unavailable", `cannot compare ${placed.key}: ${reason}`);
  });
}
