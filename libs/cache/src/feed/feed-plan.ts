import type { Catalog, ServedType } from "@flotilla/kube";
import type { Cluster, Settings } from "@flotilla/proto";
import { isKindExcluded } from "../kind-filter.ts";

export interface Coverage {
  readonly cluster: Pick<Cluster, "server" | "namespaces" | "clusterResources">;
  readonly settings: Pick<Settings, "resourceInclusions" | "resourceExclusions">;
}

/** Loaded in this order when nobody has asked for anything yet. Owners come before what they own. */
const LIKELY_KINDS = [
  "Deployment",
  "StatefulSet",
  "DaemonSet",
  "ReplicaSet",
  "Pod",
  "Service",
  "ConfigMap",
  "Secret",
  "ServiceAccount",
  "CustomResourceDefinition",
  "Job",
];

/** Each kind that can be followed, at its preferred version, those most likely to be needed first. */
export function watchableTypes(catalog: Catalog): ServedType[] {
  const rank = ({ kind }: ServedType): number => LIKELY_KINDS.indexOf(kind) + 1 || LIKELY_KINDS.length + 1;
  return catalog
    .preferred()
    .filter(({ verbs }) => verbs.includes("list") && verbs.includes("watch"))
    .sort((one, other) => rank(one) - rank(other));
}

/** The namespaces in which a kind is cached. `undefined` stands for all of them. */
export function scopesOf(type: ServedType, { cluster, settings }: Coverage): readonly (string | undefined)[] {
  if (isKindExcluded(settings, cluster.server, type)) return [];
  if (cluster.namespaces.length === 0) return [undefined];
  if (type.namespaced) return [...new Set(cluster.namespaces)];
  return cluster.clusterResources ? [undefined] : [];
}
