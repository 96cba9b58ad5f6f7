import { isPartId, PARTS_REVISION, POSITIONS, spanOfId } from "@flotilla/proto";
import { chooseCuts, gapsIn, largestPart } from "../placement/cuts.ts";
import { clusterWeight, LOAD_CEILING, lightestWithClearRoom } from "../placement/place.ts";
import { cannotWarm, REST_MS, waitingIds } from "./handoff.ts";
import { isSetAside } from "./quarantine.ts";
import type { Round } from "./round.ts";
import { isLive } from "./shards.ts";
import { DEFAULT_MIN_PART_APPS, type WantedCluster } from "./types.ts";

/** Shards that start together have all joined within this. */
const SPLIT_AFTER_MS = 5_000;
/** A new cluster waits this long at most for its first cuts. After that it is served whole meanwhile. */
const DEFER_LIMIT_MS = 15_000;
/** The wait before a split starts again whenever the fleet's apps have grown or shrunk by this factor. */
const GROWTH_STEP = 1.1;
/** The objects that a cluster may turn out to have, while its cache has yet to be loaded. */
const UNSEEN_WEIGHT = clusterWeight(0, 150_000) - clusterWeight(0, 0);
/** Longer than a restart of a shard, or a rollout of all of them. */
const JOIN_AFTER_MS = 600_000;
const RECUT_AFTER_MS = 30_000;
/** Parts are joined once they have shrunk to this share of the size that splitting asks for. */
const SHRUNK = 0.75;
/** New cuts must make the largest part smaller by this factor at least. */
const RECUT_GAIN = 0.9;

/** Whether every shard that could be given a part serves it by the present rules. */
function maySplit(round: Round): boolean {
  return (
    round.policy.minPartApps !== 0 &&
    [...round.shards.values()].every(
      (shard) => !isLive(shard) || (shard.record.report.partsRevision ?? 0) >= PARTS_REVISION,
    )
  );
}

/** Decides into which parts each cluster is divided. The other rules then move its apps there. */
export function reviewSplits(round: Round): void {
  const isAllowed = maySplit(round);
  for (const server of Object.keys(round.plan.splits ?? {})) {
    const cluster = round.seen.clusters.get(server);
    if (!isAllowed || !cluster || cluster.preferredShard) round.recut(server, []);
  }
  if (!isAllowed || round.plan.recovering || round.working.size === 0) return;
  const { minPartApps = DEFAULT_MIN_PART_APPS } = round.policy;
  const candidates = [...round.seen.clusters].filter(
    ([server, { apps, positions, preferredShard }]) =>
      positions && !preferredShard && (apps >= 2 * minPartApps || round.idsOf(server).length > 1),
  );
  if (candidates.length === 0) return;
  const fleet = surveyFleet(round);
  for (const [server, cluster] of candidates) {
    if (retiringIds(round, server).length > 0) callOffIfCold(round, server);
    else if (mayRecut(round, server)) {
      const cuts = betterCuts(round, server, cluster, fleet, minPartApps);
      if (cuts && hasRoomFor(round, server, cuts)) round.recut(server, cuts);
    }
  }
}

/** All that a cluster's fair share depends on. */
type Survey = {
  readonly weight: number;
  /** The assignments whose objects are not yet part of `weight`. */
  readonly unseen: ReadonlySet<string>;
  /** Changes when a shard comes or goes, and while apps are being created in bulk. */
  readonly stage: string;
};

function surveyFleet(round: Round): Survey {
  const ids = [...round.wanted.keys()];
  const isUnseen = (id: string): boolean => {
    const assignment = round.assignments.get(id);
    const report = round.shard(assignment?.owner)?.record.report;
    if (report?.reach[id] === false || (assignment && isSetAside(assignment))) return false;
    return (report?.clusters[id]?.cache ?? "loading") === "loading";
  };
  const apps = [...round.seen.clusters.values()].reduce((sum, cluster) => sum + cluster.apps, 0);
  return {
    weight: totalWeight(round, ids),
    unseen: new Set(ids.filter(isUnseen)),
    stage: `${round.working.size} ${Math.floor(Math.log(apps) / Math.log(GROWTH_STEP))}`,
  };
}

/** Whether each new part can be loaded beside all that the shards hold now. A cluster with no owner has no choice. */
function hasRoomFor(round: Round, server: string, cuts: readonly number[]): boolean {
  if (!round.idsOf(server).some((id) => round.assignments.get(id)?.owner)) return true;
  const [loads, rooms] = [round.loads(), round.rooms()];
  return [...round.sizesAfter(server, cuts).values()].every((size) => {
    const shardId = lightestWithClearRoom(loads, rooms, size);
    if (shardId !== undefined) rooms.take(shardId, size);
    return shardId !== undefined;
  });
}

function totalWeight(round: Round, ids: Iterable<string>): number {
  return [...ids].reduce((sum, id) => sum + round.weight(id), 0);
}

