import type { ApiPage } from "@flotilla/proto";

/** One page in key order. The cursor is a key, so items that come and go shift no other across pages. */
export function pageOf<Item>(
  items: readonly Item[],
  keyOf: (item: Item) => string,
  { limit, after }: { readonly limit: number; readonly after?: string },
): ApiPage<Item> {
  const rest = items
    .map((item) => ({ key: keyOf(item), item }))
    .filter(({ key }) => after === undefined || key > after)
    .sort((a, b) => (a.key < b.key ? -1 : 1));
  return {
    total: items.length,
    next: rest.length > limit ? rest[limit - 1]?.key : undefined,
    items: rest.slice(0, limit).map(({ item }) => item),
  };
}

/** An absent filter lets everything through. */
export function equals(filter: string | undefined, value: string | undefined): boolean {
  return filter === undefined || filter === value;
}

export function contains(search: string | undefined, text: string): boolean {
  return search === undefined || text.toLowerCase().includes(search.toLowerCase());
}
