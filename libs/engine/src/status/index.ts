export * from "./conditions.ts";
export * from "./images.ts";
export * from "./json-patch.ts";
export * from "./node-details.ts";
export * from "./pod-details.ts";
export * from "./pod-failure.ts";
