import { REST_MS } from "./handoff.ts";
import type { Round } from "./round.ts";
import type { Shard } from "./shards.ts";

/** Longer than the owner takes to try again, so that a cluster that has just come back is not moved. */
const CONFIRM_MS = 10_000;
/** A peer that cannot get through either passes the task on after this long. */
const PROBER_TURN_MS = 30_000;

/** Has a peer try each cluster that its owner cannot reach, and moves the cluster if the peer gets through. */
export function probeUnreachable(round: Round): void {
  for (const [server, { owner: ownerLease, next, releaseFrom, prober, quarantine }] of round.assignments) {
    const owner = round.shard(ownerLease);
    const settled = owner?.standing === "working" && !next && releaseFrom === undefined && !quarantine;
    if (settled && owner.record.report.reach[server] === false)
      consultPeer(round, server, owner, round.shard(prober));
    else if (prober) round.update(server, { prober: undefined });
  }
}

/** Has every shard try a write to the hub, while one that could still be evicted for it cannot. */
export function probeHubWrites(round: Round): void {
  const failing = [...round.shards.values()].some(
    ({ standing, record }) => standing === "ailing" && record.report.hubWrites === false,
  );
  round.amend({ tryHubWrites: failing || undefined });
}

function consultPeer(round: Round, server: string, owner: Shard, prober: Shard | undefined): void {
  const unreachableMs = round.heldForMs(`unreachable ${server} ${owner.leaseId}`);
  if (prober?.standing === "working" && prober.record.report.reach[server]) {
    if (round.heldForMs(`reachable ${server} ${prober.leaseId}`) < CONFIRM_MS) return;
    round.startMove(server, prober, "unreachable", `${owner.id} could not reach it, and ${prober.id} could`);
    round.restingUntil.set(server, round.seen.nowMs + REST_MS);
    return;
  }
  const peers = [...round.working.values()].filter((shard) => shard !== owner);
  // Starting from the server's length spreads the clusters of a cut-off shard over more than one peer.
  const turn = server.length + Math.floor(unreachableMs / PROBER_TURN_MS);
  round.update(server, { prober: peers[turn % peers.length]?.leaseId });
}
