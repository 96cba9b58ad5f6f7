/** `Map.groupBy`, which Node 20 lacks. With `memberOf`, a group holds what that returns for each item. */
export function groupBy<Item, Key, Member = Item>(
  items: Iterable<Item>,
  keyOf: (item: Item) => Key,
  memberOf: (item: Item) => Member = (item) => item as unknown as Member,
): Map<Key, Member[]> {
  const groups = new Map<Key, Member[]>();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(memberOf(item));
    else groups.set(key, [memberOf(item)]);
  }
  return groups;
}
