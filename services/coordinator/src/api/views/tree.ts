import { fullRef, sparedResources } from "@flotilla/control";
import {
  type ApiTreeNode,
  type Application,
  type ResourceNode,
  type ResourceTree,
  resourceKey,
} from "@flotilla/proto";

/** The stored tree, joined with each managed resource's sync status. */
export function treeNodes(app: Application, { nodes = [], orphanedNodes = [] }: ResourceTree): ApiTreeNode[] {
  const statuses = new Map(app.status?.resources?.map((one) => [resourceKey(fullRef(one)), one.status]));
  const extra = app.status?.resources?.filter(({ requiresPruning }) => requiresPruning) ?? [];
  const spared = new Set(extra.length > 0 ? sparedResources(app).map(resourceKey) : []);
  const prunes = new Map(
    extra.map((one) => resourceKey(fullRef(one))).map((id) => [id, spared.has(id) ? "kept" : "due"] as const),
  );
  const all = [...nodes, ...orphanedNodes];
  // Owners are matched by UID: a reference repeats the child's namespace even for a cluster-scoped owner.
  const idsByUid = new Map(all.map((node) => [node.uid, resourceKey(fullRef(node))]));
  const ids = new Set(all.map((node) => resourceKey(fullRef(node))));

  const convert = (node: ResourceNode, orphaned?: true): ApiTreeNode => {
    const id = resourceKey(fullRef(node));
    const parents = (node.parentRefs ?? [])
      .map((parent) => (parent.uid && idsByUid.get(parent.uid)) || resourceKey(fullRef(parent)))
      .filter((parent) => ids.has(parent));
    const { uid, createdAt, health, images, info, failure } = node;
    return {
      ...fullRef(node),
      id,
      parents,
      uid,
      createdAt,
      sync: statuses.get(id),
      health,
      images: images && [...images],
      info: info && [...info],
      orphaned,
      failure,
      prune: prunes.get(id),
    };
  };
  return [...nodes.map((node) => convert(node)), ...orphanedNodes.map((node) => convert(node, true))];
}
