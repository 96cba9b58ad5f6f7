import { createHash } from "node:crypto";
import { ClusterSet, normalizeServer, parseClusterSecret, type RawSecret } from "@flotilla/hub";
import { Kinds } from "@flotilla/kube";
import {
  type Application,
  type Cluster,
  IN_CLUSTER_NAME,
  IN_CLUSTER_SERVER,
  type KubeObject,
  type ObjectMeta,
  SECRET_TYPE_LABEL,
} from "@flotilla/proto";
import type { Hub } from "../hub/connect.ts";
import { readSettings } from "../hub/settings.ts";
import { unavailable } from "../program/errors.ts";

/** On a cluster's Secret: the kubeconfig context that it was added from. */
export const CONTEXT_ANNOTATION = "flotilla/added-from";
/** On a cluster's Secret: the id under which the token's own Secret, in the cluster, knows this registration. */
export const HOLDER_ANNOTATION = "flotilla/holder-id";

/** The hub's clusters, as the services read them. */
export async function readClusters(hub: Hub): Promise<ClusterSet> {
  const [secrets, settings] = await Promise.all([readClusterSecrets(hub), readSettings(hub)]);
  return new ClusterSet(secrets.map(parseClusterSecret), settings.inClusterEnabled);
}

export async function readClusterSecrets({ kube, namespace }: Hub): Promise<RawSecret[]> {
  const labelSelector = `${SECRET_TYPE_LABEL}=cluster`;
  return (await kube.list<RawSecret>(Kinds.secret, { namespace, labelSelector })).items;
}

/** By name or by URL. */
export function findCluster(registered: ClusterSet, given: string): Cluster {
  const isUrl = /^https?:\/\//.test(given) && registered.resolve({ name: given }).kind !== "cluster";
  const resolved = registered.resolve(isUrl ? { server: given } : { name: given });
  if (resolved.kind !== "cluster") throw unavailable(resolved.message);
  return resolved.cluster;
}

/** Whether the app's destination names the cluster in either way, even if it is otherwise invalid. */
export function deploysTo(
  { spec: { destination } }: Application,
  { name, server }: Partial<Pick<Cluster, "name" | "server">>,
): boolean {
  return (
    (Boolean(name) && destination.name === name) ||
    (Boolean(server) && normalizeServer(destination.server ?? "") === server)
  );
}

export function shortHash(text: string): string {
  return createHash("sha256").update(text).digest("hex").slice(0, 16);
}

export function secretNameFor(server: string): string {
  return `cluster-${shortHash(server)}`;
}

/** The implicit in-cluster has no Secret. This one registers it as it is, so that it can carry metadata. */
export function inClusterSecret(namespace: string, { labels, annotations }: ObjectMeta): KubeObject {
  return {
    apiVersion: "v1",
    kind: "Secret",
    metadata: {
      name: "cluster-in-cluster",
      namespace,
      labels: { ...labels, [SECRET_TYPE_LABEL]: "cluster" },
      annotations,
    },
    stringData: { name: IN_CLUSTER_NAME, server: IN_CLUSTER_SERVER, config: "{}" },
  };
}

/** `key=value,...`, without the label that every cluster's Secret has. */
export function describeLabels(labels: Readonly<Record<string, string>>): string {
  return Object.entries(labels)
    .filter(([key]) => key !== SECRET_TYPE_LABEL)
    .map((pair) => pair.join("="))
    .join();
}

/** A cluster without its credentials. */
export type Registration = Pick<Cluster, "name" | "server" | "namespaces" | "project" | "labels">;

export function registrationOf({ name, server, namespaces, project, labels }: Cluster): Registration {
  return { name, server, namespaces, project, labels };
}
