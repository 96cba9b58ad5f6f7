import type { LeaseRecord } from "@flotilla/proto";
import type { SeenLease } from "../decide/types.ts";
import { renewedAtMs } from "../expiry.ts";
import { type FleetStore, keys } from "../store/store.ts";
import type { LeaseTiming } from "../timing.ts";
import type { Mirror } from "./mirror.ts";

/**
 * Writes over the renewal that was `judged`, so that the holder's next one fails. If the holder got
 * there first, nothing is revoked. The last report is kept, for the view and for quarantine.
 */
export async function revokeLease(
  store: FleetStore,
  mirror: Mirror,
  leaseId: string,
  judged: SeenLease | undefined,
  timing: LeaseTiming,
  nowMs: number,
): Promise<void> {
  const key = keys.lease(mirror.storeId, leaseId);
  const record = judged?.record ?? unknownLease(leaseId, timing);
  const revokedAfterMs = judged && Math.round(nowMs - renewedAtMs(judged));
  const value: LeaseRecord = { ...record, state: "revoked", revokedFrom: judged?.revision, revokedAfterMs };
  const revision = await store.leases.put(key, value, judged?.revision ?? 0);
  if (revision === undefined) await mirror.refreshLease(leaseId);
  else mirror.seeLease({ key, revision, value });
}

function unknownLease(leaseId: string, { leaseTtlMs }: LeaseTiming): LeaseRecord {
  return {
    shardId: leaseId,
    incarnation: leaseId,
    state: "revoked",
    ttlMs: leaseTtlMs,
    planSequence: 0,
    claims: {},
    claimsUnbroken: false,
    report: { stalledMs: 0, hubAgeMs: 0, completed: 0, memoryBytes: 0, clusters: {}, reach: {} },
  };
}
