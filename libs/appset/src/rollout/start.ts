import { DEFAULT_RETRY_LIMIT, revisionFields, sourceFieldsOf } from "@flotilla/engine";
import {
  type Application,
  isOperating,
  type Operation,
  ROLLOUT_USER,
  RolloutInfo,
  sourcesOf,
} from "@flotilla/proto";
import { openDependencies } from "./dependencies.ts";
import { type Entry, enter } from "./entry.ts";
import type { Member } from "./members.ts";
import { needsSync } from "./progress.ts";
import { comparedAtMs, isComparedAsPlanned, isSyncing, lastDeploymentId } from "./reading.ts";
import type { Group } from "./turn.ts";

export type Starts = {
  /** The entries of the Applications whose turn has come. */
  readonly entries: ReadonlyMap<string, Entry>;
  readonly syncs: readonly { readonly live: Application; readonly operation: Operation }[];
  /** Applications of earlier steps that must look at their sources before any more start. */
  readonly unsure: readonly Member[];
};

export const NO_STARTS: Starts = { entries: new Map(), syncs: [], unsure: [] };

type Ready = Member & { readonly live: Application };

function isReady(member: Member): member is Ready {
  const { planned, live, entry, failure, needsRecheck } = member;
  const isKnown = !failure && !needsRecheck && !entry.isBehind && isComparedAsPlanned(planned);
  return live !== undefined && isKnown && needsSync(live) && !isOperating(live);
}

/** A sync of the previous revision that is still running takes up room too. */
function isBusy({ live, entry: { phase } }: Member): boolean {
  return (
    phase === "Pending" ||
    phase === "Progressing" ||
    (phase === "Waiting" && live !== undefined && isSyncing(live))
  );
}

/** An earlier step that follows another ref can look Healthy only because it has not looked since the change. */
function unsure(earlier: readonly Member[], next: readonly Member[]): Member[] {
  if (next.length === 0) return [];
  const shared = new Set(next.flatMap(({ refs }) => refs));
  const sinceMs = next.reduce((latest, { entry }) => Math.max(latest, Date.parse(entry.since) || 0), 0);
  return earlier.filter(
    ({ live, refs }) => refs.some((ref) => !shared.has(ref)) && comparedAtMs(live) <= sinceMs,
  );
}

/** Pinned, retries included, so that a commit or an edit that arrives meanwhile cannot skip the earlier steps. */
function syncOperation({ planned: { app, prunes }, live: { spec }, entry }: Ready, id: string): Operation {
  const { syncOptions, retry = { limit: DEFAULT_RETRY_LIMIT } } = app.spec.syncPolicy ?? {};
  const pinned = {
    sources: sourcesOf(spec),
    revisions: entry.revisions,
    multiple: Boolean(spec.sources?.length),
  };
  return {
    initiatedBy: { username: ROLLOUT_USER, automated: true },
    info: [
      { name: "Reason", value: "The ApplicationSet's RollingSync has reached this app's step" },
      { name: RolloutInfo.sync, value: id },
    ],
    sync: { ...revisionFields(pinned), ...sourceFieldsOf(pinned), prune: prunes, syncOptions },
    retry: { ...retry, refresh: undefined },
  };
}

function requested({ live, entry }: Ready, now: string): Entry {
  // A rollback returns to the present deployment if that is Healthy, and otherwise to the one already on record.
  const from = live.status?.health?.status === "Healthy" ? lastDeploymentId(live) : entry.from;
  return { ...enter(entry, "Pending", now), from, isUpdated: true };
}

export type StartInput = {
  readonly group: Group;
  /** The Applications of the steps before it that are done. */
  readonly earlier: readonly Member[];
  readonly capacity: number;
  /** Under a budget, a failed Application makes room for the next. */
  readonly skipsFailed: boolean;
  readonly id: string;
  readonly now: string;
};

/** The syncs of the step whose turn it is. A Pending Application is asked again until it has started. */
export function planStarts({ group, earlier, capacity, skipsFailed, id, now }: StartInput): Starts {
  const ready = group.members.filter(isReady);
  const busy = group.members.filter((member) => isBusy(member) && !(skipsFailed && member.failure));
  const byName = new Map(group.members.map((member) => [member.name, member]));
  // A sync that waits for a dependency would keep the place that the dependency needs.
  const next = ready
    .filter((member) => member.entry.phase === "Waiting" && openDependencies(member, byName).length === 0)
    .slice(0, Math.max(0, capacity - busy.length));
  const stale = unsure(earlier, next);
  const starting = stale.length > 0 ? [] : next;
  const due = [...ready.filter(({ entry }) => entry.phase === "Pending"), ...starting];
  return {
    entries: new Map(starting.map((member) => [member.name, requested(member, now)])),
    syncs: due.map((member) => ({ live: member.live, operation: syncOperation(member, id) })),
    unsure: stale,
  };
}
