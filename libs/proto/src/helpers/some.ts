/** Names the first few items, and says how many more there are. */
export function some(items: readonly string[], limit = 3, separator = ", "): string {
  const more = items.length - limit;
  return items.slice(0, limit).join(separator) + (more > 0 ? ` and ${more} more` : "");
}
