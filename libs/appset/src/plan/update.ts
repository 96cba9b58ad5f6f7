import {
  changesBetween,
  DAEMON_SET_ANNOTATION,
  expressionsNeedingJq,
  type FieldPath,
  findIgnoredPaths,
  keepIgnoredFields,
  type PatchStep,
} from "@flotilla/engine";
import {
  type Application,
  type ApplicationSet,
  type ApplicationSpec,
  ARGO_API_VERSION,
  ArgoAnnotation,
  ArgoFinalizer,
  HELD_OBJECTS_ANNOTATION,
  type KubeObject,
  PRUNE_APPROVED_ANNOTATION,
  PRUNE_HELD_ANNOTATION,
  RENDER_APPROVED_ANNOTATION,
  RENDER_BASELINE_ANNOTATION,
  RENDERER_ANNOTATION,
  SPARED_ANNOTATION,
} from "@flotilla/proto";
import { invalid } from "../errors.ts";
import type { ControllerSettings } from "../settings.ts";
import type { RenderedApp } from "../template/application.ts";
import { canonicalSpec, isEmpty } from "../template/canonical.ts";
import { ownerReferenceTo } from "./managed.ts";

/** Requests and records that others put on an Application. */
const PRESERVED_ANNOTATIONS = [
  ArgoAnnotation.refresh,
  ArgoAnnotation.hydrate,
  "notified.notifications.argoproj.io",
  PRUNE_HELD_ANNOTATION,
  PRUNE_APPROVED_ANNOTATION,
  HELD_OBJECTS_ANNOTATION,
  SPARED_ANNOTATION,
  DAEMON_SET_ANNOTATION,
  RENDERER_ANNOTATION,
  RENDER_BASELINE_ANNOTATION,
  RENDER_APPROVED_ANNOTATION,
];

export type UpdateRules = {
  readonly set: ApplicationSet;
  readonly settings: ControllerSettings;
  /** The paths that jq expressions select. Called only for expressions that are more than a plain path. */
  readonly jqPaths: (
    expressions: readonly string[],
    object: KubeObject,
    signal: AbortSignal,
  ) => Promise<readonly FieldPath[]>;
  readonly signal: AbortSignal;
};

type Manifest = KubeObject & { spec: ApplicationSpec };

/** Kubernetes stores no empty list or map in metadata. */
function unlessEmpty<T>(value: T): T | undefined {
  return isEmpty(value) ? undefined : value;
}

export function newApplication(app: RenderedApp, set: ApplicationSet): Manifest {
  const metadata = {
    name: app.name,
    namespace: set.metadata.namespace,
    labels: unlessEmpty(app.labels),
    annotations: unlessEmpty(app.annotations),
    finalizers: unlessEmpty([...app.finalizers]),
    ownerReferences: [ownerReferenceTo(set)],
  };
  return { apiVersion: ARGO_API_VERSION, kind: "Application", metadata, spec: app.spec };
}

function preserving(
  desired: Readonly<Record<string, string>>,
  live: Readonly<Record<string, string>> | undefined,
  keys: readonly string[],
): Record<string, string> {
  return {
    ...desired,
    ...Object.fromEntries(Object.entries(live ?? {}).filter(([key]) => keys.includes(key))),
  };
}

function finalizersFor(app: RenderedApp, live: readonly string[] = []): string[] {
  const ofHooks = live.filter(
    (name) => name.startsWith(ArgoFinalizer.preDelete) || name.startsWith(ArgoFinalizer.postDelete),
  );
  const wanted = new Set([...app.finalizers, ...ofHooks]);
  // Entries that stay keep their order, so that order alone is never a reason to write.
  return [...new Set([...live.filter((name) => wanted.has(name)), ...wanted])];
}

function ownersFor(live: Application, set: ApplicationSet): Application["metadata"]["ownerReferences"] {
  const owners = live.metadata.ownerReferences ?? [];
  const isThisSet = ({ kind, name }: (typeof owners)[number]): boolean =>
    kind === "ApplicationSet" && name === set.metadata.name;
  const rival = owners.find((owner) => owner.controller && !isThisSet(owner));
  if (rival) throw invalid(`it already belongs to ${rival.kind} ${rival.name}`);
  if (owners.some(({ controller, uid }) => controller && uid === set.metadata.uid)) return owners;
  return [...owners.filter((owner) => !isThisSet(owner)), ownerReferenceTo(set)];
}

async function withIgnoredFields(
  desired: Manifest,
  live: Manifest,
  { set, jqPaths, signal }: UpdateRules,
): Promise<Manifest> {
  const rules = (set.spec.ignoreApplicationDifferences ?? []).filter(
    ({ name }) => !name || name === live.metadata.name,
  );
  if (rules.length === 0) return desired;
  const plain = findIgnoredPaths(rules, desired, live);
  const expressions = expressionsNeedingJq(rules);
  const byJq = async (object: Manifest): Promise<readonly FieldPath[]> =>
    expressions.length > 0 ? jqPaths(expressions, object, signal) : [];
  const ignored = {
    desired: [...plain.desired, ...(await byJq(desired))],
    live: [...plain.live, ...(await byJq(live))],
  };
  return keepIgnoredFields(desired, live, ignored, undefined) as Manifest;
}

/** The JSON patch that brings `live` to `app` and under the set's control; empty where it is there already. */
export async function updateSteps(
  app: RenderedApp,
  live: Application,
  rules: UpdateRules,
): Promise<PatchStep[]> {
  const { set, settings } = rules;
  const { labels = [], annotations = [] } = set.spec.preservedFields ?? {};
  const current = {
    apiVersion: live.apiVersion,
    kind: live.kind,
    metadata: live.metadata,
    spec: canonicalSpec(live.spec),
  };
  const metadata = {
    ...live.metadata,
    labels: preserving(app.labels, live.metadata.labels, [...labels, ...settings.preservedLabels]),
    annotations: preserving(app.annotations, live.metadata.annotations, [
      ...annotations,
      ...settings.preservedAnnotations,
      ...PRESERVED_ANNOTATIONS,
    ]),
    finalizers: finalizersFor(app, live.metadata.finalizers),
    ownerReferences: ownersFor(live, set),
  };
  const target = await withIgnoredFields({ ...current, metadata, spec: app.spec }, current, rules);
  return changesBetween(current, {
    ...current,
    metadata: {
      ...metadata,
      labels: unlessEmpty(target.metadata.labels),
      annotations: unlessEmpty(target.metadata.annotations),
      finalizers: unlessEmpty(target.metadata.finalizers),
    },
    spec: canonicalSpec(target.spec),
  });
}
