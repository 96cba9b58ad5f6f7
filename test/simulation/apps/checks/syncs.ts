import type { Application, KubeObject, OperationState } from "@flotilla/proto";
import type { ShardWrite } from "../model/client.ts";
import { contentOf } from "../model/cluster.ts";
import { ITEM_ANNOTATION } from "../model/git.ts";
import { idOf, storedId } from "../model/kinds.ts";
import type { Item } from "../scenario.ts";
import { isRunning, type Ledger, ownerOf } from "./ledger.ts";

const SYNC_HOOKS = ["PreSync", "Sync", "PostSync"];

/** Why an object that a shard has just created should not have been. */
export function wrongCreation(
  { world, syncs }: Ledger,
  { app: name, object }: ShardWrite,
): string | undefined {
  const { uid = "", annotations = {} } = object.metadata;
  const app = world.hub.get(name);
  const record = syncs.get(name);
  const item = annotations[ITEM_ANNOTATION];
  if (annotations["argocd.argoproj.io/hook"]?.endsWith("Delete"))
    return app?.metadata.deletionTimestamp ? undefined : "its app is not being deleted";
  if (!record || !isRunning(app?.status?.operationState)) return "it has no operation";
  record.created.add(uid);
  if (!item) return undefined;
  if (record.hooks.has(item)) return "that hook has run in this attempt already";
  record.hooks.set(item, uid);
  return undefined;
}

export function isApplied(item: Item, app: string, object: KubeObject | undefined): boolean {
  return (
    ownerOf(object) === app &&
    (item.fields !== undefined || contentOf(object).value === String(item.value ?? 0))
  );
}

/** Why an operation that has just been recorded as Succeeded has not. */
export function wrongSuccess(
  ledger: Ledger,
  { metadata: { name } }: Application,
  state: OperationState,
): string | undefined {
  const { git, cluster } = ledger.world;
  const record = ledger.syncs.get(name);
  if (!record) return "it never ran";
  if (state.operation.sync?.dryRun) return record.created.size > 0 ? "a dry run created objects" : undefined;
  const { attemptStartedMs, hooks } = record;
  const selected = state.operation.sync?.resources?.map((one) => idOf(one.kind, one));
  // Automation and ApplyOutOfSyncOnly trust a cache that says it is fresh. Any other sync reads each object.
  const trustsCache =
    state.operation.initiatedBy?.automated ||
    state.operation.sync?.syncOptions?.includes("ApplyOutOfSyncOnly=true");
  const sinceMs = trustsCache ? ledger.horizon("cluster", attemptStartedMs) : attemptStartedMs;
  for (const item of git.items(name, state.syncResult?.revision)) {
    if (item.hook) {
      if (selected || !SYNC_HOOKS.includes(item.hook)) continue;
      const uid = hooks.get(item.id);
      if (!uid) return `the hook ${item.id} did not run`;
      const states = cluster.store.statesSince(uid.split("#")[0] ?? "", attemptStartedMs);
      if (!states.some((job) => job?.metadata.uid === uid && hasEnded(job, "Complete")))
        return `the hook ${item.id} did not complete`;
    } else if (!selected || selected.includes(item.id)) {
      const states = cluster.store.statesSince(storedId(item.id), sinceMs);
      if (!states.some((object) => isApplied(item, name, object))) return `${item.id} was not applied`;
    }
  }
  for (const { kind = "", status, ...place } of state.syncResult?.resources ?? []) {
    const id = storedId(idOf(kind, place));
    const uid = cluster.get(id)?.metadata.uid;
    const stays = ({ metadata }: KubeObject): boolean => metadata.uid === uid && !metadata.deletionTimestamp;
    if (status === "Pruned" && ledger.isKnown(id, stays, attemptStartedMs)) return `${id} was not pruned`;
  }
  return undefined;
}

/** A hook's result that contradicts its Job. A false failure has the hook killed and run again by the retry. */
export function wrongHookResult(
  { world, syncs }: Ledger,
  name: string,
  state: OperationState,
): string | undefined {
  const created = syncs.get(name)?.created;
  for (const { kind = "", hookType, hookPhase, message, ...place } of state.syncResult?.resources ?? []) {
    const job = hookType && world.cluster.get(idOf(kind, place));
    if (!job || kind !== "Job" || job.metadata.deletionTimestamp || !created?.has(job.metadata.uid ?? ""))
      continue;
    const isWrong =
      hookPhase === "Succeeded"
        ? !hasEnded(job, "Complete")
        : hookPhase === "Failed" && !hasEnded(job, "Failed");
    if (isWrong && message !== "Terminated" && place.status === "Synced")
      return `the hook ${idOf(kind, place)} is on record as ${hookPhase}, which it is not`;
  }
  return undefined;
}

function hasEnded({ status }: KubeObject, how: "Complete" | "Failed"): boolean {
  return JSON.stringify(status ?? {}).includes(how);
}
