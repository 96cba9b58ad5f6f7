export * from "./bucket.ts";
export * from "./bus.ts";
export * from "./envelope.ts";
export * from "./procedure.ts";
export { type BusSettings, busFlags } from "./settings.ts";
