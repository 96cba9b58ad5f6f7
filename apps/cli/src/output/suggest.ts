import { closestMatch } from "@flotilla/runtime";

/** The end of an error about a name that does not exist: a near miss, else a name that contains it. */
export function didYouMean(typed: string, known: readonly string[]): string {
  const lower = typed.toLowerCase();
  const name = closestMatch(lower, known) ?? known.find((one) => one.toLowerCase().includes(lower));
  return name === undefined ? "" : `; did you mean "${name}"?`;
}
