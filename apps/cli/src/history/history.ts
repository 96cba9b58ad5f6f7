import { type ClusterSet, normalizeServer } from "@flotilla/hub";
import { isKubeError } from "@flotilla/kube";
import { type Destination, shownName } from "@flotilla/proto";
import { findCluster, readClusters } from "../cluster/registered.ts";
import { type Hub, withHub } from "../hub/connect.ts";
import { listApps, type Selection } from "../hub/select.ts";
import { note, present } from "../output/print.ts";
import { type Column, table } from "../output/table.ts";
import { ago, shortRevisions } from "../output/text.ts";
import type { HubOptions, OutputOptions } from "../program/options.ts";
import { type Deployment, deploymentsOf, newestFirst } from "./deployments.ts";

interface HistoryOptions extends HubOptions, OutputOptions, Selection {
  readonly cluster?: string;
  readonly user?: string;
  /** Milliseconds since the epoch. */
  readonly since?: number;
  readonly limit: number;
}

function columns(namespace: string): Column<Deployment>[] {
  return [
    { header: "TIME", value: (row) => row.at },
    { header: "AGE", value: (row) => ago(row.at)?.replace(" ago", "") },
    { header: "APP", value: (row) => shownName({ namespace: row.namespace, name: row.app }, namespace) },
    { header: "CLUSTER", value: (row) => row.cluster },
    { header: "ID", value: (row) => row.id },
    { header: "REVISION", value: (row) => shortRevisions(row.revisions) },
    { header: "RESULT", value: (row) => row.result },
    { header: "BY", value: (row) => row.initiatedBy },
    { header: "PROJECT", value: (row) => row.project, wide: true },
    { header: "REPO", value: (row) => row.repositories.join(), wide: true },
  ];
}

export async function history(options: HistoryOptions): Promise<void> {
  const { output, user, since = 0, limit } = options;
  const [apps, clusters] = await withHub(options, (hub) =>
    Promise.all([listApps(hub, options), clustersIfAllowed(hub, options.cluster !== undefined)]),
  );
  const nameOf = (destination: Destination): string => {
    const resolved = clusters?.resolve(destination);
    if (resolved?.kind === "cluster") return resolved.cluster.name;
    return destination.name || normalizeServer(destination.server ?? "");
  };
  const wanted = wantedCluster(
    options.cluster,
    apps.map(({ spec }) => nameOf(spec.destination)),
    clusters,
  );
  const matching = apps
    .flatMap((app) => deploymentsOf(app, nameOf(app.spec.destination)))
    .filter((one) => one.cluster === (wanted ?? one.cluster) && one.initiatedBy === (user ?? one.initiatedBy))
    .filter(({ at }) => Date.parse(at) >= since)
    .sort(newestFirst);
  const shown = limit > 0 ? matching.slice(0, limit) : matching;
  await present(output, shown, () =>
    shown.length > 0
      ? table(columns(options.allNamespaces ? "" : options.namespace), shown, output === "wide")
      : [],
  );
  if (shown.length === 0) note("No deployments found.");
  if (shown.length < matching.length)
    note(`These are the newest ${limit} of ${matching.length}. --limit 0 shows all.`);
}

/** A name that neither an app nor the hub knows is a mistake, not a cluster without deployments. */
function wantedCluster(
  given: string | undefined,
  ofApps: readonly string[],
  clusters?: ClusterSet,
): string | undefined {
  if (given === undefined) return undefined;
  const text = normalizeServer(given);
  return ofApps.includes(text) || !clusters ? text : findCluster(clusters, text).name;
}

/** Whoever may only read apps still gets their history, with each cluster as its apps call it. */
async function clustersIfAllowed(hub: Hub, filtersByCluster: boolean): Promise<ClusterSet | undefined> {
  try {
    return await readClusters(hub);
  } catch (error) {
    if (!isKubeError(error, "Forbidden")) throw error;
    if (filtersByCluster)
      note("You may not read the hub's clusters, so only apps that spell this one as you did are shown.");
    return undefined;
  }
}
