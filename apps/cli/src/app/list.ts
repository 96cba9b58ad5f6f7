import { placeIn, type Surroundings, summarize } from "@flotilla/control";
import { type ClusterSet, normalizeServer } from "@flotilla/hub";
import {
  API_ROOT,
  type ApiAppSummary,
  type ApiFleet,
  type ApiPage,
  type Application,
  type ApplicationSource,
  type Destination,
  isOperatingPhase,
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
import { isData, note, present } from "../output/print.ts";
import { didYouMean } from "../output/suggest.ts";
import { type Column, table } from "../output/table.ts";
import { ago, oneLine } from "../output/text.ts";
import { deadline } from "../program/deadline.ts";
import type { CoordinatorOptions, HubOptions, OutputOptions } from "../program/options.ts";

const FLEET_TIMEOUT_MS = 3_000;
/** The hub sends Applications whole, which takes over a second for more than this. The coordinator has their summaries. */
const LARGE_FLEET_APPS = 400;

interface ListOptions extends HubOptions, CoordinatorOptions, OutputOptions, Selection {
  readonly cluster?: string;
  readonly repo?: string;
  readonly health?: readonly string[];
  readonly sync?: readonly string[];
  readonly attention?: boolean;
}

/** A row that comes from the coordinator has no `app`. */
export type Row = ApiAppSummary & { readonly app?: Application };
type Registered = { readonly name: string; readonly server: string };
/** `found` counts the apps before the filters that only this command has. */
type Listing = { readonly rows: Row[]; readonly found: number };

export async function list(options: ListOptions): Promise<void> {
  const { output, namespace, allNamespaces } = options;
  const fleet = await readFleet(options);
  const listing = (fleet && (await askCoordinator(options, fleet))) ?? (await askHub(options, fleet));
  const rows = listing.rows.filter((row) => matches(row, options));
  const listed = rows.map(({ app }) => app);
  await present(output, listed, () => {
    if (output === "name") return rows.map(({ name }) => name);
    if (rows.length > 0) return appTable(rows, output === "wide");
    const where = allNamespaces ? "" : ` in namespace "${namespace}"`;
    const isSelected = listing.found > 0 || options.selector !== undefined || options.project !== undefined;
    note(isSelected ? `No application${where} matches.` : `No applications found${where}.`);
    return [];
  });
}

async function askHub(options: ListOptions, fleet: ApiFleet | undefined): Promise<Listing> {
  const { apps, around } = await withHub(options, async (hub) => {
    const apps = await listApps(hub, options);
    return { apps, around: await readSurroundings(hub, apps) };
  });
  const isOnCluster = clusterFilter(options.cluster, registered(around.clusters, fleet));
  const surroundings = (app: Application): Surroundings => {
    const { name, server = "" } = app.spec.destination;
    return { ...around.of(app), place: fleet && placeIn(fleet, name || normalizeServer(server), app) };
  };
  const rows = apps
    .filter(({ spec }) => isOnCluster(spec.destination))
    .map((app): Row => {
      const name = shownName(app.metadata, options.allNamespaces ? "" : options.namespace);
      return { ...summarize(app, undefined, surroundings(app)), name, app };
    });
  return { rows, found: apps.length };
}

/** Undefined where the hub is to be read instead: the fleet is small, or summaries do not hold what is asked for. */
async function askCoordinator(options: ListOptions, fleet: ApiFleet): Promise<Listing | undefined> {
  const { output, namespace, allNamespaces, repo, selector, project } = options;
  const needsHub = isData(output) || output === "wide" || allNamespaces || repo !== undefined;
  if (needsHub || fleet.clusters.reduce((sum, { apps }) => sum + apps, 0) <= LARGE_FLEET_APPS)
    return undefined;
  const query = new URLSearchParams({ namespace, ...(selector && { selector }) });
  const page = await new Coordinator(options)
    .all<ApiPage<ApiAppSummary>>(`${API_ROOT}/apps?${query}`)
    .catch((error: unknown) => {
      note(oneLine(`Reading the apps from the hub, which is slower: ${describeError(error)}`));
      return undefined;
    });
  // The coordinator does not know the apps of a namespace that the fleet does not serve.
  if (!page || page.items.length === 0) return undefined;
  const isOnCluster = clusterFilter(options.cluster, fleet.clusters);
  const rows = page.items.filter(
    (row) =>
      (project?.includes(row.project) ?? true) &&
      (isOnCluster({ name: row.cluster }) || isOnCluster({ server: row.cluster })),
  );
  return { rows, found: page.items.length };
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
): (destination: Destination) => boolean {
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
  return (destination) =>
    destination.name
      ? names.includes(destination.name)
      : servers.includes(normalizeServer(destination.server ?? ""));
}

function matches(row: Row, { repo, health, sync, attention }: ListOptions): boolean {
  const isFrom = (url: string): boolean =>
    sources(row).some(({ repoURL }) => normalizeRepoUrl(repoURL) === normalizeRepoUrl(url));
  return (
    (repo === undefined || isFrom(repo)) &&
    (health?.includes(row.health) ?? true) &&
    (sync?.includes(row.sync) ?? true) &&
    (!attention || row.attention !== undefined)
  );
}

function attention({ deleting, attention = [], operation, paused, needsApproval }: Row): string {
  const isUnderWay = operation && isOperatingPhase(operation);
  return [
    paused && "paused",
    deleting && "deleting",
    isUnderWay && `sync ${operation.toLowerCase()}`,
    needsApproval && "needs approval",
    ...attention.filter((reason) => !reason.endsWith("-held")).map((reason) => reason.replace("-", " ")),
  ]
    .filter(Boolean)
    .join(", ");
}

function why({ blocker, paused }: Row): string {
  const message = blocker?.message;
  return message && paused && message !== paused ? `${message}; ${paused}` : message || paused || "";
}

export function appTable(rows: readonly Row[], wide = false): string[] {
  return table(COLUMNS, rows, wide);
}

function sources({ app }: Row): readonly ApplicationSource[] {
  return app ? sourcesOf(app.spec) : [];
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
  { header: "REPO", value: (row) => sources(row)[0]?.repoURL, wide: true },
  {
    header: "PATH",
    value: (row) => sources(row).map((one) => one.path ?? one.chart)[0],
    wide: true,
  },
  { header: "TARGET", value: (row) => sources(row)[0]?.targetRevision || "HEAD", wide: true },
  { header: "COMPARED", value: ({ app }) => ago(app?.status?.reconciledAt), wide: true },
  { header: "ATTENTION", value: attention, optional: true },
  { header: "WHY", value: why, optional: true },
];
