import {
  describeAddress,
  type Finding,
  isClaimReason,
  revisionFields,
  sparedNote,
  syncWindowWarnings,
} from "@flotilla/engine";
import {
  type Application,
  type ApplicationStatus,
  formatDuration,
  type ResourceStatus,
  type ResourceTree,
  TARGET_STATE_FAILURE,
} from "@flotilla/proto";
import type { Admitted } from "../admission.ts";
import { type Blocker, warning } from "../blocker.ts";
import { compare } from "../compare/compare.ts";
import type { LiveSet } from "../compare/live.ts";
import { readLive } from "../compare/read.ts";
import type { Comparison } from "../compare/verdict.ts";
import { type Again, isAgain } from "../decision.ts";
import type { Change } from "../draft.ts";
import { desiredOf, type Sourced } from "../sources/desired.ts";
import type { Rendered } from "../sources/rendered.ts";
import { forecastPrune, type PruneForecast } from "../sync/forecast.ts";
import { failingObjects } from "./failing.ts";
import { healthField, syncFields } from "./fields.ts";
import { hardRefreshWarning } from "./hard-refresh.ts";
import { healthOf, resourceStatuses, resourcesToRecord, syncStatusOf } from "./resources.ts";
import { buildTree, summarize } from "./tree.ts";

export interface Assessment {
  readonly comparison: Comparison;
  /** One for each of the comparison's resources, in the same order. */
  readonly resources: readonly ResourceStatus[];
  /** What a full sync with pruning would delete, under the app's own options. */
  readonly forecast: PruneForecast;
  readonly tree: ResourceTree;
  readonly warnings: readonly Finding[];
  /** The app's sync status, health and resources. */
  readonly change: Change;
}

/** Compares `app` with its spec's manifests. Undefined while there is nothing to say yet. */
export function assess(
  context: Admitted,
  app: Application,
  sourced: Sourced,
): Again | Assessment | undefined {
  if (sourced.kind === "pending") return undefined;
  const desired = desiredOf(sourced);
  const live = readLive(context, desired?.resources);
  if (isAgain(live)) return live;
  if (live.view.state === "loading") return undefined;
  const comparison = compare(context, desired, live);
  if (isAgain(comparison)) return comparison;
  const errors = [
    ...(sourced.kind === "failed" ? [`${TARGET_STATE_FAILURE}: ${sourced.failure.message}`] : []),
    ...comparison.errors,
  ];
  const blockers = errors.map(
    (message): Blocker => ({ code: "comparison", message, shownAs: "ComparisonError" }),
  );
  const { staleness, memory, wakes } = followStaleness(context, live);
  const isBlind = staleness !== undefined || live.view.state === "failed";
  const tree = buildTree(context, comparison);
  const resources = resourceStatuses(context, comparison);
  const revisions = desired && revisionFields(desired.rendered.pinned);
  const status: Partial<ApplicationStatus> = {
    ...syncFields(
      context,
      errors.length > 0 || isBlind ? "Unknown" : syncStatusOf(app, comparison),
      revisions,
    ),
    ...healthField(context, isBlind ? "Unknown" : healthOf(app, comparison)),
    resources: resourcesToRecord(app, comparison, resources),
    ...((live.view.isTreeComplete || !app.status?.summary) && { summary: summarize(tree) }),
    ...sourceTypeFields(desired?.rendered),
  };
  const forecast = forecastPrune(context, comparison, {
    prune: true,
    syncOptions: app.spec.syncPolicy?.syncOptions,
  });
  const refresh = hardRefreshWarning(context);
  const orphanCount = tree.orphanedNodes?.length ?? 0;
  const warnings = [
    ...findings("StaleCacheWarning", [staleness ?? cacheWarning(live), refresh?.message]),
    ...comparison.warnings,
    ...findings("SyncWindowWarning", syncWindowWarnings(context.rules, app)),
    ...findings(
      "ResourceKeptWarning",
      forecast.kept.map(({ address, reason }) => `${describeAddress(address)} is not pruned: ${reason}`),
    ),
    ...findings("OrphanedResourceWarning", [
      orphanCount > 0 && context.rules.spec.orphanedResources?.warn
        ? `Application has ${orphanCount} orphaned resources`
        : undefined,
    ]),
  ];
  const failing = isBlind ? {} : failingObjects(tree, live, context.wallMs);
  const skipped = desired?.rendered.skipped.map((message) => warning("files-skipped", message)) ?? [];
  const change = {
    status,
    annotations: sparedNote(app.metadata.deletionTimestamp ? [] : forecast.spared),
    blockers: [...blockers, ...(failing.blockers ?? []), ...skipped],
    memory: {
      ...memory,
      orphanCount,
      hasUnwatched: live.view.hasUnwatched || live.hasTimedHealth,
      awaitsNeighbours: forecast.kept.some(({ reason }) => isClaimReason(reason)),
    },
    wakes: [...(wakes ?? []), ...(refresh?.wakes ?? []), ...(failing.wakes ?? [])],
  };
  return { comparison, resources, forecast, tree, warnings, change };
}

function findings(type: Finding["type"], messages: readonly (string | undefined)[]): Finding[] {
  return messages.flatMap((message) => (message ? [{ type, message }] : []));
}

/** Manifests that an operation brought along have no type, and must not erase the sign of a plugin. */
function sourceTypeFields(rendered: Rendered | undefined): Partial<ApplicationStatus> | undefined {
  if (!rendered?.types.some(Boolean)) return undefined;
  return rendered.pinned.multiple
    ? { sourceType: undefined, sourceTypes: rendered.types.map((type) => type ?? "") }
    : { sourceType: rendered.types[0], sourceTypes: undefined };
}

/** A view waits out a watch that reconnects at once, so one that is stale has been so for a moment already. */
function cacheWarning({ view }: LiveSet): string | undefined {
  return view.state === "stale" ? `The live state is stale: ${view.message}` : view.warning;
}

/** `staleness` is why the app may no longer look green. */
function followStaleness(
  { memory, cluster, policy: { staleAfterMs }, nowMs }: Admitted,
  { view }: LiveSet,
): Pick<Change, "memory" | "wakes"> & { readonly staleness?: string } {
  const staleSinceMs = view.state === "stale" ? (memory.staleSinceMs ?? nowMs) : undefined;
  if (staleSinceMs === undefined || staleAfterMs === 0) return { memory: { staleSinceMs } };
  const afterMs = staleSinceMs + staleAfterMs - nowMs;
  if (afterMs > 0) return { memory: { staleSinceMs }, wakes: [{ afterMs }] };
  const staleness = `The live state has been stale for more than ${formatDuration(staleAfterMs)}: cluster ${cluster.name}: ${view.message}`;
  return { memory: { staleSinceMs }, staleness };
}
