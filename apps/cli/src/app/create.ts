import { isDeepStrictEqual } from "node:util";
import { ownerName } from "@flotilla/appset";
import { matchesNamespace, specProblems } from "@flotilla/engine";
import type { Hub as HubView } from "@flotilla/hub";
import { isKubeError, Kinds } from "@flotilla/kube";
import { type Application, isAutomated, shownName } from "@flotilla/proto";
import { type Hub, withHub } from "../hub/connect.ts";
import { loadHub } from "../hub/load.ts";
import { printObjects } from "../output/objects.ts";
import { note, print } from "../output/print.ts";
import { oneLine } from "../output/text.ts";
import type { CreatingOptions } from "../program/creating.ts";
import { deadline } from "../program/deadline.ts";
import type { HubOptions } from "../program/options.ts";
import { type Definition, type DefinitionOptions, readDefinitions } from "./definitions.ts";

const LOAD_TIMEOUT_MS = 60_000;
const MAX_CONFLICTS = 10;

type CreateOptions = HubOptions & CreatingOptions & DefinitionOptions & { readonly validate: boolean };
type Outcome = "created" | "updated" | "unchanged";

export async function create(
  given: string | undefined,
  options: CreateOptions,
  specFlags: readonly string[],
): Promise<void> {
  const definitions = await readDefinitions(given, options, specFlags);
  if (options.output) return printObjects(options.output, definitions);
  await withHub(options, async (hub) => {
    if (options.validate) await validate(hub, definitions);
    // A file is refused as a whole, before any of its apps is stored.
    const planned: Outcome[] = [];
    for (const definition of definitions)
      planned.push(await store(hub, definition, { ...options, dryRun: true }));
    for (const [index, definition] of definitions.entries()) {
      const name = shownName(definition.metadata, hub.namespace);
      if (options.dryRun) {
        print([`${name}: would be ${planned[index]}`]);
        continue;
      }
      const outcome = await store(hub, definition, options);
      const next = isAutomated(definition)
        ? `To follow its first sync, run: flotilla app wait ${name}`
        : `To deploy it, run: flotilla app sync ${name}`;
      print([`${name}: ${outcome}`]);
      if (outcome === "created" && definitions.length === 1) note(next);
    }
  });
}

async function validate({ kube, namespace }: Hub, definitions: readonly Definition[]): Promise<void> {
  const view = await loadHub(kube, namespace, deadline(LOAD_TIMEOUT_MS)).catch((error: unknown) => {
    if (!isKubeError(error, "Forbidden")) throw error;
    note("You may not read the hub's projects and clusters, so they were not checked.");
  });
  if (!view) return;
  for (const definition of definitions) {
    const problems = problemsOf(definition, view);
    if (problems.length > 0)
      throw new Error(
        `${shownName(definition.metadata, namespace)} could not be deployed: ${problems.join("; ")} (--no-validate creates it anyway)`,
      );
  }
}

/** What a shard would refuse the app for, as far as that is known without rendering it. */
function problemsOf(definition: Definition, hub: HubView): string[] {
  const { metadata, spec } = definition;
  if (
    metadata.namespace !== hub.namespace &&
    !matchesNamespace(hub.settings.applicationNamespaces, metadata.namespace)
  )
    return [`no shard reads apps in namespace ${metadata.namespace}, which is not in application.namespaces`];
  const project = hub.project(spec.project);
  const destination = hub.clusters.resolve(spec.destination);
  if (project.kind !== "project" || destination.kind !== "cluster")
    return [project, destination].flatMap((one) => ("message" in one ? [one.message] : []));
  const { name, namespaces } = destination.cluster;
  const target = spec.destination.namespace;
  const isOutside = target && namespaces.length > 0 && !namespaces.includes(target);
  const app = { ...definition, metadata: { ...metadata, uid: "", resourceVersion: "" } };
  return [
    ...specProblems(app, project.project, destination.cluster, hub.namespace),
    ...(isOutside ? [`cluster ${name} is registered only for the namespaces ${namespaces.join(", ")}`] : []),
  ];
}

async function store(
  hub: Hub,
  definition: Definition,
  { upsert, dryRun }: CreatingOptions,
): Promise<Outcome> {
  const write = { dryRun, fieldValidation: "Strict" } as const;
  const name = shownName(definition.metadata, hub.namespace);
  for (let conflicts = 0; ; conflicts++) {
    const stored = await hub.kube.find<Application>(Kinds.application, definition.metadata);
    if (stored?.metadata.deletionTimestamp)
      throw new Error(`${name} is being deleted; wait for that with: flotilla app wait ${name} --delete`);
    const next = stored && updated(stored, definition);
    if (stored && isDeepStrictEqual(next, stored)) return "unchanged";
    if (stored && !upsert) throw new Error(`${name} exists, and differs; to replace its spec, pass --upsert`);
    const set = stored && dryRun && ownerName(stored);
    if (set) note(oneLine(`${name} comes from ApplicationSet ${set}, which may undo this.`));
    try {
      await (next
        ? hub.kube.replace(Kinds.application, next, write)
        : hub.kube.create(Kinds.application, definition, write));
      return next ? "updated" : "created";
    } catch (error) {
      if (isKubeError(error, "BadRequest", "Invalid"))
        throw new Error(`the hub refuses ${name}: ${error.message}`);
      if (!isKubeError(error, "Conflict", "AlreadyExists") || conflicts >= MAX_CONFLICTS) throw error;
    }
  }
}

/** The spec is replaced. Labels, annotations and finalizers are added to, since others set them too. */
function updated(stored: Application, { metadata: wanted, spec }: Definition): Application {
  const { labels, annotations, finalizers = [] } = stored.metadata;
  const metadata = {
    ...stored.metadata,
    ...(wanted.labels && { labels: { ...labels, ...wanted.labels } }),
    ...(wanted.annotations && { annotations: { ...annotations, ...wanted.annotations } }),
    ...(wanted.finalizers && { finalizers: [...new Set([...finalizers, ...wanted.finalizers])] }),
  };
  return { ...stored, metadata, spec };
}
