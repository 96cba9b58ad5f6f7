import {
  globMatch,
  type IgnoreDifference,
  type IgnoredFields,
  type KubeObject,
  type ResourceOverride,
  refOf,
  type Settings,
  splitApiVersion,
} from "@flotilla/proto";

type Typed = Pick<KubeObject, "apiVersion" | "kind">;

/** Settings are replaced, never edited, so each set of overrides is matched once per kind. */
const matchedOverrides = new WeakMap<object, Map<string, readonly ResourceOverride[]>>();

/** Every customization in argocd-cm that applies to a kind: the exact key first, then the longest patterns. */
export function overridesFor(
  { apiVersion, kind }: Typed,
  { resourceOverrides }: Pick<Settings, "resourceOverrides">,
): readonly ResourceOverride[] {
  const byKind = matchedOverrides.get(resourceOverrides) ?? new Map<string, readonly ResourceOverride[]>();
  matchedOverrides.set(resourceOverrides, byKind);
  const { group } = splitApiVersion(apiVersion);
  const exact = group ? `${group}/${kind}` : kind;
  const known = byKind.get(exact);
  if (known) return known;
  const rank = (key: string): number => (key === exact ? Number.MAX_SAFE_INTEGER : key.length);
  const matched = Object.entries(resourceOverrides)
    .filter(([key]) => globMatch(key.includes("/") ? key : `/${key}`, `${group}/${kind}`))
    .sort(([left], [right]) => rank(right) - rank(left))
    .map(([, override]) => override);
  byKind.set(exact, matched);
  return matched;
}

/** The application's `ignoreDifferences` and argocd-cm's that apply to `object`. They add up. */
export function ignoreRulesFor(
  object: KubeObject,
  appRules: readonly IgnoreDifference[] | undefined,
  settings: Settings,
): IgnoredFields[] {
  const { group, kind, namespace, name } = refOf(object);
  const fromApp = (appRules ?? []).filter(
    (rule) =>
      globMatch(rule.group ?? "", group) &&
      globMatch(rule.kind, kind) &&
      (!rule.name || rule.name === name) &&
      (!rule.namespace || rule.namespace === namespace),
  );
  return [
    ...fromApp,
    ...overridesFor(object, settings).flatMap((override) => override.ignoreDifferences ?? []),
  ];
}
