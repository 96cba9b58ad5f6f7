export * from "./actions.ts";
export * from "./apps.ts";
export * from "./common.ts";
export * from "./explain.ts";
export * from "./fleet.ts";
export * from "./paths.ts";
export * from "./resources.ts";
export * from "./stream.ts";
