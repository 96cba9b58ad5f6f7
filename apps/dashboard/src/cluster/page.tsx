import { type ApiClusterDetail, type ApiFleet, apiClusterPath, formatDuration } from "@flotilla/proto";
import type { ReactElement } from "react";
import type { AppMap } from "../api/app-list.ts";
import { get } from "../api/client.ts";
import { usePolled } from "../api/use-polled.ts";
import { AppTable } from "../apps/app-table.tsx";
import { Moves } from "../fleet/moves.tsx";
import { isFailing, isUnserved } from "../fleet/order.ts";
import { Failing, Unserved } from "../fleet/unserved.tsx";
import { Badge } from "../ui/badge.tsx";
import { formatBytes, formatNumber } from "../ui/format.ts";
import { clusterAppsUrl, Link, useTitle } from "../ui/router.tsx";
import { Fact, Loaded, Notice } from "../ui/states.tsx";

/** Only for its registration, and to learn that it was removed. Its state comes with the stream. */
const POLL_MS = 5_000;

type PageProps = {
  /** Its name or its server. */
  readonly name: string;
  readonly fleet: ApiFleet;
  readonly apps?: AppMap;
  readonly home: string;
  readonly canManage: boolean;
};

export function ClusterPage({ name, fleet, apps, home, canManage }: PageProps): ReactElement {
  const polled = usePolled(get<ApiClusterDetail>, apiClusterPath(name), POLL_MS);
  useTitle(polled.value?.name ?? name);
  return (
    <Loaded what="the cluster" polled={polled}>
      {(detail) => {
        const cluster = fleet.clusters.find(({ server }) => server === detail.server) ?? detail;
        const { server, state, reason, cache, cacheAgeMs, shard, lastShard, movingTo, bytes } = cluster;
        const its = [...(apps?.values() ?? [])].filter((app) => app.cluster === cluster.name);
        return (
          <>
            <div className="line">
              <h1>{cluster.name}</h1>
              <Badge word={state} />
              <span className="muted">{server}</span>
            </div>
            {isUnserved(cluster) && <Unserved clusters={[cluster]} canManage={canManage} />}
            {isFailing(cluster) && <Failing clusters={[cluster]} />}
            {reason && !isUnserved(cluster) && !isFailing(cluster) && <Notice tone="plain" title={reason} />}
            <dl className="card facts">
              <Fact title="Shard">
                {shard ?? "none"}
                {lastShard && `, last ${lastShard}`}
                {movingTo && ` → ${movingTo}`}
              </Fact>
              <Fact title="Cache">{cache ? <Badge word={cache} /> : "unknown"}</Fact>
              <Fact title="Last heard from">
                {cacheAgeMs === undefined ? "unknown" : `${formatDuration(cacheAgeMs)} ago`}
              </Fact>
              <Fact title="Applications">
                <Link href={clusterAppsUrl(cluster.name)}>{formatNumber(cluster.apps)}</Link>
              </Fact>
              {cache && <Fact title="Cached objects">{formatNumber(cluster.objects)}</Fact>}
              {cache && <Fact title="Queue depth">{formatNumber(cluster.queueDepth)}</Fact>}
              {bytes !== undefined && <Fact title="Memory">{formatBytes(bytes)}</Fact>}
            </dl>
            <Registration detail={detail} />
            <div className="split">
              {apps && (
                <AppTable
                  rows={its.sort((a, b) => (a.name < b.name ? -1 : 1))}
                  home={home}
                  summaryOf={(app) => app}
                />
              )}
              <Moves moves={fleet.moves.filter((move) => move.cluster === cluster.name)} />
            </div>
          </>
        );
      }}
    </Loaded>
  );
}

function Registration({ detail }: { readonly detail: ApiClusterDetail }): ReactElement {
  const { secret, namespaces, project, labels } = detail;
  const pairs = Object.entries(labels).map((pair) => pair.join("="));
  return (
    <dl className="card facts">
      <Fact title="Secret">{secret ?? "none: it is the hub itself"}</Fact>
      <Fact title="Namespaces">{namespaces.join(", ") || "all"}</Fact>
      <Fact title="Project">{project ?? "any"}</Fact>
      <Fact title="Labels">{pairs.join(", ") || "none"}</Fact>
    </dl>
  );
}
