// What shards write to Redis for argocd-server and the dashboard: JSON with no envelope, in Argo CD's format.

export interface NodeRef {
  readonly group?: string;
  readonly version?: string;
  readonly kind?: string;
  readonly namespace?: string;
  readonly name?: string;
  /** Absent for an object that Git has and the cluster lacks. */
  readonly uid?: string;
}

export interface NodeInfo {
  readonly name: string;
  readonly value: string;
}

export interface NodeNetworking {
  readonly targetLabels?: Readonly<Record<string, string>>;
  readonly targetRefs?: readonly NodeRef[];
  readonly labels?: Readonly<Record<string, string>>;
  readonly ingress?: readonly { readonly ip?: string; readonly hostname?: string }[];
  readonly externalURLs?: readonly string[];
}

/** What a node shows beyond its identity and health. */
export interface NodeDetails {
  readonly images?: readonly string[];
  readonly info?: readonly NodeInfo[];
  readonly networkingInfo?: NodeNetworking;
  /** Why a Pod cannot run. Argo CD has no such field, and passes over it. */
  readonly failure?: string;
}

export interface ResourceNode extends NodeRef, NodeDetails {
  readonly kind: string;
  readonly name: string;
  readonly resourceVersion?: string;
  readonly createdAt?: string;
  readonly parentRefs?: readonly NodeRef[];
  readonly health?: { readonly status: string; readonly message?: string };
}

export interface ResourceTree {
  readonly nodes?: readonly ResourceNode[];
  readonly orphanedNodes?: readonly ResourceNode[];
  readonly hosts?: readonly TreeHost[];
}

/** A Kubernetes node that runs some of the app's pods. */
export interface TreeHost {
  readonly name: string;
}

/** Each state is JSON inside a string, `"null"` when absent. Secret values are masked. */
export interface ManagedResource {
  readonly group?: string;
  readonly kind: string;
  readonly namespace?: string;
  readonly name: string;
  readonly hook?: boolean;
  readonly modified?: boolean;
  readonly resourceVersion?: string;
  readonly targetState: string;
  readonly liveState: string;
  readonly normalizedLiveState: string;
  readonly predictedLiveState: string;
}

export interface ClusterInfo {
  readonly connectionState: {
    readonly status: "Successful" | "Failed" | "Unknown";
    readonly message: string;
    readonly attemptedAt: string;
  };
  readonly serverVersion?: string;
  readonly applicationsCount: number;
  readonly apiVersions?: readonly string[];
  readonly cacheInfo: {
    readonly resourcesCount?: number;
    readonly apisCount?: number;
    readonly lastCacheSyncTime?: string;
  };
}
