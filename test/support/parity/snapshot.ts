import {
  type KubeObject,
  LAST_APPLIED_ANNOTATION,
  type ManagedResource,
  managedResourcesKey,
  type ResourceNode,
} from "@flotilla/proto";
import type { World } from "../world.ts";

/** What users and tools can see of an app, without what differs between two runs of one product. */
export interface Snapshot {
  readonly status: unknown;
  readonly tree: unknown;
  readonly managed: unknown;
  readonly live: unknown;
}

/** Identities, times and allocations. Messages are for people, and each product has its own words. */
const INCIDENTAL =
  /^(uid|resourceVersion|revision|message|clusterIPs?|nodePort|time|createdAt|creationTimestamp|.+Time|(reconciled|started|finished|deployed|deployStarted)At)$/;

/** Go writes these two as `{}` when they are unset, or leaves them out, depending on the patch. */
function isUnsetStruct(key: string, value: unknown): boolean {
  return (key === "summary" || key === "retry") && JSON.stringify(value) === "{}";
}

function comparable(world: World, value: unknown): unknown {
  const text = JSON.stringify(value ?? null, (key, item) =>
    INCIDENTAL.test(key) || isUnsetStruct(key, item) ? undefined : item,
  )
    .replaceAll(world.repo.url, "REPOSITORY")
    .replaceAll(world.cluster.server, "SERVER")
    .replaceAll(world.namespace, "WORLD");
  return JSON.parse(text);
}

function byIdentity<Item extends { kind?: string; name?: string }>(
  items: readonly Item[] = [],
): Record<string, Item> {
  return Object.fromEntries(items.map((item) => [`${item.kind}/${item.name}`, item]));
}

/** Pods and EndpointSlices have random names, and pods run on whichever node. */
function anonymous(node: ResourceNode): ResourceNode {
  if (node.kind !== "Pod" && node.kind !== "EndpointSlice") return node;
  const info = node.info?.map((entry) => (entry.name === "Node" ? { ...entry, value: "NODE" } : entry));
  return { ...node, name: node.name.replace(/-\w+$/, ""), info };
}

/** Our own entry in `managedFields` stays: it decides what the next server-side apply removes. */
function withoutStatus(object: KubeObject | null | undefined): unknown {
  if (!object) return null;
  const { status, metadata, ...body } = object;
  const managedFields = metadata.managedFields?.filter(({ manager }) => manager === "argocd-controller");
  return { ...body, metadata: { ...metadata, managedFields }, hasStatus: status !== undefined };
}

/** The two products mask a record's values alike, but order its keys differently. */
function parseState(state: string): unknown {
  return withoutStatus(
    JSON.parse(state, (key, value) => (key === LAST_APPLIED_ANNOTATION ? JSON.parse(value) : value)),
  );
}

function managedView({
  targetState,
  liveState,
  normalizedLiveState,
  predictedLiveState,
  ...entry
}: ManagedResource) {
  // Flotilla loads no schema for an object that does not exist yet, so it shows that manifest as written.
  const predicted = liveState === "null" ? undefined : { predictedLiveState };
  const states = { targetState, liveState, normalizedLiveState, ...predicted };
  return {
    ...entry,
    ...Object.fromEntries(Object.entries(states).map(([name, state]) => [name, parseState(state)])),
  };
}

export async function snapshotOf(world: World, name: string): Promise<Snapshot> {
  const { status } = await world.apps.get(name);
  const tree = await world.tree(name);
  const managed = await world.view<ManagedResource[]>(managedResourcesKey(name, "gzip"));
  if (!status || !tree || !managed) throw new Error(`app ${name} has no status, tree or diff yet`);
  const live = await Promise.all(
    (status.resources ?? []).map(async ({ group = "", kind, namespace = "", name = "" }) =>
      withoutStatus(await world.objects.find(`${kind}.${group}`, namespace, name)),
    ),
  );
  const { operationState } = status;
  const syncResult = {
    ...operationState?.syncResult,
    resources: byIdentity(operationState?.syncResult?.resources),
  };
  return comparable(world, {
    status: { ...status, operationState: operationState && { ...operationState, syncResult } },
    tree: { nodes: byIdentity(tree.nodes?.map(anonymous)), orphanedNodes: byIdentity(tree.orphanedNodes) },
    managed: byIdentity(managed.map(managedView)),
    live,
  }) as Snapshot;
}

/** One line for each place in which two snapshots differ. */
export function differences(argo: unknown, flotilla: unknown, path = ""): string[] {
  const isTree = (value: unknown): value is Record<string, unknown> =>
    typeof value === "object" && value !== null;
  if (!isTree(argo) || !isTree(flotilla)) {
    return argo === flotilla
      ? []
      : [`${path}: Argo CD ${JSON.stringify(argo)}, Flotilla ${JSON.stringify(flotilla)}`];
  }
  const keys = new Set([...Object.keys(argo), ...Object.keys(flotilla)]);
  return [...keys].flatMap((key) => differences(argo[key], flotilla[key], `${path}.${key}`));
}
