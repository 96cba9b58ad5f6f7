export * from "./keys.ts";
export * from "./prune-approval.ts";
export * from "./values.ts";
