import { type ApplicationSource, type ApplicationSpec, isRecord, type SyncPolicy } from "@flotilla/proto";
import { didYouMean } from "../output/suggest.ts";
import { usageError } from "../program/errors.ts";
import { GIT_URL, transportOfGitUrl } from "../repo/secret.ts";

type Values = Record<string, unknown>;
type Pairs = readonly (readonly [string, string])[];
type Flags<Names extends string, Value> = { readonly [Name in Names]?: Value };

/** The flags of `app create` that make up a spec. */
export type SpecFlags = Flags<
  | "repo"
  | "path"
  | "helmChart"
  | "revision"
  | "destName"
  | "destServer"
  | "destNamespace"
  | "project"
  | "syncPolicy"
  | "releaseName"
  | "helmNamespace"
  | "helmKubeVersion"
  | "nameprefix"
  | "namesuffix"
  | "kustomizeNamespace"
  | "directoryInclude"
  | "directoryExclude",
  string
> &
  Flags<
    | "autoPrune"
    | "selfHeal"
    | "allowEmpty"
    | "ignoreMissingValueFiles"
    | "helmPassCredentials"
    | "helmSkipCrds"
    | "helmSkipTests"
    | "helmSkipSchemaValidation"
    | "kustomizeForceCommonLabel"
    | "kustomizeForceCommonAnnotation"
    | "kustomizeLabelWithoutSelector"
    | "directoryRecurse",
    boolean
  > &
  Flags<
    | "syncRetryLimit"
    | "syncRetryBackoffDuration"
    | "syncRetryBackoffMaxDuration"
    | "syncRetryBackoffFactor"
    | "revisionHistoryLimit",
    number
  > &
  Flags<"values" | "helmApiVersions" | "kustomizeImage" | "jsonnetLibs", string[]> &
  Flags<
    | "syncOption"
    | "helmSet"
    | "helmSetString"
    | "helmSetFile"
    | "kustomizeReplica"
    | "kustomizeCommonLabel"
    | "kustomizeCommonAnnotation"
    | "jsonnetExtVarStr"
    | "jsonnetExtVarCode"
    | "jsonnetTlaStr"
    | "jsonnetTlaCode",
    Pairs
  >;

const SWITCHES = [
  "ApplyOutOfSyncOnly",
  "ClientSideApplyMigration",
  "CreateNamespace",
  "FailOnSharedResource",
  "PruneLast",
  "Replace",
  "RespectIgnoreDifferences",
  "ServerSideApply",
  "SkipDryRunOnMissingResource",
  "Validate",
];
const SYNC_OPTIONS = new Map<string, readonly string[]>([
  ...SWITCHES.map((name) => [name, ["true", "false"]] as const),
  ["Prune", ["true", "false", "confirm"]],
  ["Delete", ["true", "false", "confirm"]],
  ["PrunePropagationPolicy", ["foreground", "background", "orphan"]],
]);

/** The spec that the flags describe, with nothing in it that they do not say. */
export function specFromFlags(flags: SpecFlags, helmValues?: Values): ApplicationSpec {
  const { destName: name, destServer: server, destNamespace: namespace } = flags;
  const source = sourceOf(flags, helmValues);
  if (!name && !server) throw usageError("say where to deploy, with --dest-name or --dest-server");
  return pruned({
    project: flags.project ?? "default",
    source,
    destination: { name, server, namespace },
    syncPolicy: policyOf(flags),
    revisionHistoryLimit: flags.revisionHistoryLimit,
  });
}

function sourceOf(flags: SpecFlags, helmValues: Values | undefined): ApplicationSource {
  const { repo: repoURL, path, helmChart: chart, revision: targetRevision } = flags;
  if (!repoURL)
    throw usageError("say what to deploy, with --repo and --path or --helm-chart, or with --file");
  if (!path && !chart && !repoURL.startsWith("oci://"))
    throw usageError("pass --path, which is . for the root, or --helm-chart");
  if (!chart && !repoURL.startsWith("oci://") && !transportOfGitUrl(repoURL))
    throw usageError(`--repo is not ${GIT_URL}`);
  if (chart && !targetRevision) throw usageError("--helm-chart needs a --revision, such as 1.2.3 or 1.x");
  const tools = pruned({
    helm: helmOf(flags, helmValues),
    kustomize: kustomizeOf(flags),
    directory: directoryOf(flags),
  });
  const used = Object.keys(chart ? { ...tools, helm: true } : tools);
  if (used.length > 1)
    throw usageError(`a source is rendered in one way, but these flags are for ${used.join(" and ")}`);
  return { repoURL, path, chart, targetRevision, ...tools };
}

