import type { Assignment, MoveReason } from "@flotilla/proto";
import { isOptional } from "./handoff.ts";
import type { Round } from "./round.ts";
import type { Shard } from "./shards.ts";

/** Whether a move by choice may begin for this cluster at all. */
export function mayMove(round: Round, server: string, assignment: Assignment, owner: Shard): boolean {
  if (assignment.next || assignment.releaseFrom !== undefined || assignment.strikes) return false;
  if (!round.wanted.has(server)) return false;
  const reached = owner.record.report.reach[server] !== false;
  return owner.standing === "working" && reached && !round.restingUntil.has(server);
}

/** Starts moves by choice, within the limits on how many run at once and begin in a minute. */
export class MoveBudget {
  underWay: number;
  readonly #round: Round;

  constructor(round: Round) {
    this.#round = round;
    this.underWay = [...round.assignments.values()].filter(
      ({ next, reason }) => next && isOptional(reason),
    ).length;
  }

  /** Returns false if the limits allow no move now. */
  start(server: string, shardId: string, reason: MoveReason, detail?: string): boolean {
    const round = this.#round;
    const { maxConcurrentMoves, movesPerMinute } = round.policy;
    if (this.underWay >= maxConcurrentMoves || round.moveStarts.length >= movesPerMinute) return false;
    this.underWay++;
    round.moveStarts.push(round.seen.nowMs);
    round.startMove(server, round.working.get(shardId), reason, detail);
    return true;
  }
}
