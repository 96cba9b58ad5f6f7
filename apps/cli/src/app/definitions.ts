import {
  type ApplicationSpec,
  ARGO_API_VERSION,
  ArgoFinalizer,
  applicationSpecSchema,
  isDnsSubdomain,
  isRecord,
  type ObjectMeta,
  sourcesOf,
} from "@flotilla/proto";
import { parseYaml } from "@flotilla/yaml";
import { parseAppName } from "../hub/names.ts";
import { note } from "../output/print.ts";
import { oneLine } from "../output/text.ts";
import { usageError } from "../program/errors.ts";
import { type FoundObject, readInput, readObjects } from "../program/input.ts";
import { type SpecFlags, specFromFlags, syncOption } from "./spec-flags.ts";

export type DefinitionOptions = SpecFlags & {
  readonly namespace: string;
  readonly appNamespace?: string;
  readonly file?: string;
  readonly valuesLiteralFile?: string;
  readonly label?: readonly [string, string][];
  readonly annotations?: readonly [string, string][];
  readonly setFinalizer?: boolean;
};

/** An Application that is not stored yet. */
export interface Definition {
  readonly apiVersion: string;
  readonly kind: "Application";
  readonly metadata: ObjectMeta & { name: string; namespace: string };
  readonly spec: ApplicationSpec;
}

const TOP_FIELDS = ["apiVersion", "kind", "metadata", "spec", "operation", "status"];

const METADATA_FIELDS = [
  "name",
  "namespace",
  "labels",
  "annotations",
  "finalizers",
  "uid",
  "resourceVersion",
  "generation",
  "creationTimestamp",
  "managedFields",
  "ownerReferences",
];

type Draft = { readonly metadata: ObjectMeta; readonly spec: ApplicationSpec };

/** The apps that `app create` was asked for. `specFlags` names the flags of a spec that were typed. */
export async function readDefinitions(
  given: string | undefined,
  options: DefinitionOptions,
  specFlags: readonly string[],
): Promise<Definition[]> {
  if (options.file === undefined) {
    if (given === undefined) throw usageError("name the app, or pass --file");
    return [
      complete(
        { metadata: {}, spec: specFromFlags(options, await readValues(options.valuesLiteralFile)) },
        given,
        options,
      ),
    ];
  }
  if (specFlags.length > 0)
    throw usageError(`--file holds the whole spec, so it cannot go with ${specFlags.join(", ")}`);
  const drafts = (
    await readObjects(options.file, "Application", (origin) =>
      note(oneLine(`${origin} is not an Application, and is passed over.`)),
    )
  ).map(draftOf);
  if (given !== undefined && drafts.length > 1)
    throw usageError(`the file holds ${drafts.length} apps, so it cannot go with a name`);
  const definitions = drafts.map((draft) => complete(draft, given, options));
  const names = definitions.map(({ metadata }) => `${metadata.namespace}/${metadata.name}`);
  const repeated = names.find((name, index) => names.indexOf(name) < index);
  if (repeated) throw usageError(`the file holds ${repeated} twice`);
  return definitions;
}

async function readValues(file: string | undefined): Promise<Record<string, unknown> | undefined> {
  if (file === undefined) return undefined;
  const values = parseYaml(await readInput(file), file) ?? {};
  if (!isRecord(values)) throw usageError(`${file} is not a mapping of values`);
  return values;
}

/** Takes what a person writes, so that an exported app brings no status, operation or owner along. */
function draftOf({ object: written, origin }: FoundObject): Draft {
  const object = withoutNulls(written);
  const [stray] = [
    ...Object.keys(object).filter((key) => !TOP_FIELDS.includes(key)),
    ...Object.keys(object.metadata ?? {}).flatMap((key) =>
      METADATA_FIELDS.includes(key) ? [] : `metadata.${key}`,
    ),
  ];
  if (stray)
    throw usageError(`${origin}: an Application has no field "${stray}"; is it indented as it should be?`);
  const spec = { project: "default", ...(isRecord(object.spec) && object.spec) };
  const issue = applicationSpecSchema.safeParse(spec).error?.issues[0];
  if (issue) throw usageError(`${origin}: ${["spec", ...issue.path].join(".")}: ${issue.message}`);
  const { name, namespace, labels, annotations, finalizers }: ObjectMeta = isRecord(object.metadata)
    ? object.metadata
    : {};
  const texts = { name, namespace, ...labels, ...annotations };
  const [notText] =
    Object.entries(texts).find(([, value]) => value !== undefined && typeof value !== "string") ?? [];
  if (notText) throw usageError(`${origin}: in metadata, "${notText}" must be text; put it in quotes`);
  return { metadata: { name, namespace, labels, annotations, finalizers }, spec: spec as ApplicationSpec };
}

/** To Kubernetes a null is an absent field. Among Helm's values it deletes a default, and so it stays. */
function withoutNulls<Value>(value: Value): Value {
  if (Array.isArray(value)) return value.map(withoutNulls) as Value;
  if (!isRecord(value)) return value;
  const present = Object.entries(value).filter(([, field]) => field !== null);
  return Object.fromEntries(
    present.map(([key, field]) => [key, key === "valuesObject" ? field : withoutNulls(field)]),
  ) as Value;
}

function checkSpec(spec: ApplicationSpec): void {
  for (const option of spec.syncPolicy?.syncOptions ?? []) {
    const [name = "", ...value] = option.split("=");
    syncOption([name, value.join("=")]);
  }
  const remedy = "All who can read the app would see it; register it with repo add instead";
  for (const { repoURL } of sourcesOf(spec)) {
    if (URL.canParse(repoURL) ? new URL(repoURL).password : /^\w+:\/\/.*:.*@/.test(repoURL))
      throw usageError(`the repository's URL holds a password. ${remedy}`);
    if (/^https?:\/\/[^/]*@/i.test(repoURL))
      note(`Is the user name in the repository's URL a token? ${remedy}.`);
  }
}

function complete(
  { metadata, spec }: Draft,
  given: string | undefined,
  options: DefinitionOptions,
): Definition {
  checkSpec(spec);
  const home = options.appNamespace ?? metadata.namespace ?? options.namespace;
  const text = given ?? metadata.name;
  if (text === undefined) throw usageError("an app in the file has no metadata.name");
  const { namespace, name } = parseAppName(text, home);
  if (!isDnsSubdomain(name))
    throw usageError(`"${name}" cannot be an app's name: use lower-case letters, digits, - and .`);
  if (name !== (metadata.name ?? name) || namespace !== (metadata.namespace ?? namespace))
    throw usageError(
      `the file's app is ${metadata.namespace ?? namespace}/${metadata.name ?? name}, not ${namespace}/${name}`,
    );
  const merged = (own: ObjectMeta["labels"], more?: readonly [string, string][]): ObjectMeta["labels"] =>
    more ? { ...own, ...Object.fromEntries(more) } : own;
  const finalizers = options.setFinalizer
    ? [...new Set([...(metadata.finalizers ?? []), ArgoFinalizer.resources])]
    : metadata.finalizers;
  return {
    apiVersion: ARGO_API_VERSION,
    kind: "Application",
    metadata: {
      name,
      namespace,
      labels: merged(metadata.labels, options.label),
      annotations: merged(metadata.annotations, options.annotations),
      finalizers,
    },
    spec,
  };
}
