/** `redis.compression` in argocd-cmd-params-cm. It decides both a value's encoding and its key. */
export type ViewCompression = "gzip" | "none";

/** Argo CD appends its cache format version to every key. */
const FORMAT_VERSION = "1.8.3";

export const APP_VIEW_TTL_MS = 60 * 60_000;
export const CLUSTER_VIEW_TTL_MS = 10 * 60_000;

function viewKey(stem: string, compression: ViewCompression): string {
  return `${stem}|${FORMAT_VERSION}${compression === "gzip" ? ".gz" : ""}`;
}

/** Holds a `ResourceTree`. `instance` is the app's name, or `<namespace>_<name>` outside the hub namespace. */
export function resourceTreeKey(instance: string, compression: ViewCompression): string {
  return viewKey(`app|resources-tree|${instance}`, compression);
}

/** Holds a `ManagedResource[]`. */
export function managedResourcesKey(instance: string, compression: ViewCompression): string {
  return viewKey(`app|managed-resources|${instance}`, compression);
}

/** Holds a `ClusterInfo`. */
export function clusterInfoKey(server: string, compression: ViewCompression): string {
  return viewKey(`cluster|info|${server}`, compression);
}

/** Gets an empty message after each write of the tree, despite its name. */
export function resourceTreeChannel(instance: string): string {
  return `app|managed-resources|${instance}|${FORMAT_VERSION}`;
}
