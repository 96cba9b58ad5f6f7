import type { ClusterIdentity } from "@flotilla/engine";
import type { Destination } from "@flotilla/proto";

/** One source of an app, and how far the app has got with it. */
export interface FollowedRef {
  /** From `refKey`. */
  readonly ref: string;
  /** The revision that the app was last compared with. It is absent where that failed. */
  readonly revision: string | undefined;
  /** The app's last full sync was of that very revision. */
  readonly isDeployed: boolean;
}

/** What a shard knows of an app that one of its own depends on, or must outlive. Any shard may serve that app. */
export interface Peer {
  /** `namespace/name`, as are the entries of `dependsOn`. */
  readonly key: string;
  readonly project: string;
  readonly destination: Destination;
  readonly dependsOn: readonly string[];
  /** The Applications and ApplicationSets among its objects, as `Kind/namespace/name`. */
  readonly children: readonly string[];
  readonly isDeleting: boolean;
  /** The Namespaces that its cascade has yet to delete, once they are all that is left. */
  readonly namespacesLeft: readonly string[];
  /** Its status describes its current spec. */
  readonly isCompared: boolean;
  readonly isRefreshing: boolean;
  /** Why it does not count as deployed, such as `is Degraded`. */
  readonly unready: string | undefined;
  readonly follows: readonly FollowedRef[];
}

export interface KnownPeer {
  /** Undefined where the fleet has no such app. */
  readonly peer: Peer | undefined;
  /** When the shard first saw it at its present revisions, on the monotonic clock. */
  readonly revisionsSeenMs: number;
  /** The commits that this shard has refreshed it for, and that it has yet to reach. */
  readonly refreshedFor: readonly string[];
}

/** The other apps, as one app's reconcile sees them. */
export interface PeerView {
  /** Undefined until the app has asked for the key with `followPeers`. */
  get(key: string): KnownPeer | undefined;
  /** The keys of the apps whose annotation names this one. */
  dependents(): readonly string[];
  /** When the shard last saw any app's deletion begin, on the monotonic clock. */
  lastDeletionMs(): number;
  clusterOf(destination: Destination): ClusterIdentity | undefined;
}
