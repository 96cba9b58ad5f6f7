import { type Assignment, spanOfId } from "@flotilla/proto";
import { gapsIn } from "../placement/cuts.ts";
import { evictionOf } from "./evict.ts";
import { isSetAside } from "./quarantine.ts";
import type { Round } from "./round.ts";
import { isLive, isWarm, type Shard } from "./shards.ts";

/** After a move was given up, or made because a shard could not reach the cluster. */
export const REST_MS = 600_000;

export function isOptional(reason: string | undefined): boolean {
  return reason === "rebalance" || reason === "preference";
}

/** Takes each cluster one step on: from warming to releasing, and from released or fenced to no owner. */
export function advanceHandoffs(round: Round): void {
  for (const [server, assignment] of round.assignments) {
    const owner = round.shard(assignment.owner);
    if (assignment.next) reviewSuccessor(round, server, assignment, owner);
    if (!owner) continue;
    if (!isLive(owner)) noteLoss(round, server, assignment, owner);
    if (owner.standing === "gone" || hasReleased(server, assignment, owner)) {
      round.update(server, { owner: undefined, releaseFrom: undefined, prober: undefined });
    } else if (owner.standing === "fencing") round.wakeAt(owner.fencedAtMs);
    else if (assignment.releaseFrom === undefined && shouldRelease(round, server, owner)) {
      round.update(server, { releaseFrom: round.nextSequence });
    }
  }
}

/** Whether the owner has seen the plan that told it to release the cluster, and no longer reports a grant. */
function hasReleased(server: string, { releaseFrom }: Assignment, { record }: Shard): boolean {
  if (releaseFrom === undefined || record.planSequence < releaseFrom) return false;
  return record.report.clusters[server]?.epoch === undefined;
}

function noteLoss(round: Round, server: string, assignment: Assignment, owner: Shard): void {
  if (isSetAside(assignment) || (owner.record.state === "left" && assignment.next)) return;
  const eviction = evictionOf(round, owner);
  const reason = eviction?.reason ?? (owner.record.state === "left" ? "shard-left" : "shard-lost");
  // If a shard fails for another cause while it retries a quarantined cluster, the cluster returns to quarantine.
  if (assignment.quarantine)
    round.update(server, { reason: "quarantine", detail: assignment.quarantine.detail });
  else round.update(server, { reason, detail: eviction?.detail });
}

/** Calls a move off when its new owner is no longer fit, or a move by choice cannot be made warm. */
function reviewSuccessor(
  round: Round,
  server: string,
  assignment: Assignment,
  owner: Shard | undefined,
): void {
  const next = round.shard(assignment.next);
  // If this cluster is what silenced the shard, trying the next one at once would take that down too.
  if (next?.standing === "silent" && assignment.strikes) return;
  const ownerStays = owner !== undefined && isLive(owner) && assignment.releaseFrom === undefined;
  const cold = isOptional(assignment.reason) && ownerStays && cannotWarm(round, server, next);
  if (cold) round.restingUntil.set(server, round.seen.nowMs + REST_MS);
  const undrained = assignment.reason === "drain" && ownerStays && owner.standing === "working";
  if (next?.standing === "working" && round.wanted.has(server) && !cold && !undrained) return;
  round.update(
    server,
    ownerStays ? { next: undefined, reason: undefined, detail: undefined } : { next: undefined },
  );
}

export function cannotWarm(round: Round, server: string, next: Shard | undefined): boolean {
  const report = next?.record.report;
  if (report?.clusters[server]?.cache === "failed" || report?.reach[server] === false) return true;
  return round.heldForMs(`warming ${server} ${next?.leaseId}`) > round.policy.warmTimeoutMs;
}

function shouldRelease(round: Round, server: string, owner: Shard): boolean {
  const assignment = round.assignments.get(server);
  const cluster = spanOfId(server).server;
  if (!assignment || !round.seen.clusters.has(cluster) || isSetAside(assignment)) return true;
  if (round.wanted.has(server)) return hasWarmSuccessor(round, server, server, owner);
  // All the former parts let go together, since a new part can start only when each that it overlaps has.
  const successors = waitingIds(round, cluster);
  // Nobody is given a former part that has lost its shard, so its apps stand still until the new parts start.
  if (round.working.size > 0 && !successors.every((id) => isServedMeanwhile(round, id))) return true;
  return successors.map((id) => hasWarmSuccessor(round, server, id, owner)).every(Boolean);
}

/** The new assignments of a cluster that wait until its former ones are released. */
export function waitingIds(round: Round, server: string): string[] {
  return round
    .idsOf(server)
    .filter((id) => round.wanted.has(id) && !round.assignments.get(id)?.owner && round.isBlocked(id));
}

/** Whether the former assignments still serve all the apps of a new one. */
function isServedMeanwhile(round: Round, id: string): boolean {
  const span = spanOfId(id);
  const serving = round.idsOf(span.server).filter((other) => {
    const { owner, releaseFrom } = round.assignments.get(other) ?? {};
    const shard = round.shard(owner);
    return shard !== undefined && isLive(shard) && releaseFrom === undefined;
  });
  return gapsIn(span, serving.map(spanOfId)).length === 0;
}

/** Whether the owner of `server` has no cause to wait for the shard that is to take `successor`. */
function hasWarmSuccessor(round: Round, server: string, successor: string, owner: Shard): boolean {
  const next = round.shard(round.assignments.get(successor)?.next);
  if (next?.standing !== "working") return false;
  if (isWarm(next.record.report.clusters[successor])) return true;
  // Waiting for a warm cache protects a cluster that is being served. This one is not.
  const { clusters, reach } = owner.record.report;
  if (!isWarm(clusters[server]) || reach[server] === false) return true;
  return round.heldForMs(`warming ${successor} ${next.leaseId}`) > round.policy.warmTimeoutMs;
}
