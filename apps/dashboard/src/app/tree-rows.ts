import { type ApiTreeNode, groupBy } from "@flotilla/proto";

export type TreeRow = { readonly node: ApiTreeNode; readonly depth: number; readonly children: number };

const SELF_EXPLANATORY = ["Status Reason", "Revision"];
/** These are in thousandths, for Argo CD's view of nodes. */
const REQUESTS = ["cpu", "memory"];

export function isFailing({ failure, health }: ApiTreeNode): boolean {
  return failure !== undefined || health?.status === "Degraded";
}

/** What is wrong with an object, or what it waits for. */
export function nodeReasons({ failure, health }: ApiTreeNode): string[] {
  return [failure, health?.message].filter((reason): reason is string => Boolean(reason));
}

export function nodeFacts({ info = [], images = [] }: ApiTreeNode): string[] {
  const shown = info.filter(({ name, value }) => value && !REQUESTS.includes(name));
  return [
    ...shown.map(({ name, value }) => (SELF_EXPLANATORY.includes(name) ? value : `${name} ${value}`)),
    ...images,
  ];
}

export const PRUNE_WORDS = { due: "To be pruned", kept: "Kept" } as const;

function matches(node: ApiTreeNode, words: readonly string[]): boolean {
  const { kind, name, namespace, sync, health, prune } = node;
  const states = [sync, health?.status, prune && PRUNE_WORDS[prune]];
  const text = [kind, name, namespace, ...states, ...nodeReasons(node)].join(" ").toLowerCase();
  return words.every((word) => text.includes(word));
}

/**
 * Each node once, below its first owner, without what `collapsed` nodes hide. Owners in a cycle still show.
 * What fails, or owns something that does, comes first. A search keeps the owners of what it finds.
 */
export function treeRows(
  nodes: readonly ApiTreeNode[],
  collapsed: ReadonlySet<string>,
  search = "",
): TreeRow[] {
  const byId = new Map(nodes.map((node) => [node.id, node]));
  const ownerOf = (node: ApiTreeNode): ApiTreeNode | undefined =>
    byId.get(node.parents.find((id) => byId.has(id)) ?? "");
  const withOwners = (chosen: readonly ApiTreeNode[]): Set<ApiTreeNode> => {
    const all = new Set(chosen);
    for (const node of all) all.add(ownerOf(node) ?? node);
    return all;
  };
  const words = search.toLowerCase().split(/\s+/).filter(Boolean);
  const unvisited =
    words.length > 0 ? withOwners(nodes.filter((node) => matches(node, words))) : new Set(nodes);
  const failing = withOwners(nodes.filter(isFailing));
  const shown = nodes
    .filter((node) => unvisited.has(node))
    .sort((a, b) => Number(failing.has(b)) - Number(failing.has(a)));
  const byOwner = groupBy(shown, ownerOf);
  const rows: TreeRow[] = [];
  const visit = (node: ApiTreeNode, depth: number, isHidden: boolean): void => {
    if (!unvisited.delete(node)) return;
    const children = byOwner.get(node) ?? [];
    if (!isHidden) rows.push({ node, depth, children: children.length });
    for (const child of children) visit(child, depth + 1, isHidden || collapsed.has(node.id));
  };
  for (const node of [...(byOwner.get(undefined) ?? []), ...shown]) visit(node, 0, false);
  return rows;
}
