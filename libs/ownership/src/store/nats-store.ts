import { randomBytes } from "node:crypto";
import { leaderRecordSchema, leaseRecordSchema, planSchema, storeRecordSchema } from "@flotilla/proto";
import {
  Bucket,
  type BucketEntry,
  type Bus,
  decodeMessage,
  encodeMessage,
  hasCode,
  Listeners,
  type MessageType,
} from "@flotilla/runtime";
import type { FleetStore, Stored, Table } from "./store.ts";

export const FLEET_BUCKET = "flotilla";

export function natsStore(bus: Bus): FleetStore {
  const bucket = new Bucket(bus, FLEET_BUCKET);
  const gaps = new Listeners();
  bus.connects.add(() => gaps.emit());
  return {
    identity: table(bucket, gaps, { name: "store record", version: 1, schema: storeRecordSchema }),
    leader: table(bucket, gaps, { name: "leader record", version: 1, schema: leaderRecordSchema }),
    plan: table(bucket, gaps, { name: "plan", version: 1, schema: planSchema }),
    leases: table(bucket, gaps, { name: "lease", version: 1, schema: leaseRecordSchema }),
    empty: () => bucket.remove(">"),
    onGap: (listener) => gaps.add(listener),
  };
}

function table<Value>(bucket: Bucket, gaps: Listeners, type: MessageType<Value>): Table<Value> {
  const decode = ({ data, ...entry }: BucketEntry): Stored<Value> => ({
    ...entry,
    value: decodeMessage(type, data),
  });
  return {
    get: async (key) => {
      const entry = await bucket.get(key);
      return entry && decode(entry);
    },
    put: (key, value, revision) => bucket.compareAndSet(key, encodeMessage(type, value), revision),
    keys: (filter) => bucket.keys(filter),
    remove: (key) => bucket.remove(key),
    subscribe: (filter, listener) =>
      bucket.subscribe(filter, (entry) => {
        try {
          listener(decode(entry));
        } catch (error) {
          if (hasCode(error, "malformed")) gaps.emit();
          throw error;
        }
      }),
  };
}

/** Fit to be part of a key or a subject. */
export function randomId(): string {
  return randomBytes(6).toString("hex");
}
