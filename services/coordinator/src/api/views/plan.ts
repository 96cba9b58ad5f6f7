import { comparisonProblem, planFromStatus, RefusedError, refuse, withHold } from "@flotilla/control";
import {
  type ApiPlan,
  type Application,
  type AppPlanReply,
  type AppPlanRequest,
  resourceKey,
  type ShadowDiff,
  sourcesOf,
} from "@flotilla/proto";
import { describeError, FlotillaError, hasCode } from "@flotilla/runtime";
import { ApiFailure } from "../errors.ts";
import type { ApiSources } from "../sources.ts";
import { type Difference, differences } from "./diff.ts";
import { readManagedResources } from "./stored.ts";

/** Another revision may have to be fetched and rendered first. Without one, the status can stand in for the shard. */
const TIMEOUT_MS = { compared: 5_000, chosen: 25_000 };
const MAX_DIFF_PARTS = 32;

type Question = Pick<AppPlanRequest, "action" | "revisions" | "diffsAfter">;

/** The `revision` parameters of a query, one for each source. */
export function queriedRevisions(
  app: Application,
  given: string | readonly string[] | undefined,
): string[] | undefined {
  const revisions = [given ?? []].flat();
  const { length } = sourcesOf(app.spec);
  if (!revisions.some(Boolean)) return undefined;
  if (revisions.length === length) return revisions;
  const sources = length === 1 ? "1 source" : `${length} sources`;
  throw new ApiFailure(
    "invalid",
    `${app.metadata.name} has ${sources}, and needs one revision for each, not ${revisions.length}`,
  );
}

/** Rejects with a `RefusedError` where the app cannot be compared, and with `unavailable` where no shard says. */
async function askShard(
  sources: ApiSources,
  app: Application,
  question: Question,
  signal: AbortSignal,
): Promise<AppPlanReply> {
  const { namespace, name } = app.metadata;
  const server = sources.clusterOf(app)?.server;
  if (!server) throw new ApiFailure("unavailable", "its destination is not a registered cluster");
  const timeoutMs = question.revisions ? TIMEOUT_MS.chosen : TIMEOUT_MS.compared;
  try {
    const reply = await sources.fleet.planApp({ server, namespace, name, timeoutMs, ...question }, signal);
    return { ...reply, plan: withHold(app, reply.plan) };
  } catch (error) {
    signal.throwIfAborted();
    if (hasCode(error, "conflict")) refuse(describeError(error));
    if (!(error instanceof FlotillaError)) throw error;
    const isSilent = hasCode(error, "no-responders") || hasCode(error, "timeout");
    throw new ApiFailure(
      "unavailable",
      isSilent ? "its shard did not answer, or is of an older release" : describeError(error),
    );
  }
}

/** What a sync or a deletion would do. The Application's status stands in for a shard that cannot say. */
export async function planOf(
  sources: ApiSources,
  app: Application,
  question: Omit<Question, "diffsAfter">,
  signal: AbortSignal,
): Promise<ApiPlan> {
  try {
    return (await askShard(sources, app, question, signal)).plan;
  } catch (error) {
    if (error instanceof RefusedError) refuse(`${app.metadata.name} cannot be compared: ${error.message}`);
    if (!(error instanceof ApiFailure) || question.revisions || question.action !== "sync") throw error;
    return planFromStatus(app, error.message);
  }
}

/** The differences that a sync would make, and the plan that they belong to. Rejects as `askShard` does. */
export async function plannedDifferences(
  sources: ApiSources,
  app: Application,
  revisions: string[] | undefined,
  signal: AbortSignal,
): Promise<{ readonly plan: ApiPlan; readonly found: Difference[] }> {
  const { plan, diffs } = revisions
    ? await atRevisions(sources, app, revisions, signal)
    : await asCompared(sources, app, signal);
  const reasons = new Map(plan.spared.map((one) => [resourceKey(one), one.reason]));
  return {
    plan,
    found: diffs.map((diff) => ({ ...diff, id: resourceKey(diff), spared: reasons.get(resourceKey(diff)) })),
  };
}

type PlannedDiffs = { readonly plan: ApiPlan; readonly diffs: readonly ShadowDiff[] };

/** Diffs that do not fit one message are read from Redis, and so are those of a shard that cannot be asked. */
async function asCompared(sources: ApiSources, app: Application, signal: AbortSignal): Promise<PlannedDiffs> {
  const problem = comparisonProblem(app);
  if (problem) refuse(problem);
  const reply = await askShard(sources, app, { action: "sync", diffsAfter: "" }, signal).catch(
    (error: unknown) => {
      if (!(error instanceof ApiFailure)) throw error;
      return { plan: planFromStatus(app, error.message), diffs: [], hasMoreDiffs: true };
    },
  );
  if (!reply.hasMoreDiffs) return reply;
  return { plan: reply.plan, diffs: differences(app, await readManagedResources(sources, app, signal)) };
}

async function atRevisions(
  sources: ApiSources,
  app: Application,
  revisions: string[],
  signal: AbortSignal,
): Promise<PlannedDiffs> {
  const first = await askShard(sources, app, { action: "sync", revisions, diffsAfter: "" }, signal);
  const { plan } = first;
  const diffs = [...first.diffs];
  for (let last = first, parts = 1; last.hasMoreDiffs; parts++) {
    if (parts === MAX_DIFF_PARTS)
      throw new ApiFailure("unavailable", "the diff is too large to show for another revision");
    const diffsAfter = resourceKey(diffs.at(-1) as ShadowDiff);
    last = await askShard(sources, app, { action: "sync", revisions: plan.revisions, diffsAfter }, signal);
    if (last.plan.id !== plan.id)
      throw new ApiFailure("unavailable", "the app changed while its diff was being read");
    diffs.push(...last.diffs);
  }
  return { plan, diffs };
}
