import { hasFailed } from "@flotilla/engine";
import type { ResourceRef, ResourceResult } from "@flotilla/proto";

/** For `status.resources` and the results together. etcd refuses an object of over 1.5 MiB. */
const LISTS_BYTES = 1_200_000;
const LEAST_RESULTS_BYTES = 100_000;
/** Of an entry of `status.resources`, without its names. */
const ENTRY_BYTES = 110;
/** So few results fit, however long their messages are. */
const FEW = 40;

/** Lower ranks are kept first. A plain apply whose result is lost is only made again by a resumed sync. */
function rankOf(result: ResourceResult): number {
  if (result.hookType) return 0;
  if (hasFailed(result)) return 1;
  return result.status === "Synced" ? 3 : 2;
}

/**
 * As many of an attempt's results as its Application can hold beside a list of `objects`, in their order.
 * Those of hooks are always kept, or a hook could run twice.
 */
export function fittingResults(
  results: readonly ResourceResult[],
  objects: readonly { readonly address: ResourceRef }[],
): readonly ResourceResult[] {
  if (results.length <= FEW) return results;
  const listBytes = objects.reduce(
    (sum, { address: { group, kind, namespace, name } }) =>
      sum + ENTRY_BYTES + group.length + kind.length + namespace.length + name.length,
    0,
  );
  let roomBytes = Math.max(LISTS_BYTES - listBytes, LEAST_RESULTS_BYTES);
  const kept = new Set<ResourceResult>();
  for (const result of results.toSorted((a, b) => rankOf(a) - rankOf(b))) {
    roomBytes -= Buffer.byteLength(JSON.stringify(result));
    if (roomBytes < 0 && !result.hookType) break;
    kept.add(result);
  }
  return kept.size === results.length ? results : results.filter((result) => kept.has(result));
}
