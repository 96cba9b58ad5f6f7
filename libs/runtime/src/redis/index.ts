export * from "./client.ts";
export { type RedisSettings, redisFlags } from "./settings.ts";
