import { randomUUID } from "node:crypto";
import { FlotillaError, type RedisClient, type RedisWrite } from "@flotilla/runtime";
import { viewDigest } from "../core/status/view-plan.ts";

/** Where a piece lies in a stored value. */
export interface Place {
  readonly start: number;
  readonly bytes: number;
  readonly digest: string;
}

const SEND_FROM_BYTES = 256 << 10;
const DRAFT_TTL_MS = 60_000;

/** A Redis value that is too long to hold in memory. It is put together under another key, and then renamed. */
export class LongValue {
  readonly #draftKey: string;
  readonly #unsent: Buffer[] = [];
  #bytes = 0;
  #sentBytes = 0;

  /** `send` checks the lease. */
  constructor(
    private readonly key: string,
    private readonly redis: Pick<RedisClient, "getRange" | "renewUnread">,
    private readonly send: (writes: readonly RedisWrite[]) => Promise<void>,
  ) {
    this.#draftKey = `${key}|${randomUUID()}`;
  }

  get bytes(): number {
    return this.#bytes;
  }

  /** A piece of the value that this one replaces, unless Redis has something else there by now. */
  async find({ start, bytes, digest }: Place): Promise<Buffer | undefined> {
    const piece = await this.redis.getRange(this.key, start, bytes);
    return viewDigest(piece) === digest ? piece : undefined;
  }

  async append(piece: Buffer): Promise<Place> {
    const place = { start: this.#bytes, bytes: piece.length, digest: viewDigest(piece) };
    this.#unsent.push(piece);
    this.#bytes += piece.length;
    if (this.#bytes - this.#sentBytes >= SEND_FROM_BYTES) await this.#flush();
    return place;
  }

  /** Returns the write that puts the value in its place. */
  async finish(ttlMs: number): Promise<RedisWrite> {
    await this.#flush();
    if ((await this.redis.renewUnread(this.#draftKey, ttlMs)) !== this.#bytes)
      throw new FlotillaError("unavailable", "Redis has evicted a part of the value");
    return { kind: "rename", key: this.#draftKey, to: this.key };
  }

  #flush(): Promise<void> {
    const key = this.#draftKey;
    this.#sentBytes = this.#bytes;
    return this.send([
      { kind: "append", key, value: Buffer.concat(this.#unsent.splice(0)) },
      { kind: "expire", key, ttlMs: DRAFT_TTL_MS },
    ]);
  }
}
