import { NO_SIZE, needOf, type Size, together } from "./size.ts";

/** A shard that needs more than this share of its room is crowded, and gives clusters away. */
export const CROWDED = 0.75;
/** A move by choice fills a shard to this share at most. The gap to `CROWDED` keeps the cluster from bouncing. */
export const CLEAR = 0.65;
/** A shard can be full for a passing cause, such as a long relist. It keeps this share of its room for failover. */
const FULL_MARK_FLOOR = 0.5;

export type Room = {
  readonly roomBytes: number;
  /** A need at which the shard proved to be full. Where that is less than its room, it takes the room's place. */
  readonly fullAtBytes?: number;
  /** Near its memory budget, or taken to be. */
  readonly full?: boolean;
};

/** The room of each shard, and how much of it is spoken for. A shard that is not listed has no limit. */
export class Rooms {
  readonly #rooms: ReadonlyMap<string, Room>;
  readonly #taken = new Map<string, Size>();

  /** By shard id. */
  constructor(rooms: ReadonlyMap<string, Room> = new Map()) {
    this.#rooms = rooms;
  }

  /** Nothing is ever given back: a cluster that is leaving holds its memory until it has left. */
  take(shardId: string, size: Size = NO_SIZE): void {
    this.#taken.set(shardId, together(this.#taken.get(shardId) ?? NO_SIZE, size));
  }

  /** The test for a cluster that needs an owner: with it, the shard would not be crowded. */
  fits(shardId: string, size: Size = NO_SIZE): boolean {
    const room = this.#rooms.get(shardId);
    if (!room) return true;
    const roomBytes = Math.max(provenRoomOf(room), FULL_MARK_FLOOR * room.roomBytes);
    return this.#needWith(shardId, size) <= CROWDED * roomBytes;
  }

  /**
   * The test for a cluster that has an owner, and need not move. It has no floor, or a cluster would keep
   * returning to the shard that it fills.
   */
  hasClearRoom(shardId: string, size: Size = NO_SIZE, share: number = CLEAR): boolean {
    const room = this.#rooms.get(shardId);
    return !room || (!room.full && this.#needWith(shardId, size) <= share * provenRoomOf(room));
  }

  /** The shard that this cluster would fill least. */
  roomiest(shardIds: Iterable<string>, size: Size = NO_SIZE): string | undefined {
    let found: string | undefined;
    let least = Infinity;
    for (const shardId of shardIds) {
      const fill =
        this.#needWith(shardId, size) / Math.max(1, this.#rooms.get(shardId)?.roomBytes ?? Infinity);
      if (fill < least) [found, least] = [shardId, fill];
    }
    return found;
  }

  #needWith(shardId: string, size: Size): number {
    return needOf([this.#taken.get(shardId) ?? NO_SIZE, size]);
  }
}

function provenRoomOf({ roomBytes, fullAtBytes = Infinity }: Room): number {
  return Math.min(roomBytes, fullAtBytes);
}
