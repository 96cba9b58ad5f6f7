import {
  heldObjectsNote,
  isCascaded,
  isDeletionApproved,
  type LiveResource,
  sparedNote,
} from "@flotilla/engine";
import { type ApiSparedResource, ArgoFinalizer, type ResourceRef, resourceKey } from "@flotilla/proto";
import type { Admitted } from "../admission.ts";
import { aliasesIn } from "../compare/aliases.ts";
import { isOwned, type LiveSet, observe } from "../compare/live.ts";
import type { Change } from "../draft.ts";
import type { Assessment } from "../status/assess.ts";
import { forecastFor, refOnly } from "./gate.ts";

/** The objects that the app's deletion deals with. */
export function ownedObjects(context: Admitted, live: LiveSet): LiveResource[] {
  // Git may have moved on to another form of an object than the one that is tracked.
  const aliases = aliasesIn(context, live, undefined);
  return [...live.present.values()]
    .filter((one) => isOwned(one) && !aliases.has(one.key) && context.denial(one.live) === undefined)
    .map(({ live: address }) => ({ address, live: address.object }));
}

/** What a cascading delete would do, by the gate's own rules. */
export function forecastCascade(
  context: Admitted,
  live: LiveSet,
): { doomed: ResourceRef[]; guarded: ResourceRef[]; spared: ApiSparedResource[] } {
  const { app } = context;
  const forecast = forecastFor(context, live, { options: app.spec.syncPolicy?.syncOptions });
  const fates = ownedObjects(context, live)
    .filter((one) => isCascaded(app, one.live))
    .map(({ address }) => ({
      ref: refOnly(address),
      ...forecast({ purpose: "cascade", address, seen: observe(live, address) }),
    }))
    .sort((a, b) => (resourceKey(a.ref) < resourceKey(b.ref) ? -1 : 1));
  const doomed = fates.filter(({ isDoomed }) => isDoomed);
  return {
    doomed: doomed.map(({ ref }) => ref),
    guarded: doomed.filter(({ isGuarded }) => isGuarded()).map(({ ref }) => ref),
    spared: fates.flatMap(({ ref, sparedBecause }) =>
      sparedBecause === undefined ? [] : [{ ...ref, reason: sparedBecause }],
    ),
  };
}

/** Notes what the approval of a deleted app's `Delete=confirm` would delete, and what it would leave. */
export function noteUnconfirmedCascade(
  context: Admitted,
  { comparison, resources }: Assessment,
): Change | undefined {
  const { app } = context;
  const { deletionTimestamp: hold = "", finalizers = [] } = app.metadata;
  if (isDeletionApproved(app, hold) || !resources.some((one) => one.requiresDeletionConfirmation))
    return undefined;
  const cascades = finalizers.some((name) => name.startsWith(ArgoFinalizer.resources));
  const {
    doomed = [],
    guarded = [],
    spared = [],
  } = cascades ? forecastCascade(context, comparison.live) : {};
  return { annotations: { ...heldObjectsNote({ hold, doomed, guarded }), ...sparedNote(spared) } };
}