function helmOf(flags: SpecFlags, valuesObject: Values | undefined): ApplicationSource["helm"] {
  return {
    releaseName: flags.releaseName,
    namespace: flags.helmNamespace,
    kubeVersion: flags.helmKubeVersion,
    apiVersions: flags.helmApiVersions,
    valueFiles: flags.values,
    ignoreMissingValueFiles: flags.ignoreMissingValueFiles,
    valuesObject,
    parameters: lastOfEach([
      ...variables(flags.helmSet),
      ...variables(flags.helmSetString, { forceString: true }),
    ]),
    fileParameters: lastOfEach(flags.helmSetFile?.map(([name, path]) => ({ name, path }))),
    passCredentials: flags.helmPassCredentials,
    skipCrds: flags.helmSkipCrds,
    skipTests: flags.helmSkipTests,
    skipSchemaValidation: flags.helmSkipSchemaValidation,
  };
}

function kustomizeOf(flags: SpecFlags): ApplicationSource["kustomize"] {
  const replicas = flags.kustomizeReplica?.map(([name, count]) => {
    if (!/^\d{1,9}$/.test(count))
      throw usageError(`--kustomize-replica ${name}=${count}: the count is not a whole number`);
    return { name, count: Number(count) };
  });
  return {
    namePrefix: flags.nameprefix,
    nameSuffix: flags.namesuffix,
    namespace: flags.kustomizeNamespace,
    images: flags.kustomizeImage,
    replicas: lastOfEach(replicas),
    commonLabels: Object.fromEntries(flags.kustomizeCommonLabel ?? []),
    commonAnnotations: Object.fromEntries(flags.kustomizeCommonAnnotation ?? []),
    forceCommonLabels: flags.kustomizeForceCommonLabel,
    forceCommonAnnotations: flags.kustomizeForceCommonAnnotation,
    labelWithoutSelector: flags.kustomizeLabelWithoutSelector,
  };
}

function directoryOf(flags: SpecFlags): ApplicationSource["directory"] {
  return {
    recurse: flags.directoryRecurse,
    include: flags.directoryInclude,
    exclude: flags.directoryExclude,
    jsonnet: {
      extVars: [...variables(flags.jsonnetExtVarCode, { code: true }), ...variables(flags.jsonnetExtVarStr)],
      tlas: [...variables(flags.jsonnetTlaCode, { code: true }), ...variables(flags.jsonnetTlaStr)],
      libs: flags.jsonnetLibs,
    },
  };
}

function policyOf(flags: SpecFlags): SyncPolicy {
  const { autoPrune: prune, selfHeal, allowEmpty, syncRetryLimit: limit } = flags;
  const {
    syncRetryBackoffDuration: firstMs,
    syncRetryBackoffMaxDuration: longestMs,
    syncRetryBackoffFactor: factor,
  } = flags;
  const isAutomated = flags.syncPolicy?.startsWith("auto");
  if (!isAutomated && (prune || selfHeal || allowEmpty))
    throw usageError("--auto-prune, --self-heal and --allow-empty need --sync-policy automated");
  if (!limit && (firstMs ?? longestMs ?? factor) !== undefined)
    throw usageError("a retry's backoff needs a --sync-retry-limit");
  const backoff = {
    duration: `${(firstMs ?? 5000) / 1000}s`,
    maxDuration: `${(longestMs ?? 180_000) / 1000}s`,
    factor: factor ?? 2,
  };
  return {
    automated: isAutomated ? { prune, selfHeal, allowEmpty } : undefined,
    syncOptions: Array.from(new Map(flags.syncOption), syncOption),
    retry: limit ? { limit, backoff } : undefined,
  };
}

/** A shard ignores an option that it does not know, so a mistyped `Prune=false` would protect nothing. */
export function syncOption([name, value]: readonly [string, string]): string {
  const values = SYNC_OPTIONS.get(name);
  if (!values)
    throw usageError(`"${name}" is not a sync option of an app${didYouMean(name, [...SYNC_OPTIONS.keys()])}`);
  if (!values.includes(value)) throw usageError(`the sync option ${name} takes one of: ${values.join(", ")}`);
  return `${name}=${value}`;
}

function variables(pairs: Pairs = [], more: object = {}): { name: string; value: string }[] {
  return pairs.map(([name, value]) => ({ name, value, ...more }));
}

function lastOfEach<Item extends { name: string }>(items: readonly Item[] = []): Item[] {
  return [...new Map(items.map((item) => [item.name, item])).values()];
}

/** Drops absent fields, and empty lists and maps. An empty `automated` stays: it is what turns auto-sync on. */
function pruned<Value extends object>(value: Value): Value {
  const entries = Object.entries(value).flatMap(([key, field]) => {
    const kept: unknown = isRecord(field) && key !== "valuesObject" ? pruned(field) : field;
    const isEmpty = typeof kept === "object" && Object.keys(kept ?? {}).length === 0;
    return kept === undefined || (isEmpty && key !== "automated") ? [] : [[key, kept]];
  });
  return Object.fromEntries(entries);
}
