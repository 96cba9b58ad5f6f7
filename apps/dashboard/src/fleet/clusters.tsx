import { type ApiCluster, shardsOf } from "@flotilla/proto";
import type { ReactElement } from "react";
import { Badge } from "../ui/badge.tsx";
import { formatNumber } from "../ui/format.ts";
import { clusterUrl, Link, setQuery, useLocation } from "../ui/router.tsx";
import { SearchInput } from "../ui/search-input.tsx";
import { Empty } from "../ui/states.tsx";
import { type Column, Note, Table } from "../ui/table.tsx";
import { findClusters } from "./order.ts";
import { Retry } from "./unserved.tsx";

type ClustersProps = { readonly clusters: readonly ApiCluster[]; readonly canManage: boolean };

export function Clusters({ clusters, canManage }: ClustersProps): ReactElement {
  const search = useLocation().searchParams.get("search") ?? "";
  const rows = findClusters(clusters, search);
  const columns: Column<ApiCluster>[] = [
    {
      title: "Cluster",
      widthRem: 10,
      grow: 5,
      cell: ({ name, server }) => (
        <Link href={clusterUrl(server)} title={`${name} at ${server}`}>
          {name}
        </Link>
      ),
    },
    { title: "State", widthRem: 8, cell: ({ state }) => <Badge word={state} /> },
    {
      title: "Owner",
      widthRem: 10,
      grow: 4,
      cell: (cluster) => {
        const { name, state, movingTo, reason } = cluster;
        const owners = [shardsOf(cluster).join(", "), movingTo].filter(Boolean).join(" → ");
        return (
          <span title={owners}>
            {state === "quarantined" && <Retry cluster={name} allowed={canManage} />}
            {owners} <Note text={reason} />
          </span>
        );
      },
    },
    { title: "Cache", widthRem: 6, cell: ({ cache }) => <Badge word={cache} /> },
    { title: "Apps", widthRem: 4, numeric: true, cell: ({ apps }) => formatNumber(apps) },
    {
      title: "Objects",
      widthRem: 5.5,
      numeric: true,
      cell: ({ cache, objects }) => cache && formatNumber(objects),
    },
    {
      title: "Queue",
      widthRem: 4.5,
      numeric: true,
      cell: ({ cache, queueDepth }) => cache && formatNumber(queueDepth),
    },
  ];
  return (
    <section id="clusters" className="card flush">
      <header>
        <h2 className="grow">Clusters</h2>
        <SearchInput
          label="Search clusters"
          placeholder="Name, shard or state"
          value={search}
          onChange={(text) => setQuery({ search: text })}
        />
      </header>
      {rows.length > 0 && (
        <Table
          label="Cluster list"
          columns={columns}
          rows={rows}
          keyOf={({ server }) => server}
          view={search}
        />
      )}
      {rows.length === 0 && clusters.length > 0 && <Empty title="No cluster matches" />}
      {clusters.length === 0 && (
        <Empty title="No clusters yet">
          Register one with <code>flotilla cluster add CONTEXT</code>.
        </Empty>
      )}
    </section>
  );
}
