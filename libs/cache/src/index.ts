export type * from "./api.ts";
export type { MemoryBudget, MemoryGauge, MemoryLevel, MemoryPressure } from "./budget/memory-budget.ts";
export { processGauge } from "./budget/memory-budget.ts";
export { Caches, type CachesContext } from "./caches.ts";
export { type CacheFlags, cacheFlags } from "./flags.ts";
export { isKindExcluded } from "./kind-filter.ts";
export { ViewedObject } from "./view/present.ts";
