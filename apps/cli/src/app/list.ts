import { placeIn, type Surroundings, summarize } from "@flotilla/control";
import { type ClusterSet, normalizeServer } from "@flotilla/hub";
import {
  API_ROOT,
  type ApiAppSummary,
  type ApiFleet,
  type Application,
  normalizeRepoUrl,
  shortRevision,
  shownName,
  sourcesOf,
} from "@flotilla/proto";
import { describeError } from "@flotilla/runtime";
import { Coordinator } from "../coordinator/client.ts";
import { withHub } from "../hub/connect.ts";
import { listApps, type Selection } from "../hub/select.ts";
import { readSurroundings } from "../hub/surroundings.ts";
import { note, present } from "../output/print.ts";
import { didYouMean } from "../output/suggest.ts";
import { type Column, table } from "../output/table.ts";
import { ago, oneLine } from "../output/text.ts";
import { deadline } from "../program/deadline.ts";
import type { CoordinatorOptions, HubOptions, OutputOptions } from "../program/options.ts";

const FLEET_TIMEOUT_MS = 3_000;

interface ListOptions extends HubOptions, CoordinatorOptions, OutputOptions, Selection {
  readonly cluster?: string;
  readonly repo?: string;
  readonly health?: readonly string[];
  readonly sync?: readonly string[];
  readonly attention?: boolean;
}

export type Row = ApiAppSummary & { readonly app: Application };
type Registered = { readonly name: string; readonly server: string };

export async function list(options: ListOptions): Promise<void> {
  const { output, namespace, allNamespaces } = options;
  const [{ apps, around }, fleet] = await Promise.all([
    withHub(options, async (hub) => {
      const apps = await listApps(hub, options);
      return { apps, around: await readSurroundings(hub, apps) };
    }),
    readFleet(options),
  ]);
  const isOnCluster = clusterFilter(options.cluster, registered(around.clusters, fleet));
  const surroundings = (app: Application): Surroundings => {
    const { name, server = "" } = app.spec.destination;
    return { ...around.of(app), place: fleet && placeIn(fleet, name || normalizeServer(server), app) };
  };
  const rows = apps
    .filter(isOnCluster)
    .map((app): Row => {
      const name = shownName(app.metadata, allNamespaces ? "" : namespace);
      return { ...summarize(app, undefined, surroundings(app)), name, app };
    })
    .filter((row) => matches(row, options));
  const listed = rows.map(({ app }) => app);
  await present(output, listed, () => {
    if (output === "name") return rows.map(({ name }) => name);
    if (rows.length > 0) return appTable(rows, output === "wide");
    const where = allNamespaces ? "" : ` in namespace "${namespace}"`;
    const isSelected = apps.length > 0 || options.selector !== undefined || options.project !== undefined;
    note(isSelected ? `No application${where} matches.` : `No applications found${where}.`);
    return [];
  });
}

/** Only a coordinator knows of a cluster that has no shard. The list is of use without that. */
async function readFleet(options: CoordinatorOptions): Promise<ApiFleet | undefined> {
  if (!options.server) return undefined;
  return new Coordinator(options)
    .get<ApiFleet>(`${API_ROOT}/fleet`, deadline(FLEET_TIMEOUT_MS))
    .catch((error: unknown) => {
      note(oneLine(`The state of the shards is not shown: ${describeError(error)}`));
      return undefined;
    });
}

function registered(clusters: ClusterSet | undefined, fleet: ApiFleet | undefined): Registered[] | undefined {
  return clusters ? [...clusters.clusters.values()] : fleet?.clusters;
}

/** An app gives either its cluster's name or its URL, and so does the flag. */
function clusterFilter(
  wanted: string | undefined,
  known: Registered[] | undefined,
): (app: Application) => boolean {
  if (wanted === undefined) return () => true;
  if (!known)
    note("The clusters cannot be read, so only apps that spell their destination this way are listed.");
  const meant = (known ?? []).filter(
    ({ name, server }) => name === wanted || server === normalizeServer(wanted),
  );
  if (known && meant.length === 0) {
    const names = known.map(({ name }) => name);
    note(oneLine(`Cluster "${wanted}" is not registered${didYouMean(wanted, names)}`));
  }
  const names = [wanted, ...meant.map(({ name }) => name)];
  const servers = [normalizeServer(wanted), ...meant.map(({ server }) => server)];
  return ({ spec: { destination } }) =>
    destination.name
      ? names.includes(destination.name)
      : servers.includes(normalizeServer(destination.server ?? ""));
}

function matches(row: Row, { repo, health, sync, attention }: ListOptions): boolean {
  const isFrom = (url: string): boolean =>
    sourcesOf(row.app.spec).some(({ repoURL }) => normalizeRepoUrl(repoURL) === normalizeRepoUrl(url));
  return (
    (repo === undefined || isFrom(repo)) &&
    (health?.includes(row.health) ?? true) &&
    (sync?.includes(row.sync) ?? true) &&
    (!attention || row.attention !== undefined)
  );
}

function attention({ app, attention = [], operation, paused, needsApproval }: Row): string {
  const isUnderWay = operation === "Pending" || operation === "Running" || operation === "Terminating";
  return [
    paused && "paused",
    app.metadata.deletionTimestamp && "deleting",
    isUnderWay && `sync ${operation.toLowerCase()}`,
    needsApproval && "needs approval",
    ...attention.filter((reason) => !reason.endsWith("-held")).map((reason) => reason.replace("-", " ")),
  ]
    .filter(Boolean)
    .join(", ");
}

function why({ blocker, paused }: Row): string {
  return [...new Set([blocker?.message, paused])].filter(Boolean).join("; ");
}

export function appTable(rows: readonly Row[], wide = false): string[] {
  return table(COLUMNS, rows, wide);
}

const COLUMNS: readonly Column<Row>[] = [
  { header: "NAME", value: (row) => row.name },
  { header: "SYNC", value: (row) => row.sync },
  { header: "HEALTH", value: (row) => row.health },
  { header: "REVISION", value: (row) => row.revision && shortRevision(row.revision) },
  { header: "POLICY", value: (row) => (row.automated ? "auto" : "manual") },
  { header: "CLUSTER", value: (row) => row.cluster },
  { header: "NAMESPACE", value: (row) => row.destinationNamespace },
  { header: "SET", value: (row) => row.set, optional: true },
  { header: "PROJECT", value: (row) => row.project, wide: true },
  { header: "REPO", value: ({ app }) => sourcesOf(app.spec)[0]?.repoURL, wide: true },
  {
    header: "PATH",
    value: ({ app }) => sourcesOf(app.spec).map((one) => one.path ?? one.chart)[0],
    wide: true,
  },
  { header: "TARGET", value: ({ app }) => sourcesOf(app.spec)[0]?.targetRevision || "HEAD", wide: true },
  { header: "COMPARED", value: ({ app }) => ago(app.status?.reconciledAt), wide: true },
  { header: "ATTENTION", value: attention, optional: true },
  { header: "WHY", value: why, optional: true },
];
