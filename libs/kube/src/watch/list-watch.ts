import { backoffMs, type Clock, childScope, type Scope, sleep } from "@flotilla/runtime";
import type { HasMetadata, WatchEvent } from "../client/options.ts";
import { isKubeError, KubeError } from "../errors.ts";
import { isOlderVersion, type ListCause, recover, type WatchState } from "./recovery.ts";

export interface WatchRequest {
  readonly resourceVersion: string;
  readonly durationMs: number;
  readonly signal: AbortSignal;
  readonly onOpen: () => void;
}

/** A collection on a server, and the copy of it that is to be kept current. */
export interface ListWatchSubject<T> {
  /** Replaces the copy, whole or not at all, and returns the list's resourceVersion. */
  list(cause: ListCause, signal: AbortSignal): Promise<string>;
  /** The collection's resourceVersion right now. */
  currentVersion(signal: AbortSignal): Promise<string>;
  watch(request: WatchRequest): AsyncIterable<WatchEvent<T>>;
  /** The longest that the next watch may last, and so go silent unnoticed. */
  maxWatchMs(): number;
  /**
   * Whether a watch that the server ends early may have sent wrong bodies. After a CRD changes, open
   * watches go on under the old schema for a moment, dropping new fields, and are then ended.
   */
  mayChangeSchema?(): boolean;
  apply(event: WatchEvent<T>): void;
  /** The copy is being followed again (no argument), or has stopped being followed. */
  onHealth(problem?: { readonly error: unknown }): void;
}

const BACKOFF = { initialMs: 200, maxMs: 8000 };
/** These wait for a person, so asking often is of no use. */
const PATIENT_BACKOFF = { initialMs: 500, maxMs: 60_000 };
const SHORT_WATCH_MS = 1000;
const SETTLED_WATCH_MS = 5000;

/**
 * Lists, then watches, for ever. Bookmarks are no heartbeat, as a quiet kind gets none. Each watch
 * asks the server to end it at a set time instead, and one that stays open past that is dead.
 */
export class ListWatch<T extends HasMetadata> {
  #state: WatchState = { kind: "listing", cause: "first" };
  /** Aborted to cut the current attempt, or the pause after it, short. */
  #attempt: Scope | undefined;
  #wantedList: ListCause | undefined;
  #failures = 0;
  /** When the server accepted the current watch. */
  #openedMs: number | undefined;
  #isPausing = false;

  constructor(
    private readonly subject: ListWatchSubject<T>,
    private readonly clock: Clock,
  ) {}

  /** Runs until `signal` aborts. Never rejects. */
  async run(signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      const attempt = childScope(signal);
      this.#attempt = attempt;
      this.#takeWantedList();
      try {
        await this.#step(attempt.signal);
      } catch (error) {
        if (!attempt.signal.aborted) await this.#fail(error, attempt.signal);
      } finally {
        attempt.release();
      }
    }
  }

  /** Makes sure that a list starts after this call. One that is running finishes first. */
  relist(cause: Exclude<ListCause, "first">): void {
    if (this.#wantedList !== "distrusted") this.#wantedList = cause;
    if (this.#state.kind !== "listing" || this.#isPausing) this.#attempt?.abort();
  }

  /** Reopens the watch where it stands, so that it takes new options. */
  rewatch(): void {
    if (this.#state.kind === "streaming") this.#attempt?.abort();
  }

  /** Ends a pause after a failure. */
  retryNow(): void {
    if (this.#isPausing) this.#attempt?.abort();
  }

  #takeWantedList(): void {
    const cause = this.#wantedList;
    this.#wantedList = undefined;
    if (cause && (this.#state.kind !== "listing" || this.#state.cause === "outdated")) {
      this.#state = { kind: "listing", cause };
    }
  }

  async #step(signal: AbortSignal): Promise<void> {
    const state = this.#state;
    this.#openedMs = undefined;
    switch (state.kind) {
      case "listing":
        this.#state = { kind: "streaming", resourceVersion: await this.subject.list(state.cause, signal) };
        if (state.cause === "first") this.subject.onHealth();
        return;
      case "verifying": {
        const wentBack = isOlderVersion(await this.subject.currentVersion(signal), state.resourceVersion);
        this.#state = wentBack ? { kind: "listing", cause: "distrusted" } : { ...state, kind: "streaming" };
        return;
      }
      case "streaming":
        return this.#stream(state.resourceVersion, signal);
    }
  }

  async #stream(from: string, signal: AbortSignal): Promise<void> {
    const durationMs = this.subject.maxWatchMs() * (1 - Math.random() / 3);
    const startedMs = this.clock.nowMs();
    const onOpen = (): void => {
      this.#openedMs = this.clock.nowMs();
      this.subject.onHealth();
    };
    let resourceVersion = from;
    for await (const event of this.subject.watch({ resourceVersion, durationMs, signal, onOpen })) {
      signal.throwIfAborted();
      this.subject.apply(event);
      resourceVersion = event.object.metadata.resourceVersion ?? resourceVersion;
      this.#state = { kind: "streaming", resourceVersion };
      this.#failures = 0;
    }
    const lastedMs = this.clock.nowMs() - startedMs;
    if (lastedMs < Math.min(SHORT_WATCH_MS, durationMs / 2) && resourceVersion === from) {
      throw new KubeError("Unreachable", "the server closed the watch at once");
    }
    this.#failures = 0;
    if (lastedMs >= durationMs * 0.9) return;
    const isSuspect = this.subject.mayChangeSchema?.();
    this.#state = isSuspect
      ? { kind: "listing", cause: "distrusted" }
      : { kind: "verifying", resourceVersion };
  }

  async #fail(error: unknown, signal: AbortSignal): Promise<void> {
    const wasOpen = this.#openedMs !== undefined;
    // Load balancers cut quiet watches as a matter of course. That is no run of failures, but silence is.
    const hadLasted = this.clock.nowMs() - (this.#openedMs ?? Number.POSITIVE_INFINITY) >= SETTLED_WATCH_MS;
    if (hadLasted && !isKubeError(error, "Timeout")) this.#failures = 0;
    const earlierFailures = this.#failures++;
    this.#state = recover(this.#state, { error, wasOpen, earlierFailures });
    const policy = isKubeError(error, "Forbidden", "BadConfig") ? PATIENT_BACKOFF : BACKOFF;
    const retryAfterMs = isKubeError(error) ? (error.retryAfterMs ?? 0) : 0;
    this.#isPausing = true;
    this.subject.onHealth({ error });
    // An abort ends the pause, and `run` looks at why.
    await sleep(this.clock, retryAfterMs + backoffMs(policy, earlierFailures), signal).catch(() => {});
    this.#isPausing = false;
  }
}
