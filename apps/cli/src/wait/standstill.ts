import { type Surroundings, standstillOf } from "@flotilla/control";
import type { Application } from "@flotilla/proto";

/** Throws if no shard looks at the app. Waiting would then never end, or would end on an old status. */
export function refuseStandstill(app: Application, around: Surroundings): void {
  const standstill = standstillOf(app, around);
  if (standstill) throw new Error(`${standstill.message}; ${standstill.hint}`);
}

/** Throws if a standstill has begun since `before`, whose own warning may have been out of date. */
export function refuseNewStandstill(before: Application, now: Application): void {
  if (!standstillOf(before)) refuseStandstill(now, {});
}
