export * from "./api-load.ts";
export * from "./app-watch.ts";
export * from "./bare-sync.ts";
export * from "./benchmark.ts";
export { formatNumber, median, percentile } from "./figures.ts";
export * from "./parallel.ts";
export * from "./stack.ts";
export * from "./steps.ts";
export * from "./usage.ts";
