import type { Hub } from "@flotilla/hub";
import type { KubeClient } from "@flotilla/kube";
import type {
  AppDiagnosis,
  AppPlanReply,
  AppPlanRequest,
  CacheState,
  Cluster,
  ClusterShadow,
  ShardReport,
} from "@flotilla/proto";
import type { Bus, Job, Lane, Outcome, RedisClient, ServiceContext } from "@flotilla/runtime";
import type { LastAnswers } from "./last-answers.ts";

/**
 * The unit of ownership: a cluster, or a part of one, that this shard has been told to serve, or to get ready to serve.
 *
 * It starts read-only: the controller fills its cache and adds keys to the queue, but no job runs until
 * the shard owns the cluster. Ownership can lapse and return (while NATS is away, say) with the
 * controller and its cache kept.
 */
export interface Assignment {
  /** Names this assignment in the plan and in the queue. Key work by it, and not by `cluster.server`. */
  readonly id: string;
  /** The cluster as it was when the assignment began. Changes arrive by `AssignmentController.update`. */
  readonly cluster: Cluster;
  /** Aborts when the cluster leaves this shard for good. The controller then frees everything. */
  readonly signal: AbortSignal;
  /** This assignment's lane of the shard's queue. Keys are the controller's own: `namespace/name` of an app. */
  readonly queue: Lane;
  /**
   * Throws a FlotillaError with code `fenced` unless this shard may write for this cluster right now.
   * Call it directly before every write and every retry: to the cluster, the hub or Redis.
   */
  guard(): void;
  /** Whether `guard` would pass. For timers that write outside the queue. */
  mayWrite(): boolean;
}

export interface AssignmentStatus {
  /**
   * `loading` until the first lists have ended, well or badly; `failed` if nothing could be read.
   * A planned move hands the cluster over when its new controller reports `fresh` or `stale`.
   */
  readonly cache: CacheState;
  /** Why the cache is not fresh. */
  readonly message?: string;
  /** How long ago the cluster was last heard from. */
  readonly cacheAgeMs?: number;
  readonly apps: number;
  readonly objects: number;
  /** As in a `ClusterReport`. */
  readonly bytes?: number;
  readonly workBytes?: number;
}

/** Reconciles the Applications of one assignment. */
export interface AssignmentController {
  /** Settles when the cache leaves `loading` and the cluster's Applications are known. */
  readonly loaded: Promise<unknown>;
  /**
   * Reconciles one key. Wrap each wait on the cluster, the hub or a repo-server in `job.waitFor`:
   * a shard whose jobs hang anywhere else is taken for stuck.
   */
  run(job: Job): Promise<Outcome>;
  /** Called once a second, so it must be cheap. */
  status(): AssignmentStatus;
  /** The cluster's Secret changed (credentials, namespaces, name), with the same server. */
  update(cluster: Cluster): void;
  /** Writing has become possible: on taking the cluster over, and again after each lapse. */
  activate(): void;
  /** What holds an app up, for `flotilla why`. The place in the queue is added by the caller. */
  explain(key: string): AppDiagnosis;
  /** What a sync or the deletion of an app would do. Throws or rejects with `unavailable` or `conflict`. */
  plan(request: AppPlanRequest): Promise<AppPlanReply>;
  /** Who deploys to the cluster, and the verdicts on its apps. With `key`, only that app's, and its diffs. */
  shadow(key?: string): ClusterShadow;
}

/** Must return at once, and do its slow work in the background under `assignment.signal`. */
export type StartController = (assignment: Assignment) => AssignmentController;

/** What the controllers are built on. Here `signal` aborts only once the shard has let go of its clusters. */
export type ShardContext = ServiceContext & {
  readonly shardId: string;
  readonly bus: Bus;
  readonly redis: RedisClient;
  /** Not loaded yet. It is by the time the first controller starts. */
  readonly hub: Hub;
  readonly lists: LastAnswers;
  /** Patches of Applications on the hub. */
  readonly saves: LastAnswers;
  /** A client for a cluster. It carries this shard's User-Agent, and reports to `lists`. */
  newClient(connection: KubeClient["connection"]): KubeClient;
};

/** What the rest of the shard supplies to the ownership code. */
export type Controllers = {
  readonly startController: StartController;
  /** How long ago the watch of Applications last heard from the hub. */
  appWatchAgeMs(): number;
  /** Called for each heartbeat. */
  memory(): Pick<ShardReport, "memoryBytes" | "memoryBudgetBytes" | "roomBytes" | "full">;
};
