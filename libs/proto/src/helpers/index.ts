export * from "./group-by.ts";
export * from "./some.ts";
