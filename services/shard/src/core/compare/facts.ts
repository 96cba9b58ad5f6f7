import type { LiveObject } from "@flotilla/cache";
import {
  hasCompareOption,
  healthScriptFor,
  holdsHookFinalizer,
  isAppliedDespiteOwners,
  isHook,
  isTrackingCopy,
  type ResourceHealth,
  syncWave,
  trackedInstance,
} from "@flotilla/engine";
import { ArgoAnnotation, type KubeObject, type Settings } from "@flotilla/proto";
import { asksToConfirmDeletion } from "../sources/rendered.ts";

/** What a reconcile needs to know of a live object, so that an unchanged one is never parsed again. */
export interface LiveFacts {
  /** The facts are valid for the body with this digest, and for this `factsBasis`. */
  readonly digest: string;
  readonly basis: string;
  /** The app that tracks it. */
  readonly owner: string | undefined;
  readonly isCopy: boolean;
  /** Another object made it or controls it, so it is that object's to delete. */
  readonly isDependent: boolean;
  readonly isHook: boolean;
  readonly holdsHookFinalizer: boolean;
  readonly wave: number;
  readonly confirmsDeletion: boolean;
  readonly ignoresHealth: boolean;
  readonly ignoredIfExtraneous: boolean;
  readonly health: ResourceHealth | undefined;
  readonly hasTimedHealth: boolean;
}

/**
 * Whether the answer of the object's health script can change while the object does not: the script may read the
 * time, or its file could not be read.
 */
export function hasTimedHealth(
  object: KubeObject,
  settings: Settings,
  mountedSources: ReadonlyMap<string, string> | undefined,
): boolean {
  const script = healthScriptFor(object, settings);
  if (!script) return false;
  const source = "file" in script ? mountedSources?.get(script.file) : script.source;
  return source === undefined || /\bos\b/.test(source);
}

export function factsOf(
  { body, object }: LiveObject,
  health: ResourceHealth | undefined,
  settings: Settings,
  basis: string,
  mountedSources?: ReadonlyMap<string, string>,
): LiveFacts {
  const hasOwners = (object.metadata.ownerReferences?.length ?? 0) > 0;
  return {
    digest: body.digest,
    basis,
    owner: trackedInstance(object, settings),
    isCopy: isTrackingCopy(object, settings),
    isDependent: hasOwners && !isAppliedDespiteOwners(object, settings),
    isHook: isHook(object),
    holdsHookFinalizer: holdsHookFinalizer(object),
    wave: syncWave(object),
    confirmsDeletion: asksToConfirmDeletion(object),
    ignoresHealth: object.metadata.annotations?.[ArgoAnnotation.ignoreHealthcheck] === "true",
    ignoredIfExtraneous: hasCompareOption(object, "IgnoreExtraneous"),
    health,
    hasTimedHealth: hasTimedHealth(object, settings, mountedSources),
  };
}
