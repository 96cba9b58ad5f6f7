import { Ring } from "./ring.ts";

export type Weighted = { readonly server: string; readonly weight: number };
/** Weight by shard id, for the shards that can take clusters. */
export type Loads = Map<string, number>;
export type Transfer = Weighted & { readonly from: string; readonly to: string };

/** A shard has room up to this multiple of the mean load. */
export const LOAD_CEILING = 1.25;
/** Balancing also fills a shard that is under this multiple, or a new one would stay nearly empty. */
const LOAD_FLOOR = 0.8;
/** A move must narrow a gap by a clear margin, so that a small change of weight cannot undo it. */
const GAP_MARGIN = 1.25;

/** Even an empty cluster costs watches and discovery, which is what the constant stands for. */
export function clusterWeight(apps: number, objects: number): number {
  return 10 + apps + Math.round(objects / 200);
}

export function meanLoad(loads: Loads): number {
  return [...loads.values()].reduce((sum, load) => sum + load, 0) / loads.size;
}

export function addLoad(loads: Loads, shardId: string | undefined, weight: number): void {
  const load = shardId === undefined ? undefined : loads.get(shardId);
  if (shardId !== undefined && load !== undefined) loads.set(shardId, load + weight);
}

export function lightest(loads: Loads): string | undefined {
  let found: string | undefined;
  let least = Infinity;
  for (const [shardId, load] of loads) if (load < least) [found, least] = [shardId, load];
  return found;
}

/**
 * Chooses a shard for each cluster, heaviest first: the first on its ring with room, else the lightest.
 * The choices are then evened out among themselves, which costs nothing yet. `loads` is updated.
 */
export function place(clusters: readonly Weighted[], loads: Loads): Map<string, string> {
  const chosen = new Map<string, string>();
  if (loads.size === 0 || clusters.length === 0) return chosen;
  const ring = new Ring([...loads.keys()].sort());
  const added = clusters.reduce((sum, { weight }) => sum + weight, 0);
  const ceiling = LOAD_CEILING * (meanLoad(loads) + added / loads.size);
  const placed = new Map([...loads.keys()].map((shardId) => [shardId, [] as Weighted[]]));
  for (const cluster of clusters.toSorted((a, b) => b.weight - a.weight || (a.server < b.server ? -1 : 1))) {
    const hasRoom = (shardId: string): boolean => (loads.get(shardId) ?? 0) + cluster.weight <= ceiling;
    const shardId = ring.first(cluster.server, hasRoom) ?? lightest(loads) ?? "";
    addLoad(loads, shardId, cluster.weight);
    placed.get(shardId)?.push(cluster);
    chosen.set(cluster.server, shardId);
  }
  for (const { server, to } of balance(placed, loads)) chosen.set(server, to);
  return chosen;
}

/**
 * Yields moves from heavy shards to the lightest until every load is between the floor and the
 * ceiling, or no move helps. Each cluster moves once at most. `movable` and `loads` are updated.
 */
export function* balance(movable: Map<string, Weighted[]>, loads: Loads): Generator<Transfer> {
  const mean = meanLoad(loads);
  for (
    let transfer = nextTransfer(movable, loads, mean);
    transfer;
    transfer = nextTransfer(movable, loads, mean)
  ) {
    const { server, weight, from, to } = transfer;
    movable.set(from, movable.get(from)?.filter((cluster) => cluster.server !== server) ?? []);
    addLoad(loads, from, -weight);
    addLoad(loads, to, weight);
    yield transfer;
  }
}

function nextTransfer(movable: Map<string, Weighted[]>, loads: Loads, mean: number): Transfer | undefined {
  const ranked = [...loads].sort((a, b) => b[1] - a[1]);
  const [to, least] = ranked.at(-1) ?? [];
  if (to === undefined || least === undefined) return undefined;
  for (const [from, load] of ranked) {
    if (load <= mean * LOAD_CEILING && least >= mean * LOAD_FLOOR) return undefined;
    const cluster = bestFit(movable.get(from) ?? [], load - least);
    if (cluster) return { server: cluster.server, weight: cluster.weight, from, to };
  }
  return undefined;
}

/** The cluster whose move comes closest to closing the gap. */
function bestFit(clusters: readonly Weighted[], gap: number): Weighted | undefined {
  let best: Weighted | undefined;
  for (const cluster of clusters) {
    if (cluster.weight * GAP_MARGIN > gap) continue;
    if (!best || Math.abs(gap - 2 * cluster.weight) < Math.abs(gap - 2 * best.weight)) best = cluster;
  }
  return best;
}

/** A cluster Secret's `shard` names a shard by its id, or as Argo CD does, by the number that ends it. */
export function preferredShard(
  preference: string | undefined,
  shardIds: Iterable<string>,
): string | undefined {
  if (!preference) return undefined;
  const ids = [...shardIds].sort();
  if (ids.includes(preference)) return preference;
  return /^\d+$/.test(preference)
    ? ids.find((id) => Number(/\d+$/.exec(id)?.[0]) === Number(preference))
    : undefined;
}
