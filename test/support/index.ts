export * from "@flotilla/sandbox";
export * from "./applications.ts";
export * from "./fixtures.ts";
export * from "./manifests.ts";
export * from "./processes.ts";
export * from "./shared-data.ts";
export * from "./stack.ts";
export * from "./world.ts";
