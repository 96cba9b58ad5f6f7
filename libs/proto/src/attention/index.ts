export * from "./blockers.ts";
export * from "./events.ts";
export * from "./pauses.ts";
