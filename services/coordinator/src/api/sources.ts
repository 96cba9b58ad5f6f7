import type { KubeClient } from "@flotilla/kube";
import type { ApiAppSummary, Application, Cluster, ViewCompression } from "@flotilla/proto";
import type { Cancel, Clock, Logger } from "@flotilla/runtime";
import type { Fleet } from "../fleet/handle.ts";

export interface AppRow {
  readonly summary: ApiAppSummary;
  readonly labels: Readonly<Record<string, string>>;
}

/** Every app of the fleet, from memory. Keys are `namespace/name`. */
export interface AppRows {
  /** Why the rows cannot be trusted to be all there are, if so. */
  problem(): string | undefined;
  keys(): Iterable<string>;
  get(key: string): AppRow | undefined;
  onChange(listener: (key: string) => void): Cancel;
}

/** All that the API reads and acts on. */
export interface ApiSources {
  readonly namespace: string;
  readonly clock: Clock;
  readonly log: Logger;
  readonly signal: AbortSignal;
  readonly kube: KubeClient;
  readonly fleet: Fleet;
  readonly apps: AppRows;
  /** Whether apps in this namespace belong to the fleet. */
  servesNamespace(namespace: string): boolean;
  /** Undefined where the destination names no registered cluster. */
  clusterOf(app: Application): Cluster | undefined;
  compression(): ViewCompression;
  readRedis(key: string, signal: AbortSignal): Promise<Buffer | undefined>;
}

/** The namespaces that hold apps, the fleet's own first. */
export function appNamespaces({ namespace, apps }: Pick<ApiSources, "namespace" | "apps">): Set<string> {
  const namespaces = new Set([namespace]);
  for (const key of apps.keys()) namespaces.add(namespaceOf(key));
  return namespaces;
}

export function namespaceOf(key: string): string {
  return key.slice(0, key.indexOf("/"));
}
