import { type DoomedObject, isSelected, type ObjectAddress, prunePropagation } from "@flotilla/engine";
import { type ApiSparedResource, isRecord, type SyncOperation } from "@flotilla/proto";
import type { Admitted } from "../admission.ts";
import { observe, type Present } from "../compare/live.ts";
import type { Comparison } from "../compare/verdict.ts";
import { forecastFor, refOnly } from "../deletion/gate.ts";

export interface PruneForecast {
  /** By resource key. */
  readonly doomed: ReadonlyMap<string, DoomedObject>;
  /** Extraneous objects that stay. */
  readonly spared: readonly ApiSparedResource[];
  /** Those of them that the gate keeps although nothing on the app or the object tells Argo CD to. */
  readonly kept: readonly { readonly address: ObjectAddress; readonly reason: string }[];
}

const NOTHING: PruneForecast = { doomed: new Map(), spared: [], kept: [] };

/** What `sync` would prune, by the gate's own rules. */
export function forecastPrune(context: Admitted, comparison: Comparison, sync: SyncOperation): PruneForecast {
  const { resources, live, desired } = comparison;
  const extraneous = resources.filter(({ prunable, address }) => prunable && isSelected(address, sync));
  if (!sync.prune || sync.dryRun || !desired || extraneous.length === 0) return NOTHING;
  const forecast = forecastFor(context, live, { options: sync.syncOptions, wanted: [desired] });
  const takesDependants = prunePropagation(sync.syncOptions) !== "Orphan";
  const doomed = new Map<string, DoomedObject>();
  const kept: PruneForecast["kept"][number][] = [];
  const spared: ApiSparedResource[] = [];
  for (const { key, address, present } of extraneous) {
    const {
      isDoomed,
      sparedBecause: reason,
      isKeptUnasked,
    } = forecast({ purpose: "prune", address, seen: observe(live, address) });
    if (reason !== undefined) spared.push({ ...refOnly(address), reason });
    if (reason !== undefined && isKeptUnasked) kept.push({ address, reason });
    if (isDoomed && present)
      doomed.set(key, { address, uid: present.live.uid, dependants: takesDependants ? appsOf(present) : 0 });
  }
  return { doomed, spared, kept };
}

/** How many Applications go when this object does. `status.resources` of a large set is cut short. */
function appsOf({ live }: Present): number {
  if (live.group !== "argoproj.io" || live.kind !== "ApplicationSet") return 0;
  const { resources, resourcesCount } = isRecord(live.object.status) ? live.object.status : {};
  return Math.max(Number(resourcesCount) || 0, Array.isArray(resources) ? resources.length : 0);
}
