import { isKubeError, isOlderVersion, Kinds, type Selection, type WatchEvent } from "@flotilla/kube";
import type { Application } from "@flotilla/proto";
import { abortable, backoffMs, childScope, describeError, sleep } from "@flotilla/runtime";
import type { Hub } from "../hub/connect.ts";

/** Gives the result once the state is a final one. `undefined` is an app that no longer exists. */
export type Judge<Result> = (app: Application | undefined) => Result | undefined;

export interface Pace {
  readonly readEveryMs: number;
  readonly watch: boolean;
}

const READ_TIMEOUT = { initialMs: 4000, maxMs: 30_000 };
const REWATCH_BACKOFF = { initialMs: 100, maxMs: 5000 };

/** A command on very many apps reads each less often, and opens no watch for each. */
export function paceFor(apps: number): Pace {
  return { readEveryMs: Math.max(2000, apps * 20), watch: apps <= 100 };
}

/**
 * Follows one Application by its state. A watch makes that quick, but is never relied on: the app is also
 * read every few seconds and whenever the watch ends, so no lost event can keep a command waiting.
 */
export class Observer {
  /** Why the latest read failed, until one succeeds. */
  problem: string | undefined;
  readonly #hub: Hub;
  readonly #pace: Pace;
  readonly #first: Application;
  #latest: Application | undefined;

  constructor(hub: Hub, app: Application, pace: Pace) {
    this.#hub = hub;
    this.#pace = pace;
    this.#first = app;
    this.#latest = app;
  }

  get latest(): Application | undefined {
    return this.#latest;
  }

  /** Takes the answer to the command's own write, so that no earlier state is judged after it. */
  wrote(app: Application): void {
    this.#latest = app;
  }

  /** Rejects with what `judge` throws, with the signal's reason, or if the hub refuses this user. */
  async until<Result>(judge: Judge<Result>, signal: AbortSignal): Promise<Result> {
    const already = judge(this.#latest);
    if (already !== undefined) return already;
    const scope = childScope(signal);
    const judged = new Promise<Result>((resolve, reject) => {
      const see = (app: Application | undefined): void => {
        if (scope.signal.aborted) return;
        this.#latest = app?.metadata.uid === this.#first.metadata.uid ? app : undefined;
        try {
          const result = judge(this.#latest);
          if (result !== undefined) resolve(result);
        } catch (error) {
          reject(error);
        }
      };
      this.#keepReading(see, scope.signal).catch(reject);
      if (this.#pace.watch) this.#keepWatching(see, scope.signal).catch(reject);
    });
    try {
      return await abortable(judged, signal);
    } finally {
      scope.abort();
    }
  }

  /** Every version after `resourceVersion`, for as long as the hub still has them. */
  events(resourceVersion: string, signal: AbortSignal): AsyncIterable<WatchEvent<Application>> {
    return this.#hub.kube.watch(Kinds.application, { ...this.#selection(), resourceVersion, signal });
  }

  #selection(): Selection {
    const { namespace, name } = this.#first.metadata;
    return { namespace, fieldSelector: `metadata.name=${name}` };
  }

  async #keepReading(see: Judge<void>, signal: AbortSignal): Promise<never> {
    for (let timeouts = 0; ; ) {
      await sleep(this.#hub.kube.clock, this.#pace.readEveryMs, signal);
      const { kube } = this.#hub;
      // A hub that is merely slow gets more time with each try.
      const answered = await this.#read(see, backoffMs(READ_TIMEOUT, timeouts, 0), signal);
      timeouts = answered ? 0 : timeouts + 1;
      // The connection itself may be what went silent.
      if (!answered) this.#hub.reconnect(kube);
    }
  }

  /** Returns false if the hub did not answer in time. */
  async #read(see: Judge<void>, timeoutMs: number, signal: AbortSignal): Promise<boolean> {
    const { kube } = this.#hub;
    const before = this.#latest;
    try {
      const app = await kube.find<Application>(Kinds.application, this.#first.metadata, {
        signal,
        timeoutMs,
      });
      this.problem = undefined;
      // A read is the truth, even if a restored hub has gone back, unless the watch overtook it meanwhile.
      if (this.#latest === before) see(app);
      return true;
    } catch (error) {
      if (signal.aborted || isKubeError(error, "Unauthorized", "Forbidden")) throw error;
      this.problem = describeError(error);
      return !isKubeError(error, "Timeout");
    }
  }

  /** A watch always names its start: on an old etcd, the API server refuses one that does not. */
  async #keepWatching(see: Judge<void>, signal: AbortSignal): Promise<void> {
    let expired = false;
    for (let attempt = 0; this.#latest; attempt++) {
      try {
        const from: string = expired
          ? await this.#relist(see, signal)
          : this.#latest.metadata.resourceVersion;
        for await (const event of this.events(from, signal)) {
          attempt = 0;
          if (event.type === "BOOKMARK" || this.#isBehind(event.object)) continue;
          see(event.type === "DELETED" ? undefined : event.object);
        }
      } catch (error) {
        // Reads alone do the job for a user who may not watch.
        if (isKubeError(error, "Forbidden")) return;
        expired = isKubeError(error, "Expired");
      }
      await sleep(this.#hub.kube.clock, backoffMs(REWATCH_BACKOFF, attempt), signal);
      await this.#read(see, READ_TIMEOUT.initialMs, signal);
    }
  }

  /** The version of an app that has been at rest is too old to watch from. A list's is not. */
  async #relist(see: Judge<void>, signal: AbortSignal): Promise<string> {
    const page = await this.#hub.kube.listPage<Application>(Kinds.application, {
      ...this.#selection(),
      signal,
    });
    for (const app of page.items) if (!this.#isBehind(app)) see(app);
    return page.resourceVersion;
  }

  #isBehind({ metadata }: Application): boolean {
    return !this.#latest || isOlderVersion(metadata.resourceVersion, this.#latest.metadata.resourceVersion);
  }
}
