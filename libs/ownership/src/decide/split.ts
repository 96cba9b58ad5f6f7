import { isPartId, POSITIONS, spanOfId } from "@flotilla/proto";
import { chooseCuts, largestPart } from "../placement/cuts.ts";
import { LOAD_CEILING } from "../placement/place.ts";
import { cannotWarm, REST_MS } from "./handoff.ts";
import type { Round } from "./round.ts";
import { isLive } from "./shards.ts";
import { DEFAULT_MIN_PART_APPS, type WantedCluster } from "./types.ts";

/** Shards that start together have all joined within this. */
const SPLIT_AFTER_MS = 5_000;
/** Longer than a restart of a shard, or a rollout of all of them. */
const JOIN_AFTER_MS = 600_000;
const RECUT_AFTER_MS = 30_000;
/** Parts are joined once they have shrunk to this share of the size that splitting asks for. */
const SHRUNK = 0.75;
/** New cuts must make the largest part smaller by this factor at least. */
const RECUT_GAIN = 0.9;

/** Whether every shard that could be given a part knows what one is. */
export function maySplit(round: Round): boolean {
  return (
    round.policy.minPartApps !== 0 &&
    [...round.shards.values()].every((shard) => !isLive(shard) || shard.record.report.servesParts)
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
  const fairWeight = totalWeight(round, round.wanted.keys()) / round.working.size;
  for (const [server, cluster] of candidates) {
    if (retiringIds(round, server).length > 0) callOffIfCold(round, server);
    else if (mayRecut(round, server)) {
      const cuts = betterCuts(round, server, cluster, fairWeight, minPartApps);
      if (cuts) round.recut(server, cuts);
    }
  }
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
  fairWeight: number,
  minPartApps: number,
): number[] | undefined {
  const cuts = round.plan.splits?.[server] ?? [];
  const parts = cuts.length + 1;
  const ids = round.idsOf(server).filter((id) => round.wanted.has(id));
  const shares = totalWeight(round, ids) / fairWeight;
  const limited = (byWeight: number, byApps: number): number =>
    Math.max(1, Math.min(round.working.size, Math.ceil(byWeight), Math.floor(byApps)));
  const needed = limited(shares - (LOAD_CEILING - 1), apps / minPartApps);
  const useful = limited(shares, apps / (minPartApps * SHRUNK));
  const cutInto = (count: number): number[] => chooseCuts(positions?.() ?? [], count);
  const hasHeld = (condition: string, forMs: number): boolean =>
    round.heldForMs(`${condition} ${server} ${cuts}`) >= forMs;
  if (needed > parts) {
    const isServed = ids.some((id) => round.assignments.get(id)?.owner);
    return !isServed || hasHeld(`split into ${needed}`, SPLIT_AFTER_MS) ? cutInto(needed) : undefined;
  }
  if (useful < parts) return hasHeld("join", JOIN_AFTER_MS) ? cutInto(useful) : undefined;
  if (parts === 1) return undefined;
  const largest = (by: readonly number[]): number => largestPart(positions?.() ?? [], by);
  const isUneven =
    largest(cuts) > (LOAD_CEILING * apps) / parts && largest(cutInto(parts)) <= RECUT_GAIN * largest(cuts);
  return isUneven && hasHeld("uneven", RECUT_AFTER_MS) ? cutInto(parts) : undefined;
}

/** Goes back to the cuts that are being served, if a new part's cache cannot be loaded and nobody has let go yet. */
function callOffIfCold(round: Round, server: string): void {
  const ids = round.idsOf(server);
  const serving = ids.filter((id) => {
    const { owner, releaseFrom } = round.assignments.get(id) ?? {};
    return round.shard(owner)?.standing === "working" && releaseFrom === undefined;
  });
  const spans = serving.map(spanOfId);
  if (spans.reduce((sum, { from, to }) => sum + to - from, 0) !== POSITIONS) return;
  const isCold = ids.some((id) => {
    const { owner, next } = round.assignments.get(id) ?? {};
    return !owner && next && cannotWarm(round, id, round.shard(next));
  });
  if (!isCold) return;
  round.restingUntil.set(server, round.seen.nowMs + REST_MS);
  round.recut(
    server,
    spans.flatMap(({ from }) => (from > 0 ? [from] : [])).sort((a, b) => a - b),
  );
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
