import { isOlderVersion } from "./recovery.ts";

/** The keys and versions of one consistent list. */
export interface Listing {
  readonly resourceVersion: string;
  readonly versions: ReadonlyMap<string, string>;
}

export interface Differences {
  /** Listed at a version that the copy has not seen. */
  readonly behind: readonly string[];
  /** Known from before the list, and not in it. */
  readonly gone: readonly string[];
  /** The copy knows a version that the list should have had and lacks, as after a restore of etcd. */
  readonly hasDiverged: boolean;
}

/** Compares a list with a copy that a watch kept changing meanwhile. What is newer than the list is no difference. */
export function differences(known: ReadonlyMap<string, string>, listing: Listing): Differences {
  const isNewerThanList = (version: string): boolean => isOlderVersion(listing.resourceVersion, version);
  const behind: string[] = [];
  let hasDiverged = false;
  for (const [key, listed] of listing.versions) {
    const version = known.get(key);
    if (version === undefined || isOlderVersion(version, listed)) behind.push(key);
    else if (version !== listed && !isNewerThanList(version)) hasDiverged = true;
  }
  const gone: string[] = [];
  for (const [key, version] of known)
    if (!listing.versions.has(key) && !isNewerThanList(version)) gone.push(key);
  return { behind, gone, hasDiverged };
}
