import type { Catalog, KubeClient, ServedType } from "@flotilla/kube";
import type { CacheState, Cluster, KubeObject, ResourceRef, Settings } from "@flotilla/proto";
import type { Body } from "@flotilla/runtime";

export interface GroupKind {
  readonly group: string;
  readonly kind: string;
}

export interface VersionedRef extends ResourceRef {
  readonly version: string;
}

/** What the cache must know about applications. All of it is synchronous, and runs on every event. */
export interface CacheRules<Details> {
  /** The app that tracks an object. Only `apiVersion`, `kind` and `metadata` are sure to be there. */
  trackedApp(object: KubeObject): string | undefined;
  /** Whether an object with owner references is its app's all the same. It is given as much as `trackedApp` is. */
  standsAlone?(object: KubeObject): boolean;
  /**
   * What a tree shows of a whole object. This is all that is kept of a descendant, so keep it
   * small. A descendant's change wakes its app only if the result differs (by deep equality).
   */
  describe(object: KubeObject): Details;
  /** Whether descendants of this kind have details at all. If not, their bodies are never fetched. */
  hasDetails(kind: GroupKind): boolean;
  /** `ignoreResourceUpdates`: a managed object's update wakes nobody if this holds and its details are equal. */
  isIgnorableUpdate(before: KubeObject, after: KubeObject): boolean;
}

/** `managed`: compare again. `descendants`: only the tree below the managed objects, or the orphans, changed. */
export type AppChange = "managed" | "descendants";

/** For the cache of one of several shards that serve a cluster together. */
export interface ClusterShare {
  /**
   * Whether a namespace is this share's own. Of the others it keeps only tracked objects and those with a
   * cluster-scoped owner, until one of its apps has an object there. The answer must never change.
   */
  keeps(namespace: string): boolean;
  /** Whether an app of another share desires or tracks an object, which is then no orphan. */
  isClaimed(ref: ResourceRef, trackedBy: string | undefined): boolean;
  /** How much of the cluster's audit budget and list permits it may use, above 0 and up to 1. */
  fraction(): number;
}

export interface ClusterCacheOptions<Details> {
  readonly share?: ClusterShare;
  /** The caller keeps its credentials current with `setConnection`, and closes it. */
  readonly client: KubeClient;
  readonly cluster: Cluster;
  readonly settings: Settings;
  readonly rules: CacheRules<Details>;
  /** Ends the cache and frees its memory. */
  readonly signal: AbortSignal;
  /**
   * A view of `app` would now differ. Only apps that have asked for a view are told. Changes are
   * coalesced: `managed` comes within the same turn of the event loop, `descendants` at most twice a second.
   */
  onAppChange(app: string, change: AppChange): void;
  /** A CRD or the set of served kinds changed, so the schemas of these API groups may have. */
  onApiChange?(groups: readonly string[]): void;
}

export interface ViewRequest {
  /** These are kept whole, and wake the app, whether or not they exist or are tracked. It replaces the last set. */
  readonly desired: readonly VersionedRef[];
  /** Other kinds in which the app may have objects: those of `status.resources`, and of its hooks. */
  readonly otherKinds?: readonly GroupKind[];
  /** Waits for the first list of every kind, as deleting an app must. */
  readonly everyKind?: boolean;
  /** The namespace to look for orphans in. */
  readonly orphansIn?: string;
  /** Leaves bodies that were dropped to save memory as they are, in place of fetching them again. */
  readonly acceptsDropped?: boolean;
}

export interface LiveObject extends VersionedRef {
  readonly uid: string;
  readonly resourceVersion: string;
  /** A relist can replace it at the same resourceVersion, so its digest is what tells a change. */
  readonly body: Body;
  /** The body's text. */
  readonly json: string;
  /** With `managedFields`, at the desired version. It is parsed on first use, and must not be changed. */
  readonly object: KubeObject;
}

export type Lookup =
  | { readonly state: "present"; readonly live: LiveObject }
  | { readonly state: "absent" }
  /** The cluster has no such kind, so no such object. */
  | { readonly state: "unserved" }
  /** By `resource.exclusions` or `resource.inclusions`: not to be applied or pruned. */
  | { readonly state: "excluded" }
  /** It may or may not exist. The view's state is then `loading` or `failed`. */
  | { readonly state: "unknown"; readonly reason: string };

export interface ParentRef extends VersionedRef {
  readonly uid: string;
}

export interface TreeNode<Details> extends VersionedRef {
  readonly uid: string;
  readonly resourceVersion: string;
  readonly createdAt: string | undefined;
  /** Owner references, and the inferred ones: of Endpoints, token Secrets and StatefulSet claims. */
  readonly parents: readonly ParentRef[];
  /** The same value for as long as the object is unchanged. Undefined for a kind without details. */
  readonly details: Details | undefined;
}

