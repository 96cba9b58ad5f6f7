import type { Assignment, MoveReason } from "@flotilla/proto";
import { balance, meanLoad, preferredShard, type Weighted } from "../placement/place.ts";
import { isOptional } from "./handoff.ts";
import type { Round } from "./round.ts";
import { isLive, type Shard } from "./shards.ts";

/** Weights drift, so by themselves they start moves only when far above the ceiling, and for long. */
const OVERLOAD = 1.5;
const OVERLOAD_MS = 300_000;

/** Starts the moves that are a matter of choice: to a preferred shard, and to even out the load. */
export function rebalance(round: Round): void {
  const inService = (leaseId: string): boolean => {
    const shard = round.shard(leaseId);
    return shard !== undefined && isLive(shard) && !round.plan.drained.includes(shard.id);
  };
  round.amend({ balancedFor: round.plan.balancedFor.filter(inService) });
  if (round.plan.recovering || round.working.size === 0 || failoverLooms(round)) return;
  const budget = new MoveBudget(round);
  const movable = new Map([...round.working.keys()].map((shardId) => [shardId, [] as Weighted[]]));
  for (const [server, assignment] of round.assignments) {
    const owner = round.shard(assignment.owner);
    if (!owner || !isMovable(round, server, assignment, owner)) continue;
    const preferred = preferredShard(round.seen.clusters.get(server)?.preferredShard, round.working.keys());
    if (preferred === undefined) movable.get(owner.id)?.push({ server, weight: round.weight(server) });
    else if (preferred !== owner.id) budget.start(server, preferred, "preference");
  }
  evenOut(round, movable, budget);
}

/** The loads are about to change anyway. */
function failoverLooms(round: Round): boolean {
  return [...round.assignments.values()].some(({ owner }) => {
    const standing = round.shard(owner)?.standing;
    return standing === "silent" || standing === "fencing";
  });
}

function isMovable(round: Round, server: string, assignment: Assignment, owner: Shard): boolean {
  if (assignment.next || assignment.releaseFrom !== undefined || assignment.strikes) return false;
  const { reach, clusters } = owner.record.report;
  const sick = reach[server] === false || clusters[server]?.cache === "failed";
  return owner.standing === "working" && !sick && !round.restingUntil.has(server);
}

function evenOut(round: Round, movable: Map<string, Weighted[]>, budget: MoveBudget): void {
  const loads = round.loads();
  const working = [...round.working.values()].map(({ leaseId }) => leaseId);
  const overloaded = Math.max(...loads.values()) > meanLoad(loads) * OVERLOAD;
  const due = overloaded && round.heldForMs("overload") >= OVERLOAD_MS;
  if (!due && working.every((leaseId) => round.plan.balancedFor.includes(leaseId))) return;
  let moved = false;
  for (const { server, to } of balance(movable, loads)) {
    moved = true;
    if (!budget.start(server, to, "rebalance")) break;
  }
  if (moved) round.amend({ balancedFor: [] });
  else if (budget.underWay === 0)
    round.amend({ balancedFor: [...new Set([...round.plan.balancedFor, ...working])] });
}

class MoveBudget {
  underWay: number;
  readonly #round: Round;

  constructor(round: Round) {
    this.#round = round;
    this.underWay = [...round.assignments.values()].filter(
      ({ next, reason }) => next && isOptional(reason),
    ).length;
  }

  /** Returns false if the limits allow no move now. */
  start(server: string, shardId: string, reason: MoveReason): boolean {
    const round = this.#round;
    const { maxConcurrentMoves, movesPerMinute } = round.policy;
    if (this.underWay >= maxConcurrentMoves || round.moveStarts.length >= movesPerMinute) return false;
    this.underWay++;
    round.moveStarts.push(round.seen.nowMs);
    round.startMove(server, round.working.get(shardId), reason);
    return true;
  }
}
