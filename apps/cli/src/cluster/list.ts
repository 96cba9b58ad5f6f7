import type { ClusterSet } from "@flotilla/hub";
import {
  API_ROOT,
  type ApiCluster,
  type ApiPage,
  type Cluster,
  matchesSelector,
  parseLabelSelector,
} from "@flotilla/proto";
import { Coordinator } from "../coordinator/client.ts";
import { CLUSTER_COLUMNS } from "../fleet/cluster-columns.ts";
import { withHub } from "../hub/connect.ts";
import { isData, note, present } from "../output/print.ts";
import { type Column, table } from "../output/table.ts";
import { oneLine } from "../output/text.ts";
import type { CoordinatorOptions, Format, HubOptions, OutputOptions } from "../program/options.ts";
import { describeLabels, type Registration, readClusters, registrationOf } from "./registered.ts";

const REGISTRATION_COLUMNS: readonly Column<Registration>[] = [
  { header: "CLUSTER", value: (cluster) => cluster.name },
  { header: "SERVER", value: (cluster) => cluster.server },
  { header: "NAMESPACES", value: (cluster) => cluster.namespaces.join() || "all" },
  { header: "PROJECT", value: (cluster) => cluster.project, optional: true },
  { header: "LABELS", value: ({ labels }) => describeLabels(labels), optional: true },
];

interface ListOptions extends HubOptions, CoordinatorOptions, OutputOptions {
  readonly selector?: string;
}

export async function list(options: ListOptions): Promise<void> {
  const selector = parseLabelSelector(options.selector ?? "");
  const select = ({ clusters }: ClusterSet): Cluster[] =>
    [...clusters.values()].filter(({ labels }) => matchesSelector(selector, labels));
  if (options.server) {
    const { items } = await new Coordinator(options).all<ApiPage<ApiCluster>>(`${API_ROOT}/clusters`);
    if (options.selector === undefined) return show(options.output, CLUSTER_COLUMNS, items);
    // Labels are on the hub alone.
    const servers = new Set(select(await withHub(options, readClusters)).map(({ server }) => server));
    return show(
      options.output,
      CLUSTER_COLUMNS,
      items.filter(({ server }) => servers.has(server)),
    );
  }
  const registered = await withHub(options, readClusters);
  const registrations = select(registered)
    .map(registrationOf)
    .sort((a, b) => (a.name < b.name ? -1 : 1));
  await show(options.output, REGISTRATION_COLUMNS, registrations);
  for (const { message } of [...registered.problems, ...registered.duplicates]) note(oneLine(message));
}

async function show<Row extends { name: string }>(
  format: Format | undefined,
  columns: readonly Column<Row>[],
  rows: readonly Row[],
): Promise<void> {
  if (rows.length === 0 && !isData(format)) return note("No clusters found.");
  return present(format, rows, () =>
    format === "name" ? rows.map(({ name }) => oneLine(name)) : table(columns, rows, format === "wide"),
  );
}
