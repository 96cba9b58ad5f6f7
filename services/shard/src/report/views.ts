import { promisify } from "node:util";
import { constants, gzip, gzipSync } from "node:zlib";
import {
  APP_VIEW_TTL_MS,
  type ManagedResource,
  managedResourcesKey,
  resourceKey,
  resourceTreeChannel,
  resourceTreeKey,
  type ViewCompression,
} from "@flotilla/proto";
import { decodeView, hasCode, type RedisWrite } from "@flotilla/runtime";
import { type Stored, viewDigest } from "../core/status/view-plan.ts";
import type { Assignment, ShardContext } from "../ownership/assignment.ts";
import type { DiffPiece, ViewsPort } from "../reconcile/ports.ts";
import { LongValue, type Place } from "./long-value.ts";

/** Above this, compression leaves the event loop. */
const INLINE_GZIP_BYTES = 256 << 10;
const LENGTH_SUFFIX = " bytes";

/** Stands for the digest of a value that is too long to be read back at every check. */
function lengthMark(bytes: number): string {
  return `${bytes}${LENGTH_SUFFIX}`;
}

export async function encodeView(json: string, compression: ViewCompression): Promise<Buffer | string> {
  if (compression === "none") return json;
  const options = { level: constants.Z_BEST_SPEED };
  return json.length < INLINE_GZIP_BYTES ? gzipSync(json, options) : promisify(gzip)(json, options);
}

/** The trees and diffs of one assignment's apps, under the keys that Argo CD's server reads. */
export class RedisViews implements ViewsPort {
  /** By app, where the pieces of its long diffs lie. */
  readonly #places = new Map<string, ReadonlyMap<string, Place>>();

  constructor(
    private readonly shard: Pick<ShardContext, "redis" | "hub" | "log">,
    private readonly assignment: Pick<Assignment, "guard" | "mayWrite">,
  ) {}

  isAway(): boolean {
    return !!this.shard.redis.problem();
  }

  write(instance: string, tree?: string, managed?: readonly DiffPiece[]): Promise<Stored | undefined> {
    const keys = this.#keysOf(instance);
    const compression = this.shard.hub.settings.redisCompression;
    const writes: RedisWrite[] = [];
    const set = async (key: string, json: string): Promise<string> => {
      const value = await encodeView(json, compression);
      writes.push({ kind: "set", key, value, ttlMs: APP_VIEW_TTL_MS });
      return viewDigest(value);
    };
    return this.#try(instance, async () => {
      const stored: Partial<Record<keyof Stored, string>> = {};
      if (managed && managed.length > 1) {
        const value = new LongValue(keys.managed, this.shard.redis, (some) => this.#send(some));
        await this.#fill(value, instance, managed);
        writes.push(await value.finish(APP_VIEW_TTL_MS));
        stored.managed = lengthMark(value.bytes);
      } else if (managed) {
        stored.managed = await set(keys.managed, JSON.stringify((await managed[0]?.make())?.resources ?? []));
      }
      if (tree) {
        stored.tree = await set(keys.tree, tree);
        writes.push({ kind: "publish", channel: resourceTreeChannel(instance), message: "" });
      }
      if (writes.length > 0) await this.#send(writes);
      return stored;
    });
  }

  renew(instance: string, stored: Stored): Promise<boolean | undefined> {
    const { redis } = this.shard;
    const keys = this.#keysOf(instance);
    const isLong = stored.managed?.endsWith(LENGTH_SUFFIX);
    return this.#try(instance, async () => {
      this.assignment.guard();
      const values = await redis.renew(isLong ? [keys.tree] : [keys.tree, keys.managed], APP_VIEW_TTL_MS);
      const marks = values.map((value) => value && viewDigest(value));
      if (isLong) marks.push(lengthMark(await redis.renewUnread(keys.managed, APP_VIEW_TTL_MS)));
      return marks.every(Boolean) && marks[0] === stored.tree && marks[1] === stored.managed;
    });
  }

  async readTargets(instance: string): Promise<ReadonlyMap<string, string>> {
    const { redis, hub } = this.shard;
    const value = await redis.get(this.#keysOf(instance).managed);
    const resources =
      value && ((await decodeView(value, hub.settings.redisCompression)) as ManagedResource[] | null);
    return new Map(resources?.map((resource) => [resourceKey(resource), resource.targetState]));
  }

  /** The app has left this assignment. */
  forget(instance: string): void {
    this.#places.delete(instance);
  }

  /** Does not wait, and ignores a failure: what is left behind expires. */
  remove(instance: string): void {
    if (!this.assignment.mayWrite()) return;
    const deletions = Object.values(this.#keysOf(instance)).map(
      (key): RedisWrite => ({ kind: "delete", key }),
    );
    this.shard.redis.write(deletions).catch(() => undefined);
  }

  #keysOf(instance: string): Record<keyof Stored, string> {
    const compression = this.shard.hub.settings.redisCompression;
    return {
      tree: resourceTreeKey(instance, compression),
      managed: managedResourcesKey(instance, compression),
    };
  }

  #send(writes: readonly RedisWrite[]): Promise<void> {
    this.assignment.guard();
    return this.shard.redis.write(writes);
  }

  /** Each piece is compressed by itself, since gzip files in a row are read as one. */
  async #fill(value: LongValue, instance: string, pieces: readonly DiffPiece[]): Promise<void> {
    const compression = this.shard.hub.settings.redisCompression;
    const encode = async (json: string): Promise<Buffer> => Buffer.from(await encodeView(json, compression));
    const places = new Map<string, Place>();
    for (const [index, piece] of pieces.entries()) {
      const opening = index === 0 ? "[" : ",";
      let key = piece.key && opening + piece.key;
      const earlier = key === undefined ? undefined : this.#places.get(instance)?.get(key);
      let encoded = earlier && (await value.find(earlier));
      if (!encoded) {
        const { resources, isLasting } = await piece.make();
        encoded = await encode(opening + JSON.stringify(resources).slice(1, -1));
        if (!isLasting) key = undefined;
      }
      const place = await value.append(encoded);
      if (key) places.set(key, place);
    }
    await value.append(await encode("]"));
    this.#places.set(instance, places);
  }

  async #try<Value>(instance: string, command: () => Promise<Value>): Promise<Value | undefined> {
    try {
      return await command();
    } catch (err) {
      if (!hasCode(err, "unavailable")) throw err;
      this.shard.log.debug({ err, app: instance }, "cannot write the app's views");
      return undefined;
    }
  }
}
