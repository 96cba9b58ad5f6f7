import type { ClusterCache } from "@flotilla/cache";
import {
  CLUSTER_VIEW_TTL_MS,
  type Cluster,
  type ClusterInfo,
  clusterInfoKey,
  kubeTime,
} from "@flotilla/proto";
import type { Assignment, ShardContext } from "../ownership/assignment.ts";
import { apiVersionsOf } from "../sources/renderer.ts";
import { encodeView } from "./views.ts";

export const CLUSTER_INFO_INTERVAL_MS = 10_000;

/** Writes what `argocd cluster list` shows. A failure is left to the next turn. */
export async function publishClusterInfo(
  shard: Pick<ShardContext, "clock" | "hub" | "redis" | "log">,
  assignment: Pick<Assignment, "guard" | "mayWrite">,
  {
    cluster,
    cache,
    applicationsCount,
  }: {
    readonly cluster: Cluster;
    readonly cache: Pick<ClusterCache<unknown>, "status" | "knownApis">;
    readonly applicationsCount: number;
  },
): Promise<"created" | "replaced" | "skipped"> {
  if (!assignment.mayWrite()) return "skipped";
  try {
    const { state, message = "", objects, leftOut = 0, kinds, syncedAtMs, serverVersion } = cache.status();
    const apis = cache.knownApis();
    const status = state === "fresh" ? "Successful" : state === "loading" ? "Unknown" : "Failed";
    const info: ClusterInfo = {
      connectionState: { status, message, attemptedAt: kubeTime(shard.clock.wallMs()) },
      serverVersion,
      applicationsCount,
      apiVersions: apis && apiVersionsOf(apis.catalog),
      cacheInfo: {
        resourcesCount: objects + leftOut,
        apisCount: kinds,
        lastCacheSyncTime: syncedAtMs === undefined ? undefined : kubeTime(syncedAtMs),
      },
    };
    const compression = shard.hub.settings.redisCompression;
    const value = await encodeView(JSON.stringify(info), compression);
    assignment.guard();
    const key = clusterInfoKey(cluster.server, compression);
    return (await shard.redis.replace(key, value, CLUSTER_VIEW_TTL_MS)) ? "replaced" : "created";
  } catch (err) {
    shard.log.debug({ err, cluster: cluster.name }, "cannot write the cluster's info");
    return "skipped";
  }
}
