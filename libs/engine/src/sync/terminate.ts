import { type KubeObject, resourceKey } from "@flotilla/proto";
import { hasDeletePolicy, holdsHookFinalizer } from "./hooks.ts";
import { hookOutcome } from "./progress.ts";
import type { ObjectAddress, Observation, SyncAction, SyncFinish, SyncPlan, SyncResults } from "./types.ts";

export interface LiveHook {
  readonly address: ObjectAddress;
  readonly seen: Extract<Observation, { kind: "present" }>;
}

/**
 * Ends an operation early: stops its running hooks and frees the rest. It needs no manifests, so it
 * works while the repository is down.
 */
export function planTermination(
  known: SyncResults,
  hooks: readonly LiveHook[],
  message: string,
): SyncPlan & { readonly step: SyncFinish } {
  const results = new Map(known);
  const outcomes = new Map(hooks.map(({ address, seen }) => [resourceKey(address), hookOutcome(seen)]));
  const ran = new Set<string>();
  for (const [key, result] of known) {
    if (!result.hookType) continue;
    ran.add(resourceKey(result));
    if (result.hookPhase !== "Running") continue;
    const outcome = outcomes.get(resourceKey(result));
    const stopped = outcome === undefined || outcome.phase === "Running";
    results.set(key, {
      ...result,
      hookPhase: stopped ? "Failed" : outcome.phase,
      message: stopped ? "Terminated" : (outcome.message ?? result.message),
    });
  }
  const releases: SyncAction[] = [];
  const deletions: SyncAction[] = [];
  for (const { address, seen } of hooks) {
    const live: KubeObject = seen.live;
    const held = holdsHookFinalizer(live);
    if (held) releases.push({ kind: "releaseHook", address, live });
    if (!held && !ran.has(resourceKey(address))) continue;
    if (hookOutcome(seen).phase === "Running" || hasDeletePolicy(live, "HookFailed")) {
      deletions.push({ kind: "deleteHook", address, live });
    }
  }
  const cleanup = [releases, deletions].filter((batch) => batch.length > 0);
  return { results, step: { kind: "finish", phase: "Failed", message, cleanup } };
}
