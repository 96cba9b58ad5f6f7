import { isRecord, LAST_APPLIED_ANNOTATION, some } from "@flotilla/proto";
import type { Admitted } from "../admission.ts";
import { diffInputs } from "../compare/compare.ts";
import type { Compared, Comparison } from "../compare/verdict.ts";
import { type Again, ask } from "../decision.ts";
import { shortDigest } from "./short-digest.ts";

/** What a sync would do to one object. */
export interface Difference {
  readonly resource: Compared;
  readonly change: "create" | "update" | "prune";
  /** The fields that an update changes, such as `.spec.ports[0].port`. None stands for the whole object. */
  readonly paths: readonly string[];
}

const MAX_PATHS = 50;
const NAMED = { objects: 3, paths: 3 };

/** What a sync would do to `resources`, which are OutOfSync. Asks again for the diffs of which only a verdict is kept. */
export function differencesIn(
  context: Admitted,
  { desired, basis }: Comparison,
  resources: readonly Compared[],
): Again | Difference[] {
  const questions = resources.flatMap(({ placed, present, answer }) =>
    desired && placed && present && !answer
      ? [{ desired, placed, present, inputs: diffInputs(context, present, basis) }]
      : [],
  );
  if (questions.length > 0) return ask(context, { kind: "diff", questions });
  return resources.map((resource): Difference => {
    const { placed, answer } = resource;
    if (answer?.kind !== "diffed") return { resource, change: placed ? "create" : "prune", paths: [] };
    return {
      resource,
      change: "update",
      paths: pathsBetween(answer.diff.normalizedLive, answer.diff.predictedLive),
    };
  });
}

/** The fields in which two objects differ. None are listed where there are too many to tell anything. */
function pathsBetween(before: unknown, after: unknown): string[] {
  const paths = differingPaths(before, after, "");
  return paths.length > MAX_PATHS ? [] : paths;
}

/** As for the API server, a field that is null is the same as one that is absent. */
export function differingPaths(before: unknown, after: unknown, path: string): string[] {
  if ((before ?? null) === (after ?? null)) return [];
  if (Array.isArray(before) && Array.isArray(after) && before.length === after.length)
    return before.flatMap((item, index) => differingPaths(item, after[index], `${path}[${index}]`));
  const isMetadataMap = /\.metadata\.(annotations|labels)$/.test(path);
  const [one, other] = isMetadataMap ? [before ?? {}, after ?? {}] : [before, after];
  if (!isRecord(one) || !isRecord(other)) return [path];
  return [...new Set([...Object.keys(one), ...Object.keys(other)])]
    .filter((key) => key !== LAST_APPLIED_ANNOTATION)
    .sort()
    .flatMap((key) => differingPaths(one[key], other[key], `${path}.${key}`));
}

/** The part of `one` that `other`, a difference in the same object, has too. */
export function sharedPart(one: Difference, other: Difference): Difference | undefined {
  if (one.change !== other.change) return undefined;
  if (one.paths.length === 0 || other.paths.length === 0) return one;
  const holds = (outer: string, inner: string): boolean =>
    inner === outer || inner.startsWith(`${outer}.`) || inner.startsWith(`${outer}[`);
  const paths = one.paths.filter((path) =>
    other.paths.some((each) => holds(path, each) || holds(each, path)),
  );
  return paths.length > 0 ? { ...one, paths } : undefined;
}

/** Such as `change ConfigMap web (.data.colour), prune Service old`. It names no value. */
export function describeDifferences(differences: readonly Difference[]): string {
  return some(
    differences.map(({ resource: { address }, change, paths }) => {
      const fields = paths.length > 0 ? ` (${some(paths, NAMED.paths)})` : "";
      return `${change === "update" ? "change" : change} ${address.kind} ${address.name}${fields}`;
    }),
    NAMED.objects,
  );
}

/** Equal where the same fields of the same kinds differ, whatever the objects are called. */
export function causeOf(differences: readonly Difference[]): string {
  const parts = differences.flatMap(({ resource: { address }, change, paths }) =>
    (paths.length > 0 ? paths : [""]).map(
      (path) => `${change} ${address.group}/${address.kind} ${path.replace(/\[\d+\]/g, "[]")}`,
    ),
  );
  return shortDigest([...new Set(parts)].sort(), 8);
}
