import {
  type ApiApp,
  type Application,
  failedSyncOf,
  heldRenderOf,
  type OperationState,
  outcomeOf,
  resultMessage,
  revisionsOf,
  sourcesOf,
} from "@flotilla/proto";
import { appBlockers, syncCaution } from "./blockers.ts";
import { heldDeletion } from "./held-deletion.ts";
import { fullRef, initiatorOf, waitingFor } from "./reading.ts";
import { summarize } from "./summary.ts";
import type { Surroundings } from "./surroundings.ts";

export function detail(
  app: Application,
  cluster?: { name: string; shard?: string },
  around: Surroundings = {},
): ApiApp {
  const { metadata, status = {} } = app;
  const held = heldDeletion(app);
  const revisions = revisionsOf(status.sync);
  return {
    ...summarize(app, cluster?.name, around),
    shard: cluster?.shard,
    labels: metadata.labels ?? {},
    deleting: metadata.deletionTimestamp !== undefined,
    reconciledAt: status.reconciledAt,
    sources: sourcesOf(app.spec).map(({ repoURL, path, chart, targetRevision }, index) => ({
      repoURL,
      path,
      chart,
      targetRevision,
      revision: revisions[index],
    })),
    conditions: (status.conditions ?? []).map(({ type, message, lastTransitionTime }) => ({
      type,
      message,
      since: lastTransitionTime,
    })),
    resources: (status.resources ?? []).map((resource) => ({
      ...fullRef(resource),
      sync: resource.status,
      hook: resource.hook === true,
      requiresPruning: resource.requiresPruning === true,
    })),
    lastOperation: lastOperation(app),
    waitingFor: waitingFor(app),
    blockers: appBlockers(app, around),
    syncCaution: syncCaution(app, around),
    heldDeletion: held && {
      id: held.id,
      message: held.message,
      resources: held.resources,
      spared: held.spared,
      deletesApp: held.deletesApp,
    },
    heldRender: heldRenderOf(app),
    history: (status.history ?? []).toReversed().map((entry) => ({
      id: entry.id,
      revisions: revisionsOf(entry),
      deployedAt: entry.deployedAt,
      initiatedBy: initiatorOf(entry),
    })),
  };
}

function lastOperation(app: Application): ApiApp["lastOperation"] {
  const state = app.status?.operationState;
  const failed = state?.operation.sync?.dryRun ? failedSyncOf(app) : undefined;
  return state && { ...operationDetail(state), earlierFailure: failed && operationDetail(failed) };
}

function operationDetail(state: OperationState): NonNullable<ApiApp["lastOperation"]> {
  const dryRun = state.operation.sync?.dryRun === true;
  return {
    phase: state.phase,
    message: state.message,
    startedAt: state.startedAt,
    finishedAt: state.finishedAt,
    revisions: revisionsOf(state.syncResult),
    initiatedBy: initiatorOf(state.operation),
    dryRun,
    retryCount: state.retryCount ?? 0,
    results: (state.syncResult?.resources ?? []).map((result) => ({
      ...fullRef(result),
      outcome: outcomeOf(result, dryRun),
      status: result.status,
      syncPhase: result.syncPhase,
      hookType: result.hookType,
      hookPhase: outcomeOf(result, dryRun) === "NotRun" ? undefined : result.hookPhase,
      message: resultMessage(result, dryRun),
    })),
  };
}
