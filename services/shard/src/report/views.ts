import { randomUUID } from "node:crypto";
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
import { decodeView, FlotillaError, hasCode, type RedisWrite } from "@flotilla/runtime";
import { type Stored, viewDigest } from "../core/status/view-plan.ts";
import type { Assignment, ShardContext } from "../ownership/assignment.ts";
import type { ManagedResources, ViewsPort } from "../reconcile/ports.ts";

/** Above this, compression leaves the event loop. */
const INLINE_GZIP_BYTES = 256 << 10;
/** Longer diffs are put together under another key, piece by piece, and then renamed. */
const PIECE_BYTES = 512 << 10;
const DRAFT_TTL_MS = 60_000;
const LENGTH_SUFFIX = " bytes";

/** Stands for the digest of a value that is too long to be read back at every check. */
function lengthMark(bytes: number): string {
  return `${bytes}${LENGTH_SUFFIX}`;
}

/** A JSON array in pieces. Each can be compressed by itself, since gzip files in a row are read as one. */
async function* piecesOf(items: ManagedResources): AsyncGenerator<{ json: string; isLast: boolean }> {
  let [json, separator] = ["[", ""];
  for await (const item of items) {
    json += separator + JSON.stringify(item);
    separator = ",";
    if (json.length < PIECE_BYTES) continue;
    yield { json, isLast: false };
    json = "";
  }
  yield { json: `${json}]`, isLast: true };
}

export async function encodeView(json: string, compression: ViewCompression): Promise<Buffer | string> {
  if (compression === "none") return json;
  const options = { level: constants.Z_BEST_SPEED };
  return json.length < INLINE_GZIP_BYTES ? gzipSync(json, options) : promisify(gzip)(json, options);
}

/** The trees and diffs of one assignment's apps, under the keys that Argo CD's server reads. */
export class RedisViews implements ViewsPort {
  constructor(
    private readonly shard: Pick<ShardContext, "redis" | "hub" | "log">,
    private readonly assignment: Pick<Assignment, "guard" | "mayWrite">,
  ) {}

  isAway(): boolean {
    return !!this.shard.redis.problem();
  }

  write(instance: string, tree?: string, managed?: ManagedResources): Promise<Stored | undefined> {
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
      const draft = { key: `${keys.managed}|${randomUUID()}`, bytes: 0 };
      for await (const { json, isLast } of managed ? piecesOf(managed) : []) {
        if (isLast && draft.bytes === 0) stored.managed = await set(keys.managed, json);
        else draft.bytes += await this.#append(draft.key, await encodeView(json, compression));
      }
      if (draft.bytes > 0) {
        if ((await this.shard.redis.renewUnread(draft.key, APP_VIEW_TTL_MS)) !== draft.bytes)
          throw new FlotillaError("unavailable", "Redis has lost a part of the value");
        writes.push({ kind: "rename", key: draft.key, to: keys.managed });
        stored.managed = lengthMark(draft.bytes);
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

  /** Returns how many bytes it added. */
  async #append(key: string, value: Buffer | string): Promise<number> {
    await this.#send([
      { kind: "append", key, value },
      { kind: "expire", key, ttlMs: DRAFT_TTL_MS },
    ]);
    return Buffer.byteLength(value);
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
