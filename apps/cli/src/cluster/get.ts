import { summarize } from "@flotilla/control";
import {
  API_ROOT,
  type ApiAppSummary,
  type ApiCluster,
  type ApiPage,
  type Cluster,
  coversApp,
  describePause,
  IN_CLUSTER_SERVER,
  isPaused,
  shardsOf,
  shownName,
} from "@flotilla/proto";
import { Coordinator } from "../coordinator/client.ts";
import { withHub } from "../hub/connect.ts";
import { servedApps } from "../hub/served.ts";
import { readSurroundings } from "../hub/surroundings.ts";
import { note, present, sections } from "../output/print.ts";
import { type Column, fields, table } from "../output/table.ts";
import { count, duration } from "../output/text.ts";
import type { CoordinatorOptions, HubOptions, OutputOptions } from "../program/options.ts";
import { accountOf } from "./account-objects.ts";
import { deploysTo, describeLabels, findCluster, readClusters, registrationOf } from "./registered.ts";

export async function get(
  given: string,
  options: HubOptions & CoordinatorOptions & OutputOptions,
): Promise<void> {
  const [cluster, served, { pauses }] = await withHub(
    options,
    async (hub) =>
      [
        findCluster(await readClusters(hub), given),
        await servedApps(hub),
        await readSurroundings(hub, []),
      ] as const,
  );
  const covering = pauses?.filter((pause) => pause.scope !== "project" && coversApp(pause, "", cluster));
  const apps = served
    .filter((app) => deploysTo(app, cluster))
    .map((app) => summarize(app, cluster.name, { cluster, pauses }));
  const status = options.server ? await statusOf(cluster, new Coordinator(options)) : undefined;
  const { secretName, annotations, shard: preferredShard } = cluster;
  const credentials = describeCredentials(cluster);
  const data = {
    ...registrationOf(cluster),
    annotations,
    secretName,
    preferredShard,
    credentials,
    status,
    pauses: covering,
    apps,
  };
  const columns: Column<ApiAppSummary>[] = [
    { header: "APP", value: (app) => shownName(app, options.namespace) },
    { header: "SYNC", value: (app) => app.sync },
    { header: "HEALTH", value: (app) => app.health },
    { header: "NAMESPACE", value: (app) => app.destinationNamespace },
  ];
  await present(options.output, data, () =>
    sections(
      fields([
        ["Name", cluster.name],
        ["Server", cluster.server],
        ["Secret", secretName],
        ["Credentials", credentials],
        ["Namespaces", cluster.namespaces.join(", ") || "all"],
        ["Project", cluster.project],
        ["Labels", describeLabels(cluster.labels)],
        ["Prefers shard", preferredShard],
        ["Paused", isPaused(annotations) ? "by skip-reconcile on its Secret" : undefined],
        ...(covering ?? []).map((pause) => ["Paused", describePause(pause)] as const),
        ...(options.server ? describeStatus(status) : []),
        ["Apps", String(apps.length)],
      ]),
      apps.length > 0 ? table(columns, apps) : [],
    ),
  );
  if (!options.server && !options.output)
    note("Pass --server to see its shard, and whether that can reach it.");
}

async function statusOf({ server }: Cluster, coordinator: Coordinator): Promise<ApiCluster | undefined> {
  const { items } = await coordinator.all<ApiPage<ApiCluster>>(
    `${API_ROOT}/clusters?search=${encodeURIComponent(server)}`,
  );
  return items.find((one) => one.server === server);
}

function describeStatus(status: ApiCluster | undefined): [string, string | undefined][] {
  if (!status) return [["State", "the coordinator has not placed it"]];
  const { state, reason, movingTo, cache, cacheAgeMs, objects } = status;
  const shard = shardsOf(status).join(", ") || undefined;
  // A cache that failed from the start has an age, though the cluster has never answered.
  const heard =
    cacheAgeMs === undefined || cache === "failed" ? "" : `, last heard from ${duration(cacheAgeMs)} ago`;
  return [
    ["State", reason ? `${state}: ${reason}` : state],
    ["Remedy", status.remedy],
    ["Shard", movingTo ? `${shard}, moving to ${movingTo}` : shard],
    ["Cache", cache && `${cache}, ${count(objects, "object")}${heard}`],
  ];
}

/** Their kind, never their value. */
function describeCredentials({ config, server }: Cluster): string {
  const account = accountOf(config.bearerToken);
  if (account) return `a token of the service account ${account.namespace}/${account.name}`;
  if (config.bearerToken) return "a bearer token";
  if (config.execProviderConfig) return `the plugin ${config.execProviderConfig.command}`;
  if (config.awsAuthConfig) return "AWS IAM";
  if (config.username) return "a user name and password";
  if (config.tlsClientConfig?.certData) return "a client certificate";
  return server === IN_CLUSTER_SERVER ? "those of the shards themselves" : "none";
}
