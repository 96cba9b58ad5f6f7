import {
  aggregateHealth,
  type Finding,
  isNamespaceMetadataStale,
  type ObjectAddress,
  readPinned,
  revisionFields,
  sourceFieldsOf,
  syncOption,
} from "@flotilla/engine";
import {
  type ApplicationStatus,
  ArgoAnnotation,
  formatDuration,
  type HealthStatus,
  type KubeObject,
  kubeTime,
  type ResourceStatus,
  type ResourceTree,
  type SyncStatus,
} from "@flotilla/proto";
import { buildTree, MISSING, summarize } from "../report/tree.ts";
import type { Sourced } from "../sources/desired.ts";
import { type Compared, type Comparison, compare } from "./compare.ts";
import { readLive } from "./live.ts";
import type { AdmittedPass, Pass } from "./pass.ts";

export interface Assessment {
  readonly comparison: Comparison;
  readonly resources: readonly ResourceStatus[];
  readonly tree: ResourceTree;
  readonly findings: readonly Finding[];
}

export function addressesOf(sourced: Sourced): ObjectAddress[] {
  return sourced.kind === "ready" ? sourced.desired.resources.map(({ address }) => address) : [];
}

/** Compares the app and puts the outcome into the draft's status. Undefined while there is nothing to say yet. */
export async function assess(pass: AdmittedPass, sourced: Sourced): Promise<Assessment | undefined> {
  if (sourced.kind === "pending") return undefined;
  const live = await readLive(pass, addressesOf(sourced));
  if (live.view.state === "loading") return undefined;
  const comparison = await compare(pass, sourced.kind === "ready" ? sourced.desired : undefined, live);
  const tree = await buildTree(pass, comparison);
  const errors = [
    ...(sourced.kind === "failed" ? [`Failed to load target state: ${sourced.failure.message}`] : []),
    ...comparison.errors,
  ];
  const staleness = stalenessOf(pass, comparison);
  const isBlind = staleness !== undefined || live.view.state === "failed";
  const resources = comparison.resources.map((resource) => resourceStatus(pass, resource));
  const { status } = pass.app;
  const rendered = comparison.desired?.rendered;
  setSync(
    pass,
    errors.length > 0 || isBlind ? "Unknown" : syncStatusOf(pass, comparison),
    rendered && revisionFields(rendered.pinned),
  );
  setHealth(pass, isBlind ? "Unknown" : healthOf(pass, comparison));
  // Without sight of the cluster the list would shrink, and it is the only record of which kinds the app uses.
  if (live.view.state !== "failed") status.resources = resources.length > 0 ? resources : undefined;
  if (live.view.isTreeComplete || !status.summary) status.summary = summarize(tree);
  if (rendered) {
    status.sourceType = rendered.pinned.multiple ? undefined : rendered.types[0];
    status.sourceTypes = rendered.pinned.multiple ? rendered.types.map((type) => type ?? "") : undefined;
  }
  const cacheWarning = staleness ?? live.view.warning;
  const findings: Finding[] = [
    ...errors.map((message): Finding => ({ type: "ComparisonError", message })),
    ...(cacheWarning ? [{ type: "StaleCacheWarning", message: cacheWarning } as const] : []),
    ...comparison.warnings,
    ...orphanWarning(pass, tree),
  ];
  return { comparison, resources, tree, findings };
}

export function setSync(
  pass: Pass,
  status: SyncStatus,
  revisions?: Pick<NonNullable<ApplicationStatus["sync"]>, "revision" | "revisions">,
): void {
  const { app, settings, shard } = pass;
  const { destination, ignoreDifferences } = app.spec;
  app.status.sync = {
    status,
    ...revisions,
    comparedTo: { ...sourceFieldsOf(readPinned(app.spec)), destination, ignoreDifferences },
  };
  app.status.resourceHealthSource = settings.persistResourceHealth ? undefined : "appTree";
  app.status.controllerNamespace = shard.hub.namespace;
}

export function setHealth({ app, saved, shard }: Pass, status: HealthStatus): void {
  const before = saved.status?.health;
  app.status.health =
    before?.status === status ? before : { status, lastTransitionTime: kubeTime(shard.clock.wallMs()) };
}

function syncStatusOf({ app }: AdmittedPass, { resources }: Comparison): SyncStatus {
  const counts = ({ status, placed, present, undecided }: Compared): boolean =>
    placed
      ? status === "OutOfSync" || (status === "Unknown" && !undecided)
      : status === "OutOfSync" && !present?.facts.ignoredIfExtraneous;
  if (resources.some(counts) || isNamespaceMetadataStale(app)) return "OutOfSync";
  return resources.some(({ undecided }) => undecided) ? "Unknown" : "Synced";
}

function healthOf({ app }: AdmittedPass, { resources }: Comparison): HealthStatus {
  const members = resources
    .filter(
      ({ placed, present }) => placed?.manifest.role !== "skipped" && (placed || !present?.facts.isCopy),
    )
    .map(({ present, isHook }) => ({
      live: present && outline(present),
      health: present?.health,
      hook: isHook,
    }));
  return aggregateHealth(members, app.metadata.uid);
}

/** As much of an object as `aggregateHealth` reads, which saves parsing it. */
function outline({ live, facts }: NonNullable<Compared["present"]>): KubeObject {
  const annotations = facts.ignoresHealth ? { [ArgoAnnotation.ignoreHealthcheck]: "true" } : undefined;
  return {
    apiVersion: `${live.group}/${live.version}`,
    kind: live.kind,
    metadata: { uid: live.uid, annotations },
  };
}

function resourceStatus(
  { app, settings }: AdmittedPass,
  { address, placed, present, status, isHook, prunable }: Compared,
): ResourceStatus {
  const options = app.spec.syncPolicy?.syncOptions;
  const confirms =
    placed?.manifest.confirmsDeletion ||
    present?.facts.confirmsDeletion ||
    ["Prune", "Delete"].some((option) => syncOption(option, options) === "confirm");
  return {
    group: address.group || undefined,
    version: address.version,
    kind: address.kind,
    namespace: address.namespace || undefined,
    name: address.name,
    status,
    health: settings.persistResourceHealth ? (present ? present.health : MISSING) : undefined,
    hook: isHook || undefined,
    syncWave: (placed?.manifest.wave ?? present?.facts.wave) || undefined,
    requiresPruning: prunable || undefined,
    requiresDeletionConfirmation: confirms || undefined,
  };
}

/** Why the app may not look green. A watch that reconnects at once is not worth a patch to every app. */
function stalenessOf(pass: AdmittedPass, { live }: Comparison): string | undefined {
  const { state, shard } = pass;
  const { staleAfterMs } = shard.flags;
  state.staleSinceMs = live.view.state === "stale" ? (state.staleSinceMs ?? shard.clock.nowMs()) : undefined;
  if (state.staleSinceMs === undefined || staleAfterMs === 0) return undefined;
  const remainingMs = state.staleSinceMs + staleAfterMs - shard.clock.nowMs();
  if (remainingMs <= 0)
    return `The live state has been stale for more than ${formatDuration(staleAfterMs)}: ${live.view.message}`;
  pass.wakeIn(remainingMs);
  return undefined;
}

function orphanWarning({ project, state }: AdmittedPass, { orphanedNodes = [] }: ResourceTree): Finding[] {
  state.orphanCount = orphanedNodes.length;
  if (orphanedNodes.length === 0 || !project.spec.orphanedResources?.warn) return [];
  return [
    {
      type: "OrphanedResourceWarning",
      message: `Application has ${orphanedNodes.length} orphaned resources`,
    },
  ];
}
