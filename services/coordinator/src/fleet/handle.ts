import type {
  AppExplanation,
  AppPlanReply,
  AppPlanRequest,
  ExplainRequest,
  FleetView,
  SetsShadow,
  ShadowReply,
  ShadowRequest,
} from "@flotilla/proto";

/** The fleet as the coordinator's other features see it. All of it works on a standby too. */
export interface Fleet {
  view(): FleetView;
  /** Calls `listener` when the view may have changed: at once for a move, else about once a second. */
  subscribe(listener: () => void, signal: AbortSignal): void;
  /**
   * Calls `lead` each time this process becomes the leader, and now if it is. `term` aborts when
   * leadership ends, before another coordinator can take it.
   */
  onLeadership(lead: (term: AbortSignal) => void): void;
  /**
   * Each command resolves once the leader has stored it. It rejects with a FlotillaError whose code is
   * `not-found` (no such shard or cluster), `conflict` (it cannot be done now) or `unavailable`.
   */
  drain(shardId: string, signal: AbortSignal): Promise<void>;
  undrain(shardId: string, signal: AbortSignal): Promise<void>;
  /** Retries a quarantined cluster, given by name or server. */
  retryCluster(cluster: string, signal: AbortSignal): Promise<void>;
  /** Asks the owning shard about one app. Rejects with `unavailable` if there is none, or no answer. */
  explain(app: ExplainRequest, signal: AbortSignal): Promise<AppExplanation>;
  /** Asks the owning shard what an action on an app would do. Rejects with `conflict` if it cannot be compared. */
  planApp(request: AppPlanRequest, signal: AbortSignal): Promise<AppPlanReply>;
  /** Asks the owning shards for their verdicts. A cluster whose shard does not answer is left out. */
  shadow(request: ShadowRequest, signal: AbortSignal): Promise<ShadowReply>;
  /** Asks the leader for its verdicts on the ApplicationSets. */
  setsShadow(signal: AbortSignal): Promise<SetsShadow>;
}
