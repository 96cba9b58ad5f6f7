export * from "./depth.ts";
export * from "./frames.ts";
export * from "./merge-revision.ts";
export type * from "./messages.ts";
export * from "./schemas.ts";
