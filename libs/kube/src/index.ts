export type { CallOptions, CallPolicy, RawRequest, RequestReport } from "./client/call.ts";
export { KubeClient, type RawResponse } from "./client/client.ts";
export * from "./client/options.ts";
export { PAGE_FILL, PageCursor } from "./client/page-cursor.ts";
export type { ListedMeta } from "./client/protobuf.ts";
export {
  apiVersionOf,
  describeKind,
  Kinds,
  type ObjectName,
  type ResourceType,
} from "./client/resource-type.ts";
export { clusterConnection } from "./connection/cluster.ts";
export type {
  AuthConfig,
  Connection,
  ExecConfig,
  Impersonation,
  TlsConfig,
} from "./connection/connection.ts";
export { loadConnection, loadInCluster } from "./connection/in-cluster.ts";
export { kubeconfigContexts, loadKubeconfig } from "./connection/kubeconfig.ts";
export { Catalog, type GroupVersion, type ServedType } from "./discovery/catalog.ts";
export { Discovery } from "./discovery/discovery.ts";
export { isKubeError, KubeError, type KubeErrorCode, type KubeStatus, type StatusCause } from "./errors.ts";
export { ListWatch, type ListWatchSubject, type WatchRequest } from "./watch/list-watch.ts";
export { isOlderVersion, type ListCause } from "./watch/recovery.ts";
export {
  Reflector,
  type ReflectorChange,
  type ReflectorOptions,
  type ReflectorStatus,
} from "./watch/reflector.ts";
