export * from "./api-load.ts";
export * from "./benchmark.ts";
export { formatNumber, median, percentile } from "./figures.ts";
export * from "./parallel.ts";
export * from "./stack.ts";
export * from "./usage.ts";
