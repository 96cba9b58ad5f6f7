import type { LeaderRecord, LeaseRecord, Plan, StoreRecord } from "@flotilla/proto";
import { type Cancel, FlotillaError } from "@flotilla/runtime";

export type Stored<Value> = {
  readonly key: string;
  readonly revision: number;
  readonly value: Value;
  /** By the store's wall clock. It is set on the result of a read, but not on a change notification. */
  readonly storedAtMs?: number;
};

/** Records of one type. Every call has a deadline, and a write that rejects may still be stored. */
export interface Table<Value> {
  get(key: string): Promise<Stored<Value> | undefined>;
  /** Writes only over `revision`, where 0 means absent. Returns the new revision, or undefined on a conflict. */
  put(key: string, value: Value, revision: number): Promise<number | undefined>;
  /** `filter` is a key, or ends in `*`. */
  keys(filter: string): Promise<string[]>;
  remove(key: string): Promise<void>;
  /** Notices can be late, lost or out of order. They make things quick; safety never rests on them. */
  subscribe(filter: string, listener: (stored: Stored<Value>) => void): Cancel;
}

export interface FleetStore {
  readonly identity: Table<StoreRecord>;
  readonly leader: Table<LeaderRecord>;
  readonly plan: Table<Plan>;
  readonly leases: Table<LeaseRecord>;
  /** Removes every record at once, as losing the store would. */
  empty(): Promise<void>;
  /** Notices may have been missed: the connection is back, or one could not be read. */
  onGap(listener: () => void): Cancel;
}

const IDENTITY_KEY = "store";

/**
 * Revisions start again in a wiped store, so a late compare-and-set could match by chance.
 * Each life of the store therefore has keys of its own.
 */
export const keys = {
  leader: (storeId: string): string => `${storeId}.leader`,
  plan: (storeId: string): string => `${storeId}.plan`,
  lease: (storeId: string, leaseId: string): string => `${storeId}.lease.${leaseId}`,
};

export function leaseIdOf(key: string): string {
  return key.slice(key.lastIndexOf(".") + 1);
}

/** A random id that changes when the store is wiped. The first process to find the store empty writes it. */
export async function storeIdentity(store: FleetStore, randomId: () => string): Promise<string> {
  const found = await store.identity.get(IDENTITY_KEY);
  if (found) return found.value.id;
  const id = randomId();
  if (await store.identity.put(IDENTITY_KEY, { id }, 0)) return id;
  const winner = await store.identity.get(IDENTITY_KEY);
  if (!winner) throw new FlotillaError("unavailable", "the store was emptied while it was being opened");
  return winner.value.id;
}
