import { fullRef, refuse } from "@flotilla/control";
import { type Application, globMatch, type ResourceRef } from "@flotilla/proto";
import { didYouMean } from "../output/suggest.ts";
import type { ResourcePattern } from "./resource-flag.ts";

/**
 * The app's resources that `--resource` flags select. It never answers with none, because an
 * operation with no resources syncs all of them.
 */
export function chooseResources(app: Application, patterns: readonly ResourcePattern[]): ResourceRef[] {
  const known = (app.status?.resources ?? []).map(fullRef);
  // A mistyped exclusion would sync the very resource that was to be spared.
  const unmatched = patterns.find((pattern) => !known.some((ref) => matches(pattern, ref)));
  if (unmatched) {
    const names = known.map(({ group, kind, name }) => `${group}:${kind}:${name}`);
    refuse(`${app.metadata.name} has no resource ${unmatched.text}${didYouMean(unmatched.text, names)}`);
  }
  const included = patterns.filter(({ exclude }) => !exclude);
  const chosen = known
    .filter((ref) => included.length === 0 || included.some((pattern) => matches(pattern, ref)))
    .filter((ref) => !patterns.some((pattern) => pattern.exclude && matches(pattern, ref)));
  return chosen.length > 0
    ? chosen
    : refuse(`the --resource flags leave nothing of ${app.metadata.name} to sync`);
}

function matches(pattern: ResourcePattern, ref: ResourceRef): boolean {
  return (["group", "kind", "namespace", "name"] as const).every((key) => globMatch(pattern[key], ref[key]));
}
