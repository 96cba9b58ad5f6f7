import { type FlagValues, flag } from "@flotilla/runtime";

export const cacheFlags = {
  listSemaphore: flag.integer("How many list pages the shard reads at once, over all its clusters.", 16, {
    min: 1,
    otherEnv: ["ARGOCD_CLUSTER_CACHE_LIST_SEMAPHORE"],
  }),
  listPageSize: flag.integer("The most objects in one list page.", 500, {
    min: 1,
    otherEnv: ["ARGOCD_CLUSTER_CACHE_LIST_PAGE_SIZE"],
  }),
  listPageBytes: flag.bytes(
    "The largest list page that is read. A larger one is asked for again in parts.",
    "8Mi",
  ),
  listPageTimeoutMs: flag.duration("How long one list page may take, and so hold a permit.", "30s", {
    min: 100,
  }),
  watchTimeoutMs: flag.optional(
    flag.duration(
      "How long a watch of a kind that apps use may last. Other kinds get five times this. By default 60s, and 45m while the audit finds nothing.",
      "60s",
      { min: 1000 },
    ),
  ),
  auditIntervalMs: flag.optional(
    flag.duration(
      "How often app trees are checked against each cluster. All other objects are checked at 15 times this. By default 50s, and the others hourly while the audit finds nothing.",
      "50s",
      { min: 100 },
    ),
  ),
  auditBudget: flag.integer(
    "The most requests a minute that the audit sends to one cluster. 0 turns it off.",
    120,
  ),
  memoryBudget: flag.optional(
    flag.bytes(
      "The memory that the shard stays within. By default its cgroup's limit, or else the machine's.",
      "0",
    ),
  ),
};

export type CacheFlags = FlagValues<typeof cacheFlags>;
