import {
  type ConnectionOptions,
  connect,
  ErrorCode,
  Events,
  type Msg,
  type MsgHdrs,
  type NatsConnection,
  NatsError,
  headers as natsHeaders,
  type QueuedIterator,
  type Status,
  type Subscription,
} from "nats";
import { backgroundEnded, inBackground } from "../async/background.ts";
import { Listeners } from "../async/listeners.ts";
import { abortable, childScope, endOfTurn, type Scope, sleep, withDeadline } from "../async/signals.ts";
import { describeError, FlotillaError, hasCode } from "../errors.ts";
import type { Logger } from "../service/logger.ts";
import { backoffMs } from "../time/backoff.ts";
import type { Cancel, Clock } from "../time/clock.ts";
import { type Inboxes, inboxesOf } from "./inboxes.ts";
import { describeRefusal, RESUBSCRIBE_MS, type Refusal, Refusals } from "./refusals.ts";
import { type BusSettings, connectionOptions, withLast } from "./settings.ts";
import { watchForSilence } from "./silence.ts";

export type BusHeaders = Readonly<Record<string, string>>;

export interface BusMessage {
  readonly subject: string;
  readonly data: Uint8Array;
  header(name: string): string | undefined;
  /** Answers a request. It does nothing if the message was not one. */
  respond(data: Uint8Array, headers?: BusHeaders): void;
}

export type RequestOptions = {
  readonly timeoutMs: number;
  readonly signal?: AbortSignal;
  readonly headers?: BusHeaders;
};

export type SubscribeOptions = {
  /** Each message goes to one member of the queue group. */
  readonly queue?: string;
};

/** Handlers run concurrently. A failure is logged, and the subscription goes on. */
export type BusHandler = (message: BusMessage) => void | Promise<void>;

type Interest = {
  readonly subject: string;
  readonly queue: string | undefined;
  readonly handler: BusHandler;
  subscription?: Subscription;
  /** Set while NATS has refused the subscription, and it is waiting to be tried again. */
  cancelRetry?: Cancel;
};

const CONNECT_BACKOFF = { initialMs: 50, maxMs: 1_000 };

/**
 * A connection to NATS that is made, and made again, in the background. Subscriptions can be opened
 * at any time and survive reconnects. Messages are delivered at most once.
 */
export class Bus {
  /** Fires on every connect and reconnect. Messages may have been missed before it. */
  readonly connects = new Listeners();
  readonly settings: BusSettings;
  readonly #clock: Clock;
  readonly #log: Logger;
  readonly #inboxes: Inboxes;
  readonly #refusals: Refusals;
  readonly #life = childScope();
  readonly #interests = new Set<Interest>();
  #connection: NatsConnection | undefined;
  /** Present while connected, and aborted on a disconnect, so that nothing waits for a lost reply. */
  #link: Scope | undefined;
  #lastError = "not connected yet";
  /** Set once a server has fallen silent: the servers that its cluster had announced, and then that one. */
  #lastResorts: readonly string[] = [];
  #isClustered = false;

