import { ErrorCode, type JetStreamManager, type KV, type NatsConnection, NatsError } from "nats";
import { FlotillaError, hasCode } from "../errors.ts";
import type { Cancel } from "../time/clock.ts";
import type { Bus } from "./bus.ts";

export type BucketEntry = {
  readonly key: string;
  readonly revision: number;
  readonly data: Uint8Array;
  /** By the NATS server's wall clock. A read gives it, and a notice does not. */
  readonly storedAtMs?: number;
};

type Handles = { readonly kv: KV; readonly manager: JetStreamManager };

const REQUEST_TIMEOUT_MS = 2_500;
const WRONG_LAST_SEQUENCE = 10071;
/** A cluster gives this in place of 10071 while another write to the key is still being replicated. */
const WRITE_IN_FLIGHT = 10164;
const NO_MESSAGE_FOUND = 10037;
const STREAM_NOT_FOUND = 10059;

/**
 * A NATS key-value bucket, created on first use and again after its store is lost. Every call has a
 * deadline and rejects with code `unavailable`; a write that rejects may still have been stored.
 * Reads go to the stream's leader, so they are never behind a write.
 */
export class Bucket {
  readonly #bus: Bus;
  readonly #name: string;
  readonly #stream: string;
  readonly #keyPrefix: string;
  readonly #noticePrefix: string;
  #handles: Promise<Handles> | undefined;

  constructor(bus: Bus, name: string) {
    this.#bus = bus;
    this.#name = name;
    this.#stream = `KV_${name}`;
    this.#keyPrefix = `$KV.${name}.`;
    this.#noticePrefix = `${name}.stored.`;
    bus.connects.add(() => {
      this.#handles = undefined;
    });
  }

  get(key: string): Promise<BucketEntry | undefined> {
    return this.#call([NO_MESSAGE_FOUND], async ({ manager }) => {
      const stored = await manager.streams.getMessage(this.#stream, { last_by_subj: this.#keyPrefix + key });
      return { key, revision: stored.seq, data: stored.data, storedAtMs: stored.time.getTime() };
    });
  }

  /** Writes only over `revision`, where 0 means absent. Returns the new revision, or undefined on a conflict. */
  compareAndSet(key: string, data: Uint8Array, revision: number): Promise<number | undefined> {
    return this.#call([WRONG_LAST_SEQUENCE, WRITE_IN_FLIGHT], ({ kv }) =>
      kv.put(key, data, { previousSeq: revision }),
    );
  }

  /** The keys that match a NATS subject filter, such as `lease.*`. */
  async keys(filter: string): Promise<string[]> {
    const info = await this.#call([], ({ manager }) =>
      manager.streams.info(this.#stream, { subjects_filter: this.#keyPrefix + filter }),
    );
    return Object.keys(info?.state.subjects ?? {}).map((subject) => subject.slice(this.#keyPrefix.length));
  }

  /** Takes a key or a filter. Leaves no marker, so short-lived keys do not pile up, and subscribers are not told. */
  async remove(key: string): Promise<void> {
    await this.#call([], ({ manager }) =>
      manager.streams.purge(this.#stream, { filter: this.#keyPrefix + key }),
    );
  }

  /**
   * Tells of each committed write, at most once: read again after a reconnect, and now and then.
   * These are the stream's republished messages. A KV watch would be a consumer, which goes silent
   * for longer than a lease after a server restarts.
   */
  subscribe(filter: string, listener: (entry: BucketEntry) => void): Cancel {
    return this.#bus.subscribe(this.#noticePrefix + filter, ({ subject, data, header }) => {
      const revision = Number(header("Nats-Sequence"));
      if (!(revision > 0)) throw new FlotillaError("malformed", "malformed store notice: it has no sequence");
      listener({ key: subject.slice(this.#noticePrefix.length), revision, data });
    });
  }

  async #call<Value>(
    expectedCodes: readonly number[],
    work: (handles: Handles) => Promise<Value>,
  ): Promise<Value | undefined> {
    try {
      return await this.#bus.use(async (connection) => work(await this.#open(connection)));
    } catch (cause) {
      const apiCode = cause instanceof NatsError ? cause.api_error?.err_code : undefined;
      if (apiCode !== undefined && expectedCodes.includes(apiCode)) return undefined;
      if (hasCode(cause, "unavailable")) throw cause;
      const unanswered = hasCode(cause, ErrorCode.NoResponders);
      if (unanswered || apiCode === STREAM_NOT_FOUND) this.#handles = undefined;
      const hint = unanswered ? " (is JetStream on?)" : "";
      throw new FlotillaError("unavailable", `the NATS bucket ${this.#name} is unavailable${hint}`, {
        cause,
      });
    }
  }

  #open(connection: NatsConnection): Promise<Handles> {
    this.#handles ??= this.#create(connection).catch((error: unknown) => {
      this.#handles = undefined;
      throw error;
    });
    return this.#handles;
  }

  async #create(connection: NatsConnection): Promise<Handles> {
    const options = { timeout: REQUEST_TIMEOUT_MS, checkAPI: false };
    const kv = await connection.jetstream(options).views.kv(this.#name, {
      history: 1,
      replicas: this.#bus.settings.natsReplicas || (connection.info?.cluster ? 3 : 1),
      allow_direct: false,
      republish: { src: `${this.#keyPrefix}>`, dest: `${this.#noticePrefix}>` },
    });
    return { kv, manager: await connection.jetstreamManager(options) };
  }
}