/** The assignments that still serve a cluster by its former cuts. */
function retiringIds(round: Round, server: string): string[] {
  return round.idsOf(server).filter((id) => !round.wanted.has(id) && round.assignments.get(id)?.owner);
}

function mayRecut(round: Round, server: string): boolean {
  const { maxConcurrentMoves, movesPerMinute } = round.policy;
  const isCalm = round.idsOf(server).every((id) => {
    const { strikes, next, releaseFrom, owner } = round.assignments.get(id) ?? {};
    const isServed = !owner || round.shard(owner)?.standing === "working";
    return isServed && !strikes && !next && releaseFrom === undefined;
  });
  return isCalm && !round.restingUntil.has(server) && maxConcurrentMoves > 0 && movesPerMinute > 0;
}

/** The gap between the counts of parts that start a split and a join keeps a cluster from going back and forth. */
function betterCuts(
  round: Round,
  server: string,
  { apps, positions }: WantedCluster,
  fleet: Survey,
  minPartApps: number,
): number[] | undefined {
  const cuts = round.plan.splits?.[server] ?? [];
  const parts = cuts.length + 1;
  const ids = round.idsOf(server).filter((id) => round.wanted.has(id));
  const sharesOf = (fleetWeight: number): number =>
    (totalWeight(round, ids) * round.working.size) / fleetWeight;
  // A split must be called for even if every cluster that is still loading turns out to be large.
  const unseenWeight = UNSEEN_WEIGHT * (fleet.unseen.size - ids.filter((id) => fleet.unseen.has(id)).length);
  const limited = (byWeight: number, byApps: number): number =>
    Math.max(1, Math.min(round.working.size, Math.ceil(byWeight), Math.floor(byApps)));
  const needed = limited(sharesOf(fleet.weight + unseenWeight) - (LOAD_CEILING - 1), apps / minPartApps);
  const useful = limited(sharesOf(fleet.weight), apps / (minPartApps * SHRUNK));
  const cutInto = (count: number): number[] => chooseCuts(positions?.() ?? [], count);
  const hasHeld = (condition: string, forMs: number): boolean =>
    round.heldForMs(`${condition} ${server} ${cuts}`) >= forMs;
  if (needed > parts) {
    if (hasHeld(`split into ${needed} at ${fleet.stage}`, SPLIT_AFTER_MS)) return cutInto(needed);
    const isNew = parts === 1 && !round.assignments.get(server)?.epoch;
    if (isNew && !hasHeld("deferred", DEFER_LIMIT_MS)) round.deferred.add(server);
    return undefined;
  }
  if (useful < parts) return hasHeld("join", JOIN_AFTER_MS) ? cutInto(useful) : undefined;
  if (parts === 1) return undefined;
  const largest = (by: readonly number[]): number => largestPart(positions?.() ?? [], by);
  const isUneven =
    largest(cuts) > (LOAD_CEILING * apps) / parts && largest(cutInto(parts)) <= RECUT_GAIN * largest(cuts);
  return isUneven && hasHeld("uneven", RECUT_AFTER_MS) ? cutInto(parts) : undefined;
}

/** The cuts by which a cluster is being served, if a change of them can still be called off. */
export function fallbackCuts(round: Round, server: string): number[] | undefined {
  const cluster = round.seen.clusters.get(server);
  if (!maySplit(round) || !cluster?.positions || cluster.preferredShard) return undefined;
  const serving = round.idsOf(server).filter((id) => {
    const { owner, releaseFrom } = round.assignments.get(id) ?? {};
    return round.shard(owner)?.standing === "working" && releaseFrom === undefined;
  });
  const spans = serving.map(spanOfId);
  if (gapsIn(spanOfId(server), spans).length > 0) return undefined;
  return spans.flatMap(({ from }) => (from > 0 ? [from] : [])).sort((a, b) => a - b);
}

/** Goes back to the cuts that are being served, if a new part's cache cannot be loaded and nobody has let go yet. */
function callOffIfCold(round: Round, server: string): void {
  const cuts = fallbackCuts(round, server);
  const isCold = (id: string): boolean => {
    const next = round.assignments.get(id)?.next;
    // A part that has no shard by now is in quarantine, or has found none with room.
    return !next || cannotWarm(round, id, round.shard(next));
  };
  if (!cuts || !waitingIds(round, server).some(isCold)) return;
  round.restingUntil.set(server, round.seen.nowMs + REST_MS);
  round.recut(server, cuts);
}

/** After a wiped store, cuts the cluster so that a shard's claim is one of its assignments, if nothing forbids that. */
export function cutForClaim(round: Round, id: string): void {
  const { server, from, to } = spanOfId(id);
  if (round.wanted.has(id) || !round.seen.clusters.has(server) || round.isBlocked(id)) return;
  if (isPartId(id) && !maySplit(round)) return;
  const outside = (round.plan.splits?.[server] ?? []).filter((cut) => cut < from || cut > to);
  const cuts = [...outside, from, to].filter((cut) => cut > 0 && cut < POSITIONS);
  round.recut(
    server,
    cuts.sort((a, b) => a - b),
  );
}