  /** Throws only for a setting that can never work, such as a missing file. */
  constructor(settings: BusSettings, name: string, { clock, log }: { clock: Clock; log: Logger }) {
    this.settings = settings;
    this.#clock = clock;
    this.#log = log;
    this.#inboxes = inboxesOf(name);
    this.#refusals = new Refusals(clock, log);
    const options = { ...connectionOptions(settings, name), inboxPrefix: this.#inboxes.store };
    inBackground("the NATS connection", this.#life.signal, () => this.#stayConnected(options));
  }

  /** Whether the server that was last connected to is part of a cluster. */
  get isClustered(): boolean {
    return this.#isClustered;
  }

  /** What is wrong, or nothing while connected with every permission that was needed. Fits a readiness check. */
  problem(): string | undefined {
    return this.#link ? this.missingPermission() : `NATS is unavailable: ${this.#lastError}`;
  }

  /** Names a subject that NATS has lately refused to this client. */
  missingPermission(): string | undefined {
    return this.#refusals.current();
  }

  /** Resolves at once while connected. */
  async connected(signal: AbortSignal): Promise<void> {
    if (this.#link) return;
    let cancel: Cancel | undefined;
    const next = new Promise<void>((resolve) => {
      cancel = this.connects.add(resolve);
    });
    await abortable(next, signal).finally(cancel);
  }

  /** Returns false if the message was dropped because NATS is away. */
  publish(subject: string, data: Uint8Array, headers?: BusHeaders): boolean {
    checkSubject(subject);
    if (!this.#link) return false;
    this.#connection?.publish(subject, data, { headers: toNatsHeaders(headers) });
    return true;
  }

  subscribe(subject: string, handler: BusHandler, { queue }: SubscribeOptions = {}): Cancel {
    checkSubject(subject);
    const interest: Interest = { subject, queue, handler };
    this.#interests.add(interest);
    this.#attach(interest);
    return () => {
      this.#interests.delete(interest);
      interest.cancelRetry?.();
      interest.subscription?.unsubscribe();
    };
  }

  /**
   * Waits for a connection within the deadline. Rejects with the signal's reason, or with code
   * `no-responders` or `forbidden` (both at once), `timeout`, or `unavailable` (no connection, or it broke meanwhile).
   */
  async request(subject: string, data: Uint8Array, options: RequestOptions): Promise<BusMessage> {
    checkSubject(subject);
    const { timeoutMs, signal, headers } = options;
    const deadline = { clock: this.#clock, timeoutMs, signal, what: `a reply on ${subject}` };
    try {
      return await withDeadline(deadline, async (within) => {
        await endOfTurn();
        await this.connected(within);
        within.throwIfAborted();
        // The client's own timer only frees its record of the request.
        const timeout = timeoutMs + 100;
        const sent = { timeout, headers: toNatsHeaders(headers), noMux: true, reply: this.#inboxes.next() };
        return toMessage(await this.use((connection) => connection.request(subject, data, sent)));
      });
    } catch (error) {
      if (hasCode(error, ErrorCode.NoResponders)) {
        throw new FlotillaError("no-responders", `nothing answers on ${subject}`);
      }
      throw hasCode(error, "timeout") && !this.#link ? this.#unavailable() : error;
    }
  }

  /**
   * Runs `work` on the live connection. Rejects with `unavailable` if there is none or when it breaks,
   * and with `forbidden` if a permission is missing.
   */
  async use<Value>(work: (connection: NatsConnection) => Promise<Value>): Promise<Value> {
    if (!this.#link || !this.#connection) throw this.#unavailable();
    return abortable(work(this.#connection), this.#link.signal).catch((error: unknown) => {
      const refusal = error instanceof NatsError && error.permissionContext;
      throw refusal ? new FlotillaError("forbidden", describeRefusal(refusal)) : error;
    });
  }

  /** Sends what is buffered, for a second at most, and closes. */
  async close(): Promise<void> {
    this.#life.abort();
    for (const { cancelRetry } of this.#interests) cancelRetry?.();
    const deadline = { clock: this.#clock, timeoutMs: 1_000, what: "NATS to flush" };
    await withDeadline(deadline, () => this.use((connection) => connection.flush())).catch((err: unknown) =>
      this.#log.debug({ err }, "closed NATS without flushing"),
    );
    await this.#connection?.close();
    await backgroundEnded(this.#life.signal, { clock: this.#clock, log: this.#log });
  }

  /** The client reconnects by itself, but gives up on a first attempt and on refused credentials. */
  async #stayConnected(options: ConnectionOptions): Promise<void> {
    const { signal } = this.#life;
    for (let attempt = 0; !signal.aborted; attempt++) {
      try {
        // A dial cannot be cancelled. One that succeeds after the bus was closed is closed in turn.
        const dial = connect(withLast(options, this.#lastResorts)).then(async (opened) => {
          if (signal.aborted) await opened.close();
          return opened;
        });
        const connection = await abortable(dial, signal);
        if (signal.aborted) return await connection.close();
        attempt = 0;
        await this.#serve(connection);
      } catch (error) {
        this.#down(describeError(error));
      }
      await sleep(this.#clock, backoffMs(CONNECT_BACKOFF, attempt), signal).catch(() => undefined);
    }
  }

  async #serve(connection: NatsConnection): Promise<void> {
    this.#connection = connection;
    for (const interest of this.#interests) this.#attach(interest);
    const events = connection.status() as QueuedIterator<Status>;
    const following = this.#followStatus(connection, events);
    this.#up(connection);
    const error = await connection.closed();
    this.#connection = undefined;
    this.#down(error ? describeError(error) : "the connection was closed");
    // The client does not end this iterator when the connection closes.
    events.stop();
    await following;
  }

  async #followStatus(connection: NatsConnection, events: AsyncIterable<Status>): Promise<void> {
    for await (const { type, data, permissionContext } of events) {
      if (type === Events.Disconnect) this.#down("the connection was lost");
      else if (type === Events.Reconnect) this.#up(connection);
      else if (permissionContext) this.#onRefusal(permissionContext);
      else if (type === Events.Error) this.#log.warn({ error: data }, "NATS reported an error");
    }
  }

  #onRefusal(refusal: Refusal): void {
    this.#refusals.note(refusal);
    if (refusal.operation === "publish" || this.#life.signal.aborted) return;
    for (const interest of this.#interests) {
      if (interest.subject !== refusal.subject) continue;
      interest.cancelRetry ??= this.#clock.setTimer(RESUBSCRIBE_MS, () => {
        interest.cancelRetry = undefined;
        interest.subscription?.unsubscribe();
        this.#attach(interest);
      });
    }
  }

  #up(connection: NatsConnection): void {
    this.#isClustered = Boolean(connection.info?.cluster);
    if (!this.#link) {
      this.#link = childScope();
      // Only in a cluster is there another server to go to.
      if (this.#isClustered)
        watchForSilence(connection, this.#clock, this.#link.signal, () => this.#leave(connection));
    }
    this.#lastError = "";
    this.#log.info({ server: connection.getServer() }, "connected to NATS");
    this.connects.emit();
  }

  /** The client's own reconnect can dial the same server first, and wait out its timeout there. */
  #leave(connection: NatsConnection): void {
    const server = connection.getServer();
    const announced = connection.info?.connect_urls ?? [];
    this.#lastResorts = [...announced.filter((other) => other !== server), server];
    this.#log.warn({ server }, "leaving a NATS server that has fallen silent");
    connection.close().catch((err: unknown) => this.#log.debug({ err }, "could not close a NATS connection"));
  }

  #down(reason: string): void {
    if (reason !== this.#lastError && !this.#life.signal.aborted)
      this.#log.warn({ reason }, "waiting for NATS");
    this.#lastError = reason;
    const link = this.#link;
    this.#link = undefined;
    link?.abort(this.#unavailable());
  }

  #unavailable(): FlotillaError {
    return new FlotillaError("unavailable", `NATS is unavailable: ${this.#lastError}`);
  }

  #attach(interest: Interest): void {
    if (!this.#connection || this.#connection.isClosed()) return;
    const { subject, queue, handler } = interest;
    const deliver = async (error: Error | null, message: Msg): Promise<void> => {
      // The connection's status reports this one too.
      if (hasCode(error, ErrorCode.PermissionsViolation)) return;
      try {
        if (error) throw error;
        await handler(toMessage(message));
      } catch (err) {
        this.#log.warn({ err, subject }, "could not handle a bus message");
      }
    };
    interest.subscription = this.#connection.subscribe(subject, { queue, callback: deliver });
  }
}

/** The client writes a subject into its protocol as it is, so white space in one could add commands. */
function checkSubject(subject: string): void {
  if (/\s/.test(subject)) throw new FlotillaError("malformed", "a NATS subject must not contain white space");
}

function toNatsHeaders(headers: BusHeaders | undefined): MsgHdrs | undefined {
  if (!headers) return undefined;
  const converted = natsHeaders();
  for (const [name, value] of Object.entries(headers)) converted.set(name, value);
  return converted;
}

function toMessage(message: Msg): BusMessage {
  return {
    subject: message.subject,
    data: message.data,
    header: (name) => message.headers?.get(name) || undefined,
    respond: (data, headers) => void message.respond(data, { headers: toNatsHeaders(headers) }),
  };
}
