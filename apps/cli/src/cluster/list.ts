import { API_ROOT, type ApiCluster, type ApiPage, type Cluster } from "@flotilla/proto";
import { Coordinator } from "../coordinator/client.ts";
import { CLUSTER_COLUMNS } from "../fleet/cluster-columns.ts";
import { withHub } from "../hub/connect.ts";
import { note, present } from "../output/print.ts";
import { type Column, table } from "../output/table.ts";
import { oneLine } from "../output/text.ts";
import type { CoordinatorOptions, Format, HubOptions, OutputOptions } from "../program/options.ts";
import { readClusters } from "./registered.ts";

/** A cluster without its credentials. */
type Registration = Pick<Cluster, "name" | "server" | "namespaces" | "project" | "labels">;

const REGISTRATION_COLUMNS: readonly Column<Registration>[] = [
  { header: "CLUSTER", value: (cluster) => cluster.name },
  { header: "SERVER", value: (cluster) => cluster.server },
  { header: "NAMESPACES", value: (cluster) => cluster.namespaces.join() || "all" },
  { header: "PROJECT", value: (cluster) => cluster.project, optional: true },
  {
    header: "LABELS",
    value: ({ labels }) =>
      Object.entries(labels)
        .map((pair) => pair.join("="))
        .join(),
    wide: true,
  },
];

export async function list(options: HubOptions & CoordinatorOptions & OutputOptions): Promise<void> {
  if (options.server) {
    const { items } = await new Coordinator(options).all<ApiPage<ApiCluster>>(`${API_ROOT}/clusters`);
    return show(options.output, CLUSTER_COLUMNS, items);
  }
  const { clusters, problems, duplicates } = await withHub(options, readClusters);
  const registrations = [...clusters.values()]
    .map(({ name, server, namespaces, project, labels }) => ({ name, server, namespaces, project, labels }))
    .sort((a, b) => (a.name < b.name ? -1 : 1));
  await show(options.output, REGISTRATION_COLUMNS, registrations);
  for (const { message } of [...problems, ...duplicates]) note(oneLine(message));
}

function show<Row extends { name: string }>(
  format: Format | undefined,
  columns: readonly Column<Row>[],
  rows: readonly Row[],
): Promise<void> {
  return present(format, rows, () =>
    format === "name" ? rows.map(({ name }) => oneLine(name)) : table(columns, rows, format === "wide"),
  );
}
