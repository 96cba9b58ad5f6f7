import type { CacheRules, TreeNode } from "@flotilla/cache";
import {
  builtInHealth,
  hasBuiltInHealth,
  healthScriptFor,
  isIgnorableUpdate,
  isReportableOrphan,
  nodeDetails,
  type ResourceHealth,
  trackedInstance,
} from "@flotilla/engine";
import {
  type ApplicationStatus,
  type KubeObject,
  type NodeDetails,
  type NodeRef,
  type ResourceNode,
  type ResourceTree,
  resourceKey,
} from "@flotilla/proto";
import type { Shard } from "../apps/context.ts";
import type { Comparison } from "../reconcile/compare.ts";
import type { AdmittedPass } from "../reconcile/pass.ts";

/** What the cache keeps of each object in a tree. */
export interface TreeDetails extends NodeDetails {
  readonly health?: ResourceHealth;
  /** Kept where a script judges it, which cannot be done while an event is taken in. */
  readonly scripted?: KubeObject;
}

export function cacheRules({ hub, rules }: Shard): CacheRules<TreeDetails> {
  return {
    trackedApp: (object) => trackedInstance(object, hub.settings),
    describe: (object) => ({
      ...nodeDetails(object),
      ...(healthScriptFor(object, hub.settings) ? { scripted: object } : { health: builtInHealth(object) }),
    }),
    hasDetails: ({ group, kind }) => hasBuiltInHealth(group, kind) || rules.hasHealthScript(group, kind),
    isIgnorableUpdate: (before, after) => isIgnorableUpdate(before, after, hub.settings),
  };
}

export const MISSING: ResourceHealth = { status: "Missing" };

function toRef({
  group,
  version,
  kind,
  namespace,
  name,
  uid,
}: NodeRef & Pick<ResourceNode, "kind" | "name">): ResourceNode {
  return { group: group || undefined, version, kind, namespace: namespace || undefined, name, uid };
}

function toNode(node: TreeNode<TreeDetails>, health: ResourceHealth | undefined): ResourceNode {
  const { resourceVersion, createdAt, parents, details } = node;
  return {
    ...toRef(node),
    resourceVersion,
    createdAt,
    parentRefs: parents.length > 0 ? parents.map(toRef) : undefined,
    health,
    images: details?.images,
    info: details?.info,
    networkingInfo: details?.networkingInfo,
  };
}

export async function buildTree(pass: AdmittedPass, { live, resources }: Comparison): Promise<ResourceTree> {
  const isPermitted = permissionByKind(pass);
  const nodes: ResourceNode[] = [];
  for (const node of live.view.nodes) {
    if (!isPermitted(node)) continue;
    const top = live.present.get(resourceKey(node));
    const scripted = top ? undefined : node.details?.scripted;
    nodes.push(
      toNode(
        node,
        scripted ? await pass.shard.rules.health(scripted, pass.job.signal) : (top ?? node.details)?.health,
      ),
    );
  }
  for (const { address, present, status } of resources) {
    if (!present) nodes.push({ ...toRef(address), health: status === "OutOfSync" ? MISSING : undefined });
  }
  const orphans = live.view.orphans.filter(
    (node) => node.uid !== pass.app.metadata.uid && isReportableOrphan(pass.project, pass.site.cluster, node),
  );
  return {
    nodes,
    orphanedNodes: orphans.length > 0 ? orphans.map((node) => toNode(node, undefined)) : undefined,
  };
}

/** Matching a project's patterns once for each of five thousand pods would be most of a tree's cost. */
function permissionByKind(pass: AdmittedPass): (node: TreeNode<TreeDetails>) => boolean {
  const known = new Map<string, boolean>();
  return (node) => {
    const key = `${node.group}/${node.kind}/${node.namespace || `/${node.name}`}`;
    const permitted = known.get(key) ?? pass.resourceProblem(node) === undefined;
    known.set(key, permitted);
    return permitted;
  };
}

export function summarize({ nodes = [] }: ResourceTree): ApplicationStatus["summary"] {
  const collect = (read: (node: ResourceNode) => readonly string[] | undefined): string[] | undefined => {
    const values = new Set<string>();
    for (const node of nodes) for (const value of read(node) ?? []) values.add(value);
    return values.size > 0 ? [...values].sort() : undefined;
  };
  return {
    images: collect((node) => node.images),
    externalURLs: collect((node) => node.networkingInfo?.externalURLs),
  };
}
