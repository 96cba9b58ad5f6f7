import { CLEAR, CROWDED, type Rooms } from "./rooms.ts";
import { needOf, type Size } from "./size.ts";

export type Resident = {
  readonly server: string;
  readonly size: Size;
  readonly movable: boolean;
  /** The cluster's Secret prefers this shard, so the cluster is the last to be moved away. */
  readonly preferred: boolean;
};

/** A shard that is short of memory. */
export type Shortage = {
  /** `full` means that memory is short although the need, which is an estimate, is within bounds. */
  readonly cause: "crowded" | "full";
  readonly roomBytes: number;
  readonly residents: readonly Resident[];
};

export type Relief = { readonly resident: Resident; readonly to: string };

/** The one move that best relieves a shard. Undefined if none of `targets` has clear room for any cluster. */
export function chooseRelief(
  shortage: Shortage,
  targets: readonly string[],
  rooms: Rooms,
): Relief | undefined {
  const { cause, roomBytes, residents } = shortage;
  const need = needOf(residents.map(({ size }) => size));
  // A shard that has overflowed is already slow, which is worse than a target with little margin.
  const share = need > roomBytes ? CROWDED : CLEAR;
  // The clusters of a full shard are taken to be large enough to crowd it, or they would only fill the next.
  const scale =
    cause === "full" && Number.isFinite(roomBytes) ? Math.max(1, (CROWDED * roomBytes) / need) : 1;
  for (const resident of inOrderOfLeaving(shortage, need)) {
    const { bytes, workBytes } = resident.size;
    const size = { ...resident.size, bytes: bytes * scale, workBytes: workBytes * scale };
    const roomy = targets.filter((shardId) => rooms.hasClearRoom(shardId, size, share));
    const to = rooms.roomiest(roomy, size);
    if (to !== undefined) return { resident, to };
  }
  return undefined;
}

/** First the smallest cluster whose leaving is enough, as it is the cheapest to move. Then those that free most. */
function inOrderOfLeaving({ cause, roomBytes, residents }: Shortage, need: number): Resident[] {
  const [mostWork = 0, nextWork = 0] = residents.map(({ size }) => size.workBytes).sort((a, b) => b - a);
  const candidates = residents.map((resident) => {
    const { bytes, workBytes } = resident.size;
    const freed = bytes + (workBytes === mostWork ? mostWork - nextWork : 0);
    return { resident, freed, enough: cause === "crowded" && need - freed <= CLEAR * roomBytes };
  });
  return candidates
    .filter(({ resident, freed }) => resident.movable && freed > 0)
    .sort(
      (a, b) =>
        Number(a.resident.preferred) - Number(b.resident.preferred) ||
        Number(b.enough) - Number(a.enough) ||
        (a.enough ? a.freed - b.freed : b.freed - a.freed),
    )
    .map(({ resident }) => resident);
}
