import { ARGO_API_VERSION, type KubeObject, SECRET_TYPE_LABEL } from "@flotilla/proto";
import type { ApiAccess } from "../kubernetes/access.ts";
import type { Objects } from "../kubernetes/objects.ts";
import { waitFor } from "../process/wait-for.ts";

const PART_OF_ARGO = { "app.kubernetes.io/part-of": "argocd" };

/** Installs or updates CRDs, and waits until their kinds are served. */
export async function installCrds(objects: Objects, crds: readonly KubeObject[]): Promise<void> {
  for (const crd of crds) await objects.apply(crd);
  for (const crd of crds) {
    const { group, names } = crd.spec as { group: string; names: { kind: string } };
    await waitFor(`${names.kind} to be served`, () => objects.list(`${names.kind}.${group}`, "default"));
  }
}

export function namespaceManifest(name: string): KubeObject {
  return { apiVersion: "v1", kind: "Namespace", metadata: { name } };
}

/** `argocd-cm` or `argocd-cmd-params-cm`. */
export function settingsManifest(
  namespace: string,
  name: string,
  data: Record<string, string> = {},
): KubeObject {
  return { apiVersion: "v1", kind: "ConfigMap", metadata: { name, namespace, labels: PART_OF_ARGO }, data };
}

/** A project that allows everything, unless `spec` says otherwise. */
export function projectManifest(namespace: string, name: string, spec: object = {}): KubeObject {
  return {
    apiVersion: ARGO_API_VERSION,
    kind: "AppProject",
    metadata: { name, namespace },
    spec: {
      sourceRepos: ["*"],
      destinations: [{ server: "*", namespace: "*" }],
      clusterResourceWhitelist: [{ group: "*", kind: "*" }],
      ...spec,
    },
  };
}

/** A Secret of one of Argo CD's types. */
export function secretManifest(
  type: "cluster" | "repository" | "repo-creds",
  metadata: KubeObject["metadata"],
  stringData: Record<string, string>,
): KubeObject {
  const labels = { ...metadata.labels, [SECRET_TYPE_LABEL]: type };
  return { apiVersion: "v1", kind: "Secret", metadata: { ...metadata, labels }, stringData };
}

/** The fields of a cluster Secret that say how to reach the cluster. */
export function clusterFields(
  name: string,
  { server, token, certificate }: ApiAccess,
): Record<string, string> {
  const config = { bearerToken: token, tlsClientConfig: { caData: btoa(certificate) } };
  return { name, server, config: JSON.stringify(config) };
}
