import type { AppView, GroupKind, LiveObject, Lookup, VersionedRef } from "@flotilla/cache";
import {
  hasCompareOption,
  holdsHookFinalizer,
  isHook,
  isTrackingCopy,
  type Observation,
  type ResourceHealth,
  syncWave,
  trackedInstance,
} from "@flotilla/engine";
import { ArgoAnnotation, type ResourceRef, resourceKey } from "@flotilla/proto";
import type { TreeDetails } from "../report/tree.ts";
import { asksToConfirmDeletion } from "../sources/rendered.ts";
import { DaemonSets } from "./daemon-sets.ts";
import type { AdmittedPass } from "./pass.ts";

/** What a reconcile needs to know of a live object, so that an unchanged one is never parsed again. */
export interface LiveFacts {
  /** They hold for this body, in this epoch of the app. */
  readonly json: string;
  readonly epoch: number;
  /** The app that tracks it. */
  readonly owner: string | undefined;
  readonly isCopy: boolean;
  readonly hasOwners: boolean;
  readonly isHook: boolean;
  readonly holdsHookFinalizer: boolean;
  readonly wave: number;
  readonly confirmsDeletion: boolean;
  readonly ignoresHealth: boolean;
  readonly ignoredIfExtraneous: boolean;
  readonly health: ResourceHealth | undefined;
}

export interface Present {
  readonly key: string;
  readonly live: LiveObject;
  readonly facts: LiveFacts;
  readonly health: ResourceHealth | undefined;
  /** Tracked by this app and without owners, so part of it even where Git does not describe it. */
  readonly tracked: boolean;
}

/** An app's live objects at one moment. */
export class LiveSet {
  constructor(
    readonly view: AppView<TreeDetails>,
    readonly present: ReadonlyMap<string, Present>,
    private readonly lookups: ReadonlyMap<string, Lookup>,
  ) {}

  get isFresh(): boolean {
    return this.view.state === "fresh";
  }

  observe(ref: ResourceRef): Observation {
    const key = resourceKey(ref);
    const present = this.present.get(key);
    if (present) {
      const { live, health, tracked, facts } = present;
      return { kind: "present", live: live.object, health, owned: tracked && !facts.isCopy };
    }
    const lookup = this.lookups.get(key);
    return lookup?.state === "unknown" ? { kind: "unknown", reason: lookup.reason } : { kind: "absent" };
  }
}

/** Reads the app's objects from the cache: `refs`, those in `pass.alsoWatched`, and all that it tracks. */
export async function readLive(pass: AdmittedPass, refs: readonly VersionedRef[]): Promise<LiveSet> {
  const { app, site, state, job } = pass;
  const wanted = new Map([...refs, ...pass.alsoWatched].map((ref) => [resourceKey(ref), ref]));
  const request = {
    desired: [...wanted.values()],
    otherKinds: recordedKinds(pass.saved),
    everyKind: app.metadata.deletionTimestamp !== undefined,
    orphansIn: pass.project.spec.orphanedResources && app.spec.destination.namespace,
  };
  const view = await job.waitFor("cluster", site.cache.view(state.instance, request, job.signal));
  const lookups = new Map([...wanted.keys()].map((key, index) => [key, view.desired[index] as Lookup]));
  const objects = [
    ...view.desired.flatMap((lookup) => (lookup.state === "present" ? [lookup.live] : [])),
    ...view.extra,
  ];
  const daemonSets = new DaemonSets(pass);
  const present = new Map<string, Present>();
  for (const live of objects) {
    const key = resourceKey(live);
    const known = state.facts.get(key);
    const facts = known?.epoch === pass.epoch && known.json === live.json ? known : await learn(pass, live);
    const health = daemonSets.assess(live) ?? facts.health;
    present.set(key, {
      key,
      live,
      facts,
      health,
      tracked: facts.owner === state.instance && !facts.hasOwners,
    });
  }
  state.facts = new Map([...present].map(([key, { facts }]) => [key, facts]));
  if (view.state === "fresh") daemonSets.remember();
  return new LiveSet(view, present, lookups);
}

/** The kinds in which the app had objects when its status was last written. */
export function recordedKinds({ status }: AdmittedPass["saved"]): GroupKind[] {
  const hooks = status?.operationState?.syncResult?.resources?.filter(
    (result) => result.hookPhase === "Running" && result.hookType,
  );
  const kinds = new Map<string, GroupKind>();
  for (const { group = "", kind = "" } of [...(status?.resources ?? []), ...(hooks ?? [])]) {
    kinds.set(`${group}/${kind}`, { group, kind });
  }
  return [...kinds.values()];
}

async function learn(
  { shard, settings, job, epoch }: AdmittedPass,
  { json, object }: LiveObject,
): Promise<LiveFacts> {
  return {
    json,
    epoch,
    owner: trackedInstance(object, settings),
    isCopy: isTrackingCopy(object, settings),
    hasOwners: (object.metadata.ownerReferences?.length ?? 0) > 0,
    isHook: isHook(object),
    holdsHookFinalizer: holdsHookFinalizer(object),
    wave: syncWave(object),
    confirmsDeletion: asksToConfirmDeletion(object),
    ignoresHealth: object.metadata.annotations?.[ArgoAnnotation.ignoreHealthcheck] === "true",
    ignoredIfExtraneous: hasCompareOption(object, "IgnoreExtraneous"),
    health: await shard.rules.health(object, job.signal),
  };
}
