export * from "./diff/index.ts";
export * from "./health/index.ts";
export * from "./project/index.ts";
export * from "./status/index.ts";
export * from "./sync/index.ts";
export * from "./tracking/index.ts";
