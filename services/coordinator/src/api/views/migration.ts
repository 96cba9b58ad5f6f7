import { heldDeletion } from "@flotilla/control";
import { selfHealDelayMs } from "@flotilla/engine";
import {
  type ApiMigration,
  type ApiMigrationApp,
  type ApiMigrationCluster,
  type Application,
  type Cluster,
  type ClusterShadow,
  type Controller,
  groupBy,
  heldRenderOf,
  isUnfinished,
  qualifiedName,
  type ShadowVerdict,
} from "@flotilla/proto";
import { describeError } from "@flotilla/runtime";
import type { ApiSources } from "../sources.ts";

/** Every cluster, or those named `only`, with the verdicts on their apps. */
export async function surveyClusters(
  sources: ApiSources,
  only: string | undefined,
  signal: AbortSignal,
): Promise<Pick<ApiMigration, "clusters" | "apps">> {
  const { hub, fleet } = sources;
  const clusters = [...hub.clusters.clusters.values()].filter(
    ({ name }) => only === undefined || name === only,
  );
  const shadows = await fleet.shadow({ servers: clusters.map(({ server }) => server) }, signal);
  const byServer = groupBy(sources.applications(), (app) => sources.clusterOf(app)?.server);
  const surveys = clusters.map((cluster) =>
    survey(sources, cluster, byServer.get(cluster.server) ?? [], shadows[cluster.server]),
  );
  const homeless =
    only === undefined ? (byServer.get(undefined) ?? []).map((app) => withoutCluster(sources, app)) : [];
  return {
    clusters: surveys.map(({ cluster }) => cluster).sort((a, b) => (a.name < b.name ? -1 : 1)),
    apps: [...surveys.flatMap(({ apps }) => apps), ...homeless].sort((a, b) =>
      `${a.namespace}/${a.name}` < `${b.namespace}/${b.name}` ? -1 : 1,
    ),
  };
}

function survey(
  sources: ApiSources,
  cluster: Cluster,
  all: readonly Application[],
  shadow: ClusterShadow | undefined,
): { readonly cluster: ApiMigrationCluster; readonly apps: ApiMigrationApp[] } {
  const { hub, clock } = sources;
  const controller = hub.controllerOf(cluster);
  const reported = new Map(shadow?.apps.map((one) => [`${one.namespace}/${one.name}`, one]));
  const apps = all.map((app) =>
    row(app, cluster.name, controller, verdictOn(sources, app, reported.get(qualifiedName(app)))),
  );
  const count = (verdict: string): number => apps.filter((app) => app.verdict === verdict).length;
  const selfHealMs = all.reduce((most, app) => Math.max(most, nextSelfHealMs(app) - clock.wallMs()), 0);
  return {
    apps,
    cluster: {
      name: cluster.name,
      server: cluster.server,
      controller,
      isConfirmed: shadow?.controller === controller && (controller === "flotilla" || !shadow.isWriting),
      same: count("same"),
      differs: count("differs"),
      pending: count("pending"),
      operations: all.filter(({ status }) => isUnfinished(status?.operationState)).length,
      heldDeletions: all.filter(heldDeletion).length,
      lateWritesMs: Math.ceil(Math.max(hub.settings.reconciliationJitterMs, selfHealMs)),
    },
  };
}

/** `reported` is what the app's shard said, if it did. */
export function verdictOn(
  sources: ApiSources,
  app: Application,
  reported: ShadowVerdict | undefined,
): ShadowVerdict {
  if (sources.writeBlock(app))
    return reported ?? { verdict: "pending", reason: "no shard has reported on it" };
  const held = heldRenderOf(app);
  return held
    ? { verdict: "differs", reason: `held: ${held.message}`, cause: held.cause }
    : { verdict: "same" };
}

function withoutCluster({ hub }: ApiSources, app: Application): ApiMigrationApp {
  const { name, server } = app.spec.destination;
  const isRefused = app.status?.conditions?.some(({ type }) => type === "InvalidSpecError");
  const reason = "its destination is no cluster that Flotilla can read";
  return row(app, name || server || "", hub.controllerOf({ annotations: {} }), {
    verdict: isRefused ? "same" : "pending",
    reason,
  });
}

function row(
  { metadata }: Application,
  cluster: string,
  controller: Controller,
  { verdict, reason, cause }: ShadowVerdict,
): ApiMigrationApp {
  return { namespace: metadata.namespace, name: metadata.name, cluster, controller, verdict, reason, cause };
}

/** When Argo CD's timer for the app's next self-heal would fire, had it set one. */
function nextSelfHealMs({ status }: Application): number {
  const { finishedAt = "", operation } = status?.operationState ?? {};
  return (Date.parse(finishedAt) || 0) + selfHealDelayMs(operation?.sync?.autoHealAttemptsCount ?? 0);
}

/** The most common first. */
export function causesOf(apps: readonly ApiMigrationApp[]): ApiMigration["causes"] {
  const causes = new Map<string, ApiMigration["causes"][number]>();
  for (const { cause, reason = "" } of apps) {
    if (cause === undefined) continue;
    const known = causes.get(cause) ?? { cause, apps: 0, example: reason };
    causes.set(cause, { ...known, apps: known.apps + 1 });
  }
  return [...causes.values()].sort((a, b) => b.apps - a.apps);
}

export async function surveySets(
  { hub, fleet }: ApiSources,
  signal: AbortSignal,
): Promise<ApiMigration["applicationSets"]> {
  const controller = hub.setsController();
  try {
    const { sets, isWriting, controller: seen } = await fleet.setsShadow(signal);
    return {
      controller,
      isConfirmed: seen === controller && (controller === "flotilla" || !isWriting),
      items: sets,
    };
  } catch (error) {
    const problem = `no coordinator reports on ApplicationSets, as under --appsets=false: ${describeError(error)}`;
    return { controller, isConfirmed: false, problem, items: [] };
  }
}
