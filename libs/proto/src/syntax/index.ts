export * from "./bytes.ts";
export * from "./duration.ts";
export * from "./generate-paths.ts";
export * from "./glob.ts";
export * from "./repo-url.ts";
export * from "./selector.ts";
