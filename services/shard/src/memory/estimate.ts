import type { Body } from "@flotilla/runtime";

const MIB = 1 << 20;

/** The bodies of one render, or of one app's live objects. */
export interface Size {
  readonly objects: number;
  /** Of their texts together, and of the longest. */
  readonly bytes: number;
  readonly longestBytes: number;
  /** The memory of those that are never dropped, and of those that can be. */
  readonly plainBytes: number;
  readonly packedBytes: number;
}

export const NO_SIZE: Size = { objects: 0, bytes: 0, longestBytes: 0, plainBytes: 0, packedBytes: 0 };

export function sizeOf(bodies: readonly Body[]): Size {
  const size = { ...NO_SIZE, objects: bodies.length };
  for (const { length, keptBytes, isPacked } of bodies) {
    size.bytes += length;
    size.longestBytes = Math.max(size.longestBytes, length);
    size[isPacked ? "packedBytes" : "plainBytes"] += keptBytes;
  }
  return size;
}

/** What an app is expected to take. */
export interface Need {
  /** Between reconciles, without the bodies that can be dropped. */
  readonly restBytes: number;
  /** In addition, during one reconcile. */
  readonly workBytes: number;
}

/** The old generation of V8's heap grows by this factor between collections, as `bin/flotilla` sets it. */
export const GARBAGE_FACTOR = 1.4;
/** An Application with its record, and what each object adds to them: its status, facts and verdict. */
const APP_BYTES = 20 << 10;
const RECORD_BYTES = 512;
/** An object's tasks, results, tree node and places in the maps of a round. */
const WORK_BYTES_PER_OBJECT = 3 << 10;
/** A reconcile holds manifests and live objects parsed, some in two versions, and a few as requests. */
export const WORK_PER_BYTE = 2.5;

/** Until it is known, a live object is taken to hold its manifest twice, as after a client-side apply. */
export function expectedLive({ objects, bytes, longestBytes, plainBytes }: Size): Size {
  const added = objects << 9;
  return {
    objects,
    bytes: 2 * bytes + added,
    longestBytes: 2 * longestBytes,
    plainBytes: 2 * plainBytes + added,
    packedBytes: 0,
  };
}

export function restBytesOf({ objects, plainBytes }: Size): number {
  return GARBAGE_FACTOR * (objects * RECORD_BYTES + plainBytes);
}

export function needOf(manifests: Size, live: Size): Need {
  const objects = Math.max(manifests.objects, live.objects);
  return {
    restBytes: APP_BYTES + restBytesOf(manifests) + restBytesOf(live),
    workBytes: objects * WORK_BYTES_PER_OBJECT + WORK_PER_BYTE * (manifests.bytes + live.bytes),
  };
}

/** A shard's code, connections and young generation. */
const IDLE_BYTES = 104 * MIB;
/** The rest of the budget is a margin for estimates that fall short. */
const PLANNED_SHARE = 0.9;
/** Of the room that records leave, reconciles of large apps get this share, and packed bodies the rest. */
const WORK_SHARE = 0.75;
const LEAST_ROOM_BYTES = 16 * MIB;

/** The part of a budget that clusters and their apps can use. */
export function roomIn(budgetBytes: number): number {
  return Math.max(LEAST_ROOM_BYTES, PLANNED_SHARE * budgetBytes - IDLE_BYTES);
}

export function sharesOf(
  roomBytes: number,
  restBytes: number,
): { readonly workBytes: number; readonly packedBytes: number } {
  const freeBytes = Math.max(roomBytes - restBytes, LEAST_ROOM_BYTES);
  return { workBytes: WORK_SHARE * freeBytes, packedBytes: (1 - WORK_SHARE) * freeBytes };
}

/** The least budget in which an app fits beside `others`, whose largest reconcile must still fit too. */
export function budgetFor(need: Need, others: Need): number {
  const workBytes = Math.max(need.workBytes, others.workBytes) / WORK_SHARE;
  return (IDLE_BYTES + others.restBytes + need.restBytes + workBytes) / PLANNED_SHARE;
}

/** Up to this need, an app is reconciled at once. Sixteen such reconciles take a quarter of the room. */
export function smallWorkBytes(roomBytes: number): number {
  return Math.max(MIB, roomBytes / 64);
}

/** A page is held as bytes, as text and parsed. With every permit in use, pages take a quarter of the room. */
export function listPageBytes(roomBytes: number, permits: number): number {
  return Math.max(MIB, Math.floor(roomBytes / 4 / permits));
}

/** How many of an app's objects are written at once, since each is in memory several times meanwhile. */
export function writesAtOnce(limit: number, longestBytes: number): number {
  return Math.min(limit, Math.max(2, Math.floor((2 * MIB) / longestBytes)));
}
