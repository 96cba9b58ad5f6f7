import type { ApiApp, ApiTree, ApiTreeNode } from "@flotilla/proto";
import { type ReactElement, useMemo, useState } from "react";
import { Badge } from "../ui/badge.tsx";
import { ago, formatNumber } from "../ui/format.ts";
import { SearchInput } from "../ui/search-input.tsx";
import { Empty, Notice } from "../ui/states.tsx";
import { type Column, Note, Table } from "../ui/table.tsx";
import { ObjectPanel } from "./object-panel.tsx";
import { isFailing, nodeFacts, nodeReasons, PRUNE_WORDS, type TreeRow, treeRows } from "./tree-rows.ts";

type TreeProps = { readonly app: Pick<ApiApp, "namespace" | "name">; readonly tree: ApiTree };

export function Tree({ app, tree }: TreeProps): ReactElement {
  const [search, setSearch] = useState("");
  // Until somebody chooses an object or closes the panel, it shows one that fails.
  const [chosenId, choose] = useState<string>();
  const [collapsed, setCollapsed] = useState<ReadonlySet<string>>(new Set());
  const rows = useMemo(() => treeRows(tree.items, collapsed, search), [tree, collapsed, search]);
  const chosen =
    chosenId === undefined
      ? (tree.items.find(({ failure }) => failure) ?? tree.items.find(isFailing))
      : tree.items.find(({ id }) => id === chosenId);
  if (tree.items.length === 0)
    return <Empty title="No resources">This application manages nothing yet.</Empty>;
  const toggle = (id: string): void =>
    setCollapsed(
      new Set(collapsed.has(id) ? [...collapsed].filter((other) => other !== id) : [...collapsed, id]),
    );
  const resource = ({ node, depth, children }: TreeRow): ReactElement => (
    <span className="branch" style={{ paddingLeft: `${depth * 1.4}rem` }} title={node.id}>
      {children > 0 ? (
        <button
          type="button"
          className="twist"
          aria-expanded={!collapsed.has(node.id)}
          aria-label={`What ${node.kind} ${node.name} owns`}
          onClick={() => toggle(node.id)}
        />
      ) : (
        <span className="twist" />
      )}
      <span className="muted">{node.kind}</span>{" "}
      <button type="button" className="name" aria-pressed={node === chosen} onClick={() => choose(node.id)}>
        {node.name}
      </button>
    </span>
  );
  const columns: Column<TreeRow>[] = [
    { title: "Resource", widthRem: 18, grow: 1, cell: resource },
    {
      title: "Sync",
      widthRem: 8.5,
      cell: ({ node }) => <SyncBadge node={node} />,
    },
    { title: "Health", widthRem: 8, cell: ({ node }) => <Badge word={node.health?.status} /> },
    {
      title: "Details",
      widthRem: 16,
      grow: 1,
      cell: ({ node }) => <Note text={[...nodeReasons(node), ...nodeFacts(node)].join(" · ")} />,
    },
    {
      title: "Created",
      widthRem: 7.5,
      cell: ({ node }) => <Note text={node.createdAt && ago(node.createdAt)} />,
    },
  ];
  return (
    <>
      {tree.total > tree.items.length && (
        <Notice
          tone="warn"
          title={`Showing ${formatNumber(tree.items.length)} of ${formatNumber(tree.total)} resources`}
        />
      )}
      {chosen && <ObjectPanel app={app} node={chosen} onClose={() => choose("")} />}
      <search className="filters inset">
        <SearchInput
          className="grow"
          label="Filter resources"
          placeholder="Filter by kind, name, state or reason"
          value={search}
          onChange={setSearch}
        />
      </search>
      {rows.length > 0 ? (
        <Table
          label="Resource tree"
          columns={columns}
          rows={rows}
          keyOf={({ node }) => node.id}
          view={search}
        />
      ) : (
        <Empty title="No resource matches" />
      )}
    </>
  );
}

function SyncBadge({ node: { orphaned, prune, sync } }: { readonly node: ApiTreeNode }): ReactElement {
  if (prune) return <Badge word={PRUNE_WORDS[prune]} tone={prune === "due" ? "bad" : "warn"} />;
  return <Badge word={orphaned ? "Orphaned" : sync} />;
}
