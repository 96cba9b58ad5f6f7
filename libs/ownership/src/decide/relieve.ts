import { preferredShard } from "../placement/place.ts";
import { chooseRelief, type Resident, type Shortage } from "../placement/relief.ts";
import { CROWDED, type Rooms } from "../placement/rooms.ts";
import { needOf } from "../placement/size.ts";
import { REST_MS } from "./handoff.ts";
import { type MoveBudget, mayMove } from "./move-budget.ts";
import type { Round } from "./round.ts";
import { roomOf, type Shard } from "./shards.ts";

const CROWDED_MS = 15_000;
/** Resident memory has peaks, and is slow to fall after a cluster has left. */
const FULL_MS = 60_000;
/** For this long, the memory need at which a shard reported itself full is used as its capacity. */
const FULL_MARK_MS = 6 * 3_600_000;
const MIB = 2 ** 20;

type Occupancy = { readonly shard: Shard; residents: Resident[]; losing: boolean };

/** Moves clusters off the shards that are short of memory, the most crowded first. `rooms` is updated. */
export function relieveShards(round: Round, rooms: Rooms, budget: MoveBudget): void {
  const fill = ({ shard, residents }: Occupancy): number => needOfAll(residents) / Math.max(1, roomOf(shard));
  const short = occupancies(round).flatMap((occupancy) => {
    const cause = lastingShortage(round, occupancy);
    return cause ? [{ occupancy, cause }] : [];
  });
  for (const { occupancy, cause } of short.sort((a, b) => fill(b.occupancy) - fill(a.occupancy))) {
    let moved = giveOneAway(round, occupancy, cause, rooms, budget);
    while (moved && isCrowded(occupancy)) moved = giveOneAway(round, occupancy, cause, rooms, budget);
  }
}

/**
 * The clusters that were lately moved for lack of memory. Those are the `rebalance` moves that have a
 * detail. The plan records them, so a new leader, which knows no sizes yet, does not move them back.
 */
export function latelyRelieved(round: Round): Set<string> {
  const relieved = round.latestMoves.filter(
    ({ reason, detail, atMs }) => reason === "rebalance" && detail && round.seen.wallMs - atMs < REST_MS,
  );
  return new Set(relieved.map(({ server }) => server));
}

/** What each working shard will hold once the moves under way are done. */
function occupancies(round: Round): Occupancy[] {
  const byLease = new Map<string | undefined, Occupancy>();
  for (const shard of round.working.values())
    byLease.set(shard.leaseId, { shard, residents: [], losing: false });
  for (const [server, assignment] of round.assignments) {
    const from = byLease.get(assignment.owner);
    if (from && assignment.next) from.losing = true;
    const home = byLease.get(assignment.next ?? assignment.owner);
    const wanted = round.wanted.get(server);
    if (!home || !wanted) continue;
    home.residents.push({
      server,
      size: round.size(server),
      movable: mayMove(round, server, assignment, home.shard),
      preferred: preferredShard(wanted.preferredShard, round.working.keys()) === home.shard.id,
    });
  }
  return [...byLease.values()];
}

function lastingShortage(round: Round, occupancy: Occupancy): Shortage["cause"] | undefined {
  const { leaseId, record } = occupancy.shard;
  if (isCrowded(occupancy))
    return round.heldForMs(`crowded ${leaseId}`) >= CROWDED_MS ? "crowded" : undefined;
  // Nothing says how much a full shard must lose, so it gives up one cluster and the wait starts again.
  if (!record.report.full || occupancy.losing) return undefined;
  return round.heldForMs(`full ${leaseId}`) >= FULL_MS ? "full" : undefined;
}

function isCrowded({ shard, residents }: Occupancy): boolean {
  return needOfAll(residents) > CROWDED * (shard.record.report.roomBytes ?? Infinity);
}

function needOfAll(residents: readonly Resident[]): number {
  return needOf(residents.map(({ size }) => size));
}

/** Returns false if no move could begin. */
function giveOneAway(
  round: Round,
  occupancy: Occupancy,
  cause: Shortage["cause"],
  rooms: Rooms,
  budget: MoveBudget,
): boolean {
  const { shard, residents } = occupancy;
  // Room that is only assumed is not clear room.
  const targets = [...round.working.values()]
    .filter((peer) => peer !== shard && peer.record.report.roomBytes !== undefined)
    .map(({ id }) => id);
  const roomBytes = roomOf(shard);
  const relief = chooseRelief({ cause, roomBytes, residents }, targets, rooms);
  if (!relief) return false;
  const needBytes = needOfAll(residents);
  const detail =
    cause === "full"
      ? `${shard.id} stayed near its memory budget`
      : `${shard.id} needed ${Math.round(needBytes / MIB)} MiB of its ${Math.round(roomBytes / MIB)} MiB of room`;
  // Every release treats `rebalance` as a move by choice, so any coordinator can finish it or call it off.
  if (!budget.start(relief.resident.server, relief.to, "rebalance", detail)) return false;
  rooms.take(relief.to, relief.resident.size);
  occupancy.residents = residents.filter((resident) => resident !== relief.resident);
  if (cause === "full")
    round.fullMarks.set(shard.leaseId, { needBytes, untilMs: round.seen.nowMs + FULL_MARK_MS });
  return true;
}
