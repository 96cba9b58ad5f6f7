import type { ApiTreeNode } from "@flotilla/proto";

export type TreeRow = { readonly node: ApiTreeNode; readonly depth: number; readonly children: number };

/** Each node once, below its first owner, without what `collapsed` nodes hide. Owners in a cycle still show. */
export function treeRows(nodes: readonly ApiTreeNode[], collapsed: ReadonlySet<string>): TreeRow[] {
  const ids = new Set(nodes.map(({ id }) => id));
  const byOwner = new Map<string | undefined, ApiTreeNode[]>();
  for (const node of nodes) {
    const owner = node.parents.find((id) => ids.has(id));
    const siblings = byOwner.get(owner) ?? [];
    siblings.push(node);
    byOwner.set(owner, siblings);
  }
  const rows: TreeRow[] = [];
  const visit = (node: ApiTreeNode, depth: number, isHidden: boolean): void => {
    if (!ids.delete(node.id)) return;
    const children = byOwner.get(node.id) ?? [];
    if (!isHidden) rows.push({ node, depth, children: children.length });
    for (const child of children) visit(child, depth + 1, isHidden || collapsed.has(node.id));
  };
  for (const node of [...(byOwner.get(undefined) ?? []), ...nodes]) visit(node, 0, false);
  return rows;
}
