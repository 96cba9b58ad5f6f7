import type { ConfirmedUnwanted, ControllerSettings, PlanInput, Sources } from "@flotilla/appset";
import type { PatchStep } from "@flotilla/engine";
import type { Application, ApplicationSet, ApplicationSetStatus, KubeObject } from "@flotilla/proto";

/**
 * `cached` may use the live view of clusters and a recent lookup of Git refs, `refreshed` looks the refs
 * up again, and `uncached` reads everything from where it is kept.
 */
export type Freshness = "cached" | "refreshed" | "uncached";

/** What a pass reads. */
export interface SetWorld extends Pick<PlanInput, "jqPaths"> {
  settings(): ControllerSettings;
  /** The set's Applications, by name, as the watch shows them. */
  owned(set: ApplicationSet): ReadonlyMap<string, Application>;
  validator(): PlanInput["validate"];
  /** The description of a pause that now covers an Application with this spec, if there is one. */
  pauseOver?(spec: Application["spec"]): string | undefined;
  sources(set: ApplicationSet, freshness: Freshness, signal: AbortSignal): Sources;
}

/** What a pass asks of the hub. A patch fails with `Conflict` if the object is no longer as given. */
export interface SetStore {
  readSet(set: ApplicationSet): Promise<ApplicationSet | undefined>;
  patchSet(set: ApplicationSet, steps: readonly PatchStep[]): Promise<void>;
  /** Fails if the record of a rollout is no longer the one in `set`, so that an outdated pass cannot undo an abort. */
  writeStatus(set: ApplicationSet, status: ApplicationSetStatus): Promise<void>;
  /** Never rejects: an Event is not worth failing a pass for. */
  recordEvent(
    set: ApplicationSet,
    type: "Normal" | "Warning",
    reason: string,
    message: string,
  ): Promise<void>;
  readApp(set: ApplicationSet, name: string): Promise<Application | undefined>;
  createApp(manifest: KubeObject): Promise<void>;
  patchApp(app: Application, steps: readonly PatchStep[]): Promise<void>;
  deleteUnwanted(app: ConfirmedUnwanted): Promise<void>;
  /** For the ordered teardown of a set that someone has deleted. */
  deleteWithSet(app: Application): Promise<void>;
  /** The record of recent deletions, undefined if there is none. */
  readLedger(): Promise<StoredLedger | undefined>;
  /** Fails if the record is no longer at `resourceVersion`. */
  writeLedger(ledger: StoredLedger): Promise<void>;
}

export type StoredLedger = { readonly text: string; readonly resourceVersion: string | undefined };
