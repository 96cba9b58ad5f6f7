import { type ApiTree, type ApiTreeNode, apiAppPath, groupBy } from "@flotilla/proto";
import { aboutApp } from "../coordinator/apps.ts";
import { Coordinator } from "../coordinator/client.ts";
import { parseAppName } from "../hub/names.ts";
import { note, present } from "../output/print.ts";
import { type Column, table } from "../output/table.ts";
import { duration } from "../output/text.ts";
import type { CoordinatorOptions, OutputOptions } from "../program/options.ts";

type Row = ApiTreeNode & { readonly branch: string };

const PRUNES = { due: "to prune", kept: "kept" } as const;

const COLUMNS: readonly Column<Row>[] = [
  { header: "RESOURCE", value: (row) => `${row.branch}${row.kind}/${row.name}` },
  { header: "NAMESPACE", value: (row) => row.namespace },
  { header: "SYNC", value: (row) => (row.orphaned ? "orphaned" : row.prune ? PRUNES[row.prune] : row.sync) },
  { header: "HEALTH", value: (row) => row.health?.status },
  { header: "AGE", value: (row) => row.createdAt && duration(Date.now() - Date.parse(row.createdAt)) },
  { header: "IMAGES", value: (row) => row.images?.join(), wide: true },
  {
    header: "INFO",
    value: (row) => row.info?.map(({ name, value }) => `${name}: ${value}`).join(", "),
    wide: true,
  },
  { header: "MESSAGE", value: (row) => row.failure ?? row.health?.message, optional: true },
];

export async function tree(
  name: string,
  options: CoordinatorOptions & OutputOptions & { readonly namespace: string },
): Promise<void> {
  const coordinator = new Coordinator(options);
  const app = parseAppName(name, options.namespace);
  const { items } = await aboutApp(coordinator, app, coordinator.all<ApiTree>(apiAppPath(app, "tree")));
  if (items.length === 0) note(`${name} has no resources.`);
  await present(options.output, items, () =>
    items.length === 0 ? [] : table(COLUMNS, layOut(items), options.output === "wide"),
  );
}

/** Each node once, below its first owner. Nodes that own each other in a circle are shown too. */
export function layOut(nodes: readonly ApiTreeNode[]): Row[] {
  const children = groupBy(nodes, ({ parents }) => parents[0]);
  const rows = new Map<string, Row>();
  const visit = (node: ApiTreeNode, branch: string, indent: string): void => {
    if (rows.has(node.id)) return;
    rows.set(node.id, { ...node, branch });
    const below = (children.get(node.id) ?? []).filter(({ id }) => !rows.has(id));
    for (const child of below) {
      const last = child === below.at(-1);
      visit(child, indent + (last ? "└─" : "├─"), indent + (last ? "  " : "│ "));
    }
  };
  for (const node of [...(children.get(undefined) ?? []), ...nodes]) visit(node, "", "");
  return [...rows.values()];
}
