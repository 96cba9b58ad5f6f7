/** What app trees show of one kind in one namespace. */
export interface Shown {
  readonly namespace: string;
  /** Of objects in trees, and of desired ones that do not exist. */
  readonly names: ReadonlySet<string>;
  /** How many objects of the kind the namespace has in all. */
  readonly size: number;
}

export type Check =
  /** Without a namespace: all that the feed covers. */
  | { readonly by: "list"; readonly namespace?: string }
  | { readonly by: "get"; readonly namespace: string; readonly name: string };

/** A page costs the server more than a single read does. */
const GETS_PER_PAGE = 2;

/**
 * The cheapest requests that check everything shown of one feed. A list also finds objects whose
 * creation was missed, so a namespace of up to `alwaysListPages` pages is listed in any case.
 */
export function planChecks(
  shown: readonly Shown[],
  feedSize: number,
  pageSize: number,
  alwaysListPages: number,
): Check[] {
  const pagesOf = (size: number): number => Math.max(1, Math.ceil(size / pageSize));
  const checks: Check[] = [];
  let cost = 0;
  for (const { namespace, names, size } of shown) {
    const pages = pagesOf(size);
    const lists = pages <= alwaysListPages || pages * GETS_PER_PAGE < names.size;
    if (lists) checks.push({ by: "list", namespace });
    else for (const name of names) checks.push({ by: "get", namespace, name });
    cost += lists ? pages : names.size;
  }
  return pagesOf(feedSize) < cost ? [{ by: "list" }] : checks;
}
