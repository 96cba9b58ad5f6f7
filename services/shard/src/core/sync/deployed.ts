// What an app has deployed is read from its last operation. A requested sync replaces that record, and may then wait
// for a dependency or end without a write. So until it has its revisions, it carries a note of what it found.
import { emptySyncResult, isSamePinned, lastDeployed, type Pinned, readPinned } from "@flotilla/engine";
import {
  type Application,
  dependsOnText,
  healsDeployed,
  isAutomated,
  isDeployedHeal,
  lastRealSync,
  type Operation,
  type SyncResult,
} from "@flotilla/proto";
import { shortDigest } from "../migration/short-digest.ts";
import type { Rendered } from "../sources/rendered.ts";
import { infoWords, withInfo } from "./info.ts";

/** The entry of `operation.info` with a digest of the manifests that a sync deployed. */
const MANIFESTS_INFO = "Manifests";
/** Shows that the history's last entry is still what the cluster holds. It has digests of the destination and the manifests. */
const DEPLOYED_INFO = "Still deployed";

export interface Deployed {
  readonly pinned: Pinned;
  /** From `manifestsDigest`. It is absent where the sync ran before the app asked for such heals. */
  readonly digest: string | undefined;
}

/** Whether the app repairs drift while a new revision is held back. */
export function healsWhileHeld(app: Application): boolean {
  if (healsDeployed(app)) return true;
  return (
    dependsOnText(app.metadata) !== undefined &&
    isAutomated(app) &&
    !!app.spec.syncPolicy?.automated?.selfHeal
  );
}

export function manifestsDigest({ digest }: Rendered): string {
  return shortDigest([digest]);
}

export function deployedOf(app: Application): Deployed | undefined {
  const { operationState: state, history } = app.status ?? {};
  const [destination, digest] = (!state?.syncResult && infoWords(state?.operation, DEPLOYED_INFO)) || [];
  const last = history?.at(-1);
  if (last && destination === shortDigest(app.spec.destination)) return { pinned: readPinned(last), digest };
  const pinned = lastDeployed(app);
  return pinned && { pinned, digest: infoWords(lastRealSync(app)?.operation, MANIFESTS_INFO)?.[0] };
}

/** The note for a sync that is requested now. Only a sync that can wait for a dependency needs one. */
export function deployedNote(app: Application): readonly string[] | undefined {
  const deployed = dependsOnText(app.metadata) && healsWhileHeld(app) ? deployedOf(app) : undefined;
  const last = app.status?.history?.at(-1);
  if (!deployed || !last || !isSamePinned(readPinned(last), deployed.pinned)) return undefined;
  return [shortDigest(app.spec.destination), ...(deployed.digest ? [deployed.digest] : [])];
}

export function withDeployedNote(operation: Operation, note: readonly string[] | undefined): Operation {
  return withInfo(operation, DEPLOYED_INFO, note ?? []);
}

export function withManifestsDigest(operation: Operation, digest: string | undefined): Operation {
  return withInfo(operation, MANIFESTS_INFO, digest ? [digest] : []);
}

/** For a sync that may write from now on. A later heal can then tell whether its revision still renders the same. */
export function asDeploying(app: Application, operation: Operation, rendered: Rendered): Operation {
  const begun = withDeployedNote(operation, undefined);
  return healsWhileHeld(app) && !isDeployedHeal(operation)
    ? withManifestsDigest(begun, manifestsDigest(rendered))
    : begun;
}

/** A heal keeps the namespace metadata of the sync before it. What the spec says now belongs to the held revision. */
export function startingResult(app: Application, operation: Operation, pinned: Pinned): SyncResult {
  const result = emptySyncResult(app, pinned);
  if (!isDeployedHeal(operation)) return result;
  const { managedNamespaceMetadata } = app.status?.operationState?.syncResult ?? {};
  return { ...result, managedNamespaceMetadata };
}
