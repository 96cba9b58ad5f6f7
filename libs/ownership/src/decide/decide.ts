import type { Plan } from "@flotilla/proto";
import { assignClusters, recover, trackClusters } from "./assign.ts";
import { evictShards, forgetShards } from "./evict.ts";
import { advanceHandoffs } from "./handoff.ts";
import { measureClusters } from "./measure.ts";
import { reviewQuarantine } from "./quarantine.ts";
import { probeHubWrites, probeUnreachable } from "./reach.ts";
import { rebalance } from "./rebalance.ts";
import { Round } from "./round.ts";
import { reviewSplits } from "./split.ts";
import type { Decision, Memory, Observation, Policy } from "./types.ts";

/**
 * The leader's whole judgement, without I/O. An assignment is granted only while nothing that it overlaps has
 * an owner, and it loses its owner only by that owner's word or after its revoked lease has been waited out.
 */
export function decide(plan: Plan, memory: Memory, seen: Observation, policy: Policy): Decision {
  const round = new Round(plan, memory, seen, policy);
  measureClusters(round);
  evictShards(round);
  reviewSplits(round);
  advanceHandoffs(round);
  trackClusters(round);
  recover(round);
  reviewQuarantine(round);
  assignClusters(round);
  probeUnreachable(round);
  probeHubWrites(round);
  rebalance(round);
  forgetShards(round);
  return round.decision();
}
