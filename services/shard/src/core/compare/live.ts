import type { AppView, GroupKind, LiveObject, Lookup } from "@flotilla/cache";
import {
  DAEMON_SET_ANNOTATION,
  type Observation,
  type ResourceHealth,
  type Sighting,
} from "@flotilla/engine";
import {
  type Application,
  type KubeObject,
  type NodeDetails,
  type ResourceRef,
  resourceKey,
} from "@flotilla/proto";
import { type DaemonSetRecord, type DaemonSetRules, judgeDaemonSets } from "./daemon-sets.ts";
import type { LiveFacts } from "./facts.ts";

/** What the cache keeps of each object in a tree. */
export interface TreeDetails extends NodeDetails {
  readonly health?: ResourceHealth;
  /** Kept where a script judges it, which cannot be done while an event is taken in. */
  readonly scripted?: KubeObject;
}

export interface Present {
  readonly key: string;
  readonly live: LiveObject;
  readonly facts: LiveFacts;
  readonly health: ResourceHealth | undefined;
  /** It has this app's mark and depends on no other object, so it is listed even where Git does not describe it. */
  readonly tracked: boolean;
  /** The other app whose object it is. */
  readonly rival: string | undefined;
}

/** An app's live objects at one moment. Maps are by resource key. */
export interface LiveSet {
  readonly view: AppView<TreeDetails>;
  readonly present: ReadonlyMap<string, Present>;
  /** The answer for each object that was asked for. */
  readonly lookups: ReadonlyMap<string, Lookup>;
  /** By UID, what users' scripts say of descendants. */
  readonly scriptedHealth: ReadonlyMap<string, ResourceHealth | undefined>;
  /** The health of one of the objects or their descendants can change with the time alone. */
  readonly hasTimedHealth?: boolean;
  readonly daemonSets: DaemonSetRecord;
}

/** A view of the cache, with all that had to be worked out beside it. */
export interface LiveReading extends Pick<LiveSet, "view" | "lookups" | "scriptedHealth" | "hasTimedHealth"> {
  readonly objects: readonly { readonly key: string; readonly live: LiveObject; readonly facts: LiveFacts }[];
}

/** `previous` is this reconcile's last set, which may know more of the DaemonSets than the Application does. */
export function toLiveSet(
  snapshot: DaemonSetRules & { readonly app: Application; readonly instance: string },
  { objects, ...reading }: LiveReading,
  previous: LiveSet | undefined,
): LiveSet {
  const { app, instance } = snapshot;
  const stored = { annotation: app.metadata.annotations?.[DAEMON_SET_ANNOTATION], hasMilestone: false };
  const known = previous?.daemonSets ?? stored;
  const all = objects.map(({ live }) => live);
  const { healthByUid, record } = judgeDaemonSets(snapshot, all, known);
  const present = new Map<string, Present>();
  for (const { key, live, facts } of objects) {
    const { owner, isCopy, isDependent } = facts;
    const health = healthByUid.get(live.uid) ?? facts.health;
    const rival = owner === instance || isCopy ? undefined : owner?.replace("_", "/");
    present.set(key, { key, live, facts, health, tracked: owner === instance && !isDependent, rival });
  }
  // A view that is not fresh may lack a DaemonSet, which must not be forgotten for that.
  const daemonSets = reading.view.state === "fresh" ? record : { ...record, annotation: known.annotation };
  return { ...reading, present, daemonSets };
}

/** Tracked under its own name, and so the app's to delete. */
export function isOwned({ tracked, facts }: Present): boolean {
  return tracked && !facts.isCopy;
}

/** Most rules ask only whether an object exists and is healthy, so it is parsed when one reads `live`. */
class LazySighting implements Sighting {
  readonly kind = "present";
  readonly health: ResourceHealth | undefined;
  readonly owned: boolean;
  readonly rival: string | undefined;
  readonly #source: LiveObject;

  constructor(found: Present) {
    this.health = found.health;
    this.owned = isOwned(found);
    this.rival = found.rival;
    this.#source = found.live;
  }

  get live(): KubeObject {
    return this.#source.object;
  }
}

export function observe({ present, lookups }: LiveSet, ref: ResourceRef): Observation {
  const key = resourceKey(ref);
  const found = present.get(key);
  if (found) return new LazySighting(found);
  const lookup = lookups.get(key);
  return lookup?.state === "unknown" ? { kind: "unknown", reason: lookup.reason } : { kind: "absent" };
}

/** Why the set cannot be trusted to be current and complete. */
export function stalenessOf({ view }: LiveSet): string | undefined {
  return view.state === "fresh" ? undefined : (view.message ?? "the cache is stale");
}

/** The kinds in which the app had objects when its status was last written. */
export function recordedKinds({ status }: Application): GroupKind[] {
  const written = status?.operationState?.syncResult?.resources?.filter((result) =>
    result.hookType
      ? result.hookPhase === "Running"
      : result.status === "Synced" && result.syncPhase === "Sync",
  );
  const kinds = new Map<string, GroupKind>();
  for (const { group = "", kind = "" } of [...(status?.resources ?? []), ...(written ?? [])]) {
    kinds.set(`${group}/${kind}`, { group, kind });
  }
  return [...kinds.values()];
}
