import { type ChainableCommander, Redis } from "ioredis";
import { Listeners } from "../async/listeners.ts";
import { endOfTurn } from "../async/signals.ts";
import { describeError, FlotillaError } from "../errors.ts";
import type { Logger } from "../service/logger.ts";
import { clientOptions, type RedisSettings } from "./settings.ts";

export type RedisWrite =
  | { readonly kind: "set"; readonly key: string; readonly value: Buffer | string; readonly ttlMs: number }
  | { readonly kind: "append"; readonly key: string; readonly value: Buffer | string }
  | { readonly kind: "rename"; readonly key: string; readonly to: string }
  | { readonly kind: "expire"; readonly key: string; readonly ttlMs: number }
  | { readonly kind: "delete"; readonly key: string }
  | { readonly kind: "publish"; readonly channel: string; readonly message: string };

/**
 * Redis, connected in the background. While it is away every call rejects at once, with code
 * `unavailable`. No command is queued for later or sent twice, and each has a deadline.
 */
export class RedisClient {
  /** Fires on every connect and reconnect. Redis may have lost its data before it. */
  readonly connects = new Listeners();
  /** Fires after each call, with whether it failed. */
  readonly calls = new Listeners<{ readonly failed: boolean }>();
  readonly #redis: Redis;
  #lastError = "not connected yet";

  /** Throws only for a setting that can never work, such as a missing file. */
  constructor(settings: RedisSettings, { log }: { log: Logger }) {
    this.#redis = new Redis(clientOptions(settings));
    this.#redis.on("ready", () => {
      this.#lastError = "the connection was lost";
      log.info("connected to Redis");
      this.connects.emit();
    });
    this.#redis.on("error", (error) => {
      const reason = describeError(error);
      if (reason !== this.#lastError) log.warn({ reason }, "waiting for Redis");
      this.#lastError = reason;
    });
  }

  /** What is wrong, or nothing while connected. */
  problem(): string | undefined {
    return this.#redis.status === "ready" ? undefined : `Redis is unavailable: ${this.#lastError}`;
  }

  /** Undefined means that Redis answered and has no such key. */
  async get(key: string): Promise<Buffer | undefined> {
    return (await this.#call(() => this.#redis.getBuffer(key))) ?? undefined;
  }

  /** Shorter than `bytes` where the value is, and empty where the key is absent. */
  getRange(key: string, start: number, bytes: number): Promise<Buffer> {
    return this.#call(() => this.#redis.getrangeBuffer(key, start, start + bytes - 1));
  }

  async set(key: string, value: Buffer | string, ttlMs: number): Promise<void> {
    await this.#call(() => this.#redis.set(key, value, "PX", Math.ceil(ttlMs)));
  }

  /** As `set`, and returns whether the key had a value. */
  async replace(key: string, value: Buffer | string, ttlMs: number): Promise<boolean> {
    return this.#call(async () => {
      const [length] = await resultsOf(
        this.#redis.pipeline().strlen(key).set(key, value, "PX", Math.ceil(ttlMs)),
      );
      return length !== 0;
    });
  }

  /** Reads the keys and extends their lives, in one round trip. Undefined stands for a key that is absent. */
  async renew(keys: readonly string[], ttlMs: number): Promise<(Buffer | undefined)[]> {
    return this.#call(async () => {
      const pipeline = this.#redis.pipeline().mgetBuffer(...keys);
      for (const key of keys) pipeline.pexpire(key, Math.ceil(ttlMs));
      const [values] = await resultsOf(pipeline);
      return (values as (Buffer | null)[]).map((value) => value ?? undefined);
    });
  }

  /** Extends a key's life without reading it. Returns its length in bytes, which is 0 where it is absent. */
  async renewUnread(key: string, ttlMs: number): Promise<number> {
    return this.#call(async () => {
      const [length] = await resultsOf(this.#redis.pipeline().strlen(key).pexpire(key, Math.ceil(ttlMs)));
      return length as number;
    });
  }

  /** Sends the writes in order, in one round trip. Rejects if any fails. */
  async write(writes: readonly RedisWrite[]): Promise<void> {
    await this.#call(async () => {
      const pipeline = this.#redis.pipeline();
      for (const write of writes) {
        if (write.kind === "set") pipeline.set(write.key, write.value, "PX", Math.ceil(write.ttlMs));
        else if (write.kind === "append") pipeline.append(write.key, write.value);
        else if (write.kind === "rename") pipeline.rename(write.key, write.to);
        else if (write.kind === "expire") pipeline.pexpire(write.key, Math.ceil(write.ttlMs));
        else if (write.kind === "delete") pipeline.del(write.key);
        else pipeline.publish(write.channel, write.message);
      }
      await resultsOf(pipeline);
    });
  }

  close(): void {
    this.#redis.disconnect();
  }

  async #call<Value>(command: () => Promise<Value>): Promise<Value> {
    const problem = this.problem();
    let failed = true;
    try {
      if (problem) throw new FlotillaError("unavailable", problem);
      const { stream } = this.#redis;
      stream.cork();
      void endOfTurn().then(() => stream.uncork());
      const value = await command().catch((cause: unknown) => {
        throw new FlotillaError("unavailable", "a Redis command failed", { cause });
      });
      failed = false;
      return value;
    } finally {
      this.calls.emit({ failed });
    }
  }
}

async function resultsOf(pipeline: ChainableCommander): Promise<unknown[]> {
  return ((await pipeline.exec()) ?? []).map(([error, result]) => {
    if (error) throw error;
    return result;
  });
}
