import { type ApiCluster, apiClusterRetryPath } from "@flotilla/proto";
import type { ReactElement, ReactNode } from "react";
import { post } from "../api/client.ts";
import { Action } from "../ui/action.tsx";
import { count, formatNumber } from "../ui/format.ts";
import { clusterUrl, Link } from "../ui/router.tsx";
import { Notice } from "../ui/states.tsx";

const CLUSTERS_SHOWN = 3;

type RetryProps = { readonly cluster: string; readonly allowed: boolean };

export function Retry({ cluster, allowed }: RetryProps): ReactElement {
  const run = (): ReturnType<typeof post> => post(apiClusterRetryPath(cluster));
  return <Action key={cluster} label="Retry" subject={cluster} look="quiet" allowed={allowed} run={run} />;
}

type UnservedProps = { readonly clusters: readonly ApiCluster[]; readonly canManage: boolean };

/** The whole reason, for which a row of the table has no room. */
export function Unserved({ clusters, canManage }: UnservedProps): ReactElement | null {
  const remedy = clusters.find((cluster) => cluster.remedy)?.remedy;
  return (
    <ClusterNotice
      title={`No shard serves ${count(clusters.length, "cluster")}`}
      clusters={clusters}
      describe={({ name, state, reason }) => (
        <>
          is {state === "quarantined" ? state : "unserved"}
          {reason && `: ${reason}`} {state === "quarantined" && <Retry cluster={name} allowed={canManage} />}
        </>
      )}
    >
      {remedy && <p>Nothing is deployed there until you {remedy}.</p>}
    </ClusterNotice>
  );
}

export function Failing({ clusters }: Pick<UnservedProps, "clusters">): ReactElement | null {
  return (
    <ClusterNotice
      title={`${count(clusters.length, "cluster")} cannot be read`}
      clusters={clusters}
      describe={({ reachable, cache, reason }) =>
        `is ${reachable === false ? "unreachable" : cache}${reason ? `: ${reason}` : ""}`
      }
    />
  );
}

type NoticeProps = Pick<UnservedProps, "clusters"> & {
  readonly title: string;
  readonly describe: (cluster: ApiCluster) => ReactNode;
  readonly children?: ReactNode;
};

function ClusterNotice({ title, clusters, describe, children }: NoticeProps): ReactElement | null {
  if (clusters.length === 0) return null;
  return (
    <Notice tone="warn" title={title}>
      {clusters.slice(0, CLUSTERS_SHOWN).map((cluster) => (
        <p key={cluster.server}>
          <Link href={clusterUrl(cluster.server)}>
            <b>{cluster.name}</b>
          </Link>{" "}
          {describe(cluster)}
        </p>
      ))}
      {clusters.length > CLUSTERS_SHOWN && (
        <a href="#clusters">and {formatNumber(clusters.length - CLUSTERS_SHOWN)} more</a>
      )}
      {children}
    </Notice>
  );
}
