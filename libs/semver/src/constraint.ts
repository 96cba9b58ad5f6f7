import { compareVersions, SUFFIXES, type Version } from "./version.ts";

export type Constraint = (version: Version) => boolean;

/** A version with holes filled by zeros. `given` counts the parts before the first wildcard or gap. */
interface Bound extends Version {
  readonly given: number;
}

const PART = "(\\d+|[xX*])";
const TERM = new RegExp(
  `[\\s,]*(=>|=<|>=|<=|!=|~>|[=><~^]|)\\s*v?${PART}(?:\\.${PART})?(?:\\.${PART})?${SUFFIXES}(?=[\\s,]|$)`,
  "y",
);
const MAX_LENGTH = 512;

/**
 * Reads a constraint such as `>=1.2, <2 || ~3.1.x`; undefined if it is not one.
 * A prerelease satisfies an alternative only if one of its terms names a prerelease too.
 */
export function parseConstraint(text: string): Constraint | undefined {
  if (text.length > MAX_LENGTH) return undefined;
  const alternatives: Constraint[][] = [];
  for (const alternative of text.split("||")) {
    const terms = parseTerms(alternative.trim().replace(/([^\s,]+)\s+-\s+([^\s,]+)/g, ">=$1, <=$2"));
    if (!terms) return undefined;
    alternatives.push(terms);
  }
  return (version) => alternatives.some((terms) => terms.every((term) => term(version)));
}

function parseTerms(text: string): Constraint[] | undefined {
  const terms: Constraint[] = [];
  let admitsPrereleases = false;
  TERM.lastIndex = 0;
  do {
    const match = TERM.exec(text);
    if (!match) return undefined;
    const operator = match[1] ?? "";
    const bound = toBound(match.slice(2, 5).map(Number), match[5] ?? "");
    admitsPrereleases ||= bound.prerelease !== "";
    terms.push((version) => satisfies(version, operator, bound));
  } while (TERM.lastIndex < text.length);
  return admitsPrereleases ? terms : [...terms, (version) => version.prerelease === ""];
}

function toBound(parts: number[], prerelease: string): Bound {
  const hole = parts.findIndex(Number.isNaN);
  const given = hole < 0 ? 3 : hole;
  const [major = 0, minor = 0, patch = 0] = parts.slice(0, given);
  return { major, minor, patch, prerelease, metadata: "", given };
}

/** Orders a version against a bound, looking at the first `depth` parts only. */
function comparePrefix(version: Version, bound: Bound, depth: number): number {
  const differences = [version.major - bound.major, version.minor - bound.minor, version.patch - bound.patch];
  return differences.slice(0, depth).find((difference) => difference !== 0) ?? 0;
}

function satisfies(version: Version, operator: string, bound: Bound): boolean {
  const exact = bound.given === 3;
  const order = compareVersions(version, bound);
  const looseOrder = exact ? order : comparePrefix(version, bound, bound.given || 2);
  const startsWithin = (depth: number): boolean => order >= 0 && comparePrefix(version, bound, depth) === 0;
  switch (operator) {
    case "!=":
      return looseOrder !== 0;
    case ">":
      return (bound.given === 0 ? order : looseOrder) > 0;
    case "<":
      return order < 0;
    case ">=":
    case "=>":
      return order >= 0;
    case "<=":
    case "=<":
      return looseOrder <= 0;
    case "~":
    case "~>":
      // Helm reads ~0.0.0 as "any version".
      return startsWithin(exact && isZero(bound) ? 0 : Math.min(bound.given, 2));
    case "^":
      return startsWithin(caretDepth(bound));
    default:
      return exact ? order === 0 : startsWithin(bound.given);
  }
}

function isZero({ major, minor, patch }: Version): boolean {
  return major + minor + patch === 0;
}

/** A caret pins everything up to the first part that is not zero. */
function caretDepth(bound: Bound): number {
  if (bound.given === 0) return 3;
  if (bound.major > 0) return 1;
  return Math.min(bound.given, bound.minor > 0 ? 2 : 3);
}