/** One app's objects at one moment. */
export interface AppView<Details> {
  /**
   * - `fresh`: the only state in which anything may be pruned or deleted.
   * - `stale`: every lookup is answered, but from data that may be old, or `extra` may be incomplete.
   * - `loading`: a needed kind's first list is still running. Report nothing.
   * - `failed`: a desired object cannot be read.
   *
   * The app is woken when this changes.
   */
  readonly state: CacheState;
  /** Why it is not fresh. */
  readonly message: string | undefined;
  /** Names kinds that the app does not need and that are failing, or that are stale and in its tree. */
  readonly warning: string | undefined;
  /** In the order of the request's `desired`. */
  readonly desired: readonly Lookup[];
  /** Objects that the app tracks and does not desire, and that have no owner or stand alone. */
  readonly extra: readonly LiveObject[];
  /** The present desired objects, the extra ones, and all their descendants, each once. */
  readonly nodes: readonly TreeNode<Details>[];
  /** False while Pods or the like are still being listed, so that `nodes` may lack some. */
  readonly isTreeComplete: boolean;
  /** Some desired objects are of a kind that is not cached, so a change to them wakes nobody. */
  readonly hasUnwatched?: boolean;
  /** Objects without owners in `orphansIn` that no known app tracks or desires. Their details are not fetched. */
  readonly orphans: readonly TreeNode<Details>[];
}

export interface KindStatus {
  /** Such as `Deployment.apps`, followed by ` in NAMESPACE` where the cluster is limited to namespaces. */
  readonly kind: string;
  readonly state: CacheState;
  readonly message?: string;
}

export interface CacheStatus {
  /**
   * `loading` until every kind's first list has ended, `failed` if nothing could be read, `stale`
   * if the cluster or a kind that an app uses is not being followed.
   */
  readonly state: CacheState;
  readonly message: string | undefined;
  /** The cluster answers, whatever the state of single kinds. */
  readonly isConnected: boolean;
  readonly objects: number;
  /** Roughly how many more objects the cluster has, which a share does not keep. */
  readonly leftOut?: number;
  readonly kinds: number;
  /** Roughly the memory of the objects' records, without their bodies. */
  readonly bytes: number;
  /** Since the cluster was last heard from. */
  readonly ageMs: number;
  /** Rises with each page that is read: the sign of life of a long list. */
  readonly pagesRead: number;
  /** Wall-clock time at which the first load, or the last invalidation, ended. */
  readonly syncedAtMs: number | undefined;
  /** Such as `v1.34.3`. */
  readonly serverVersion: string | undefined;
}

/** The live state of one cluster. An app is known by the name that `trackedApp` gives. */
export interface ClusterCache<Details> {
  /** Resolves when the state first leaves `loading`, or the cache ends. */
  readonly loaded: Promise<void>;
  /**
   * Loads what the app needs ahead of other kinds, waits up to 2 s for it, fetches missing bodies,
   * and then reads the cache in one step. With a warm cache it makes no request. A failure of the
   * cluster is in the view's state: this rejects only when `signal` aborts.
   */
  view(app: string, request: ViewRequest, signal: AbortSignal): Promise<AppView<Details>>;
  /** Starts loading these kinds, with bodies, ahead of a view. */
  prefetch(kinds: readonly GroupKind[]): void;
  /** The app was deleted or has moved to another cluster. */
  forgetApp(app: string): void;
  /**
   * Takes in the answer to a write (never a dry run's), so that no later view shows an older state.
   * `writer` is not woken for it.
   */
  observe(object: KubeObject, writer?: string): void;
  /** Takes in a delete whose outcome was `deleted` or `absent`. For `terminating`, observe the object. */
  observeDeleted(ref: ResourceRef, uid: string, writer?: string): void;
  /** The share's `isClaimed` may now answer differently for objects in this namespace. */
  claimsChanged(namespace: string): void;
  /** A hard refresh: checks the app's tree against the server and repairs it. Rejects if it cannot. */
  verify(app: string, signal: AbortSignal): Promise<void>;
  /** The served kinds and the server's version. Waits for the first discovery, and rejects while that fails. */
  apis(signal: AbortSignal): Promise<{ readonly catalog: Catalog; readonly serverVersion: string }>;
  /** The same without waiting. Undefined until the first discovery has succeeded. */
  knownApis(): { readonly catalog: Catalog; readonly serverVersion: string } | undefined;
  /** A kind at a version, asking the server again if it is unknown. Undefined means that it is not served. */
  resolve(apiVersion: string, kind: string, signal: AbortSignal): Promise<ServedType | undefined>;
  isExcluded(kind: GroupKind): boolean;
  /**
   * Applies a changed cluster Secret, settings or rules, and lists only what that changes. Give new
   * `rules` only when their answers may differ: every tree is then fetched again.
   */
  update(change: Partial<Pick<ClusterCacheOptions<Details>, "cluster" | "settings" | "rules">>): void;
  /** Cheap enough to call once a second. */
  status(): CacheStatus;
  /** The kinds that are not fresh. */
  troubledKinds(): KindStatus[];
}
