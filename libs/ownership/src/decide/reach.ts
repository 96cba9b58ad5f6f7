import { CROWDED, type Rooms } from "../placement/rooms.ts";
import { REST_MS } from "./handoff.ts";
import type { Round } from "./round.ts";
import type { Shard } from "./shards.ts";

/** Longer than the owner takes to try again, so that a cluster that has just come back is not moved. */
const CONFIRM_MS = 10_000;
/** A peer that cannot get through either passes the task on after this long. */
const PROBER_TURN_MS = 30_000;

/** Has a peer try each cluster that its owner cannot reach, and moves the cluster if the peer gets through. */
export function probeUnreachable(round: Round): void {
  let rooms: Rooms | undefined;
  for (const [server, { owner: ownerLease, next, releaseFrom, prober, quarantine }] of round.assignments) {
    const owner = round.shard(ownerLease);
    const settled = owner?.standing === "working" && !next && releaseFrom === undefined && !quarantine;
    if (settled && round.wanted.has(server) && owner.record.report.reach[server] === false) {
      rooms ??= round.rooms();
      consultPeer(round, server, owner, round.shard(prober), rooms);
    } else if (prober) round.update(server, { prober: undefined });
  }
}

/** Has every shard try a write to the hub, while one that could still be evicted for it cannot. */
export function probeHubWrites(round: Round): void {
  const failing = [...round.shards.values()].some(
    ({ standing, record }) => standing === "ailing" && record.report.hubWrites === false,
  );
  round.amend({ tryHubWrites: failing || undefined });
}

function consultPeer(
  round: Round,
  server: string,
  owner: Shard,
  prober: Shard | undefined,
  rooms: Rooms,
): void {
  const size = round.size(server);
  const unreachableMs = round.heldForMs(`unreachable ${server} ${owner.leaseId}`);
  const hasRoom = ({ id }: Shard): boolean => rooms.hasClearRoom(id, size, CROWDED);
  const turn = Math.floor(unreachableMs / PROBER_TURN_MS);
  const peers = [...round.working.values()].filter((shard) => shard !== owner);
  const roomy = peers.filter(hasRoom);
  // A peer without room is tried only after every peer with room has been.
  const eligible = turn < roomy.length ? roomy : peers;
  if (prober && eligible.includes(prober) && prober.record.report.reach[server]) {
    if (round.heldForMs(`reachable ${server} ${prober.leaseId}`) < CONFIRM_MS) return;
    round.startMove(server, prober, "unreachable", `${owner.id} could not reach it, and ${prober.id} could`);
    rooms.take(prober.id, size);
    round.restingUntil.set(server, round.seen.nowMs + REST_MS);
    return;
  }
  // Starting from the server's length spreads the clusters of a cut-off shard over more than one peer.
  round.update(server, { prober: eligible[(server.length + turn) % eligible.length]?.leaseId });
}
