// `@flotilla/runtime/pure`: the part of this package that pure code may import.
export * from "./errors.ts";
export * from "./flags/suggest.ts";
export * from "./memory/body.ts";
export * from "./time/doubling.ts";
