export * from "./names.ts";
export * from "./record.ts";
export * from "./render-failure.ts";
