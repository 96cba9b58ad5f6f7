import { type Clock, childScope, inBackground, type Scope, sleep } from "@flotilla/runtime";
import type { HasMetadata, WatchEvent } from "../client/options.ts";
import { isKubeError } from "../errors.ts";

/** A busy server keeps its events for only 75 s. A page may take 30 s more than this. */
const FOLLOW_AFTER_MS = 10_000;
const REOPEN_MS = 2_000;

export interface FollowedList<Raw> {
  watch(resourceVersion: string, signal: AbortSignal): AsyncIterable<WatchEvent<Raw>>;
  /** The object is newer than the list, whether or not its page has come. */
  apply(object: Raw, isDeleted: boolean): void;
}

/**
 * Watches for the changes since a long list began, while its pages are still coming. A watch that began only
 * afterwards could find those events gone, and the list would have to start again.
 */
export class ListFollower<Raw extends HasMetadata> {
  readonly #startedMs: number;
  readonly #scope: Scope;
  #reached: string | undefined;

  constructor(
    private readonly list: FollowedList<Raw>,
    private readonly clock: Clock,
    signal: AbortSignal,
  ) {
    this.#startedMs = clock.nowMs();
    this.#scope = childScope(signal);
  }

  /** The version up to which changes have been applied. Undefined unless the list was long. */
  get reached(): string | undefined {
    return this.#reached;
  }

  /** Call it for each page but the last. */
  notePage(listVersion: string): void {
    if (this.#reached !== undefined || this.clock.nowMs() - this.#startedMs < FOLLOW_AFTER_MS) return;
    this.#reached = listVersion;
    inBackground("the watch beside a list", this.#scope.signal, () => this.#follow());
  }

  /** Nothing is applied after this call. */
  stop(): void {
    this.#scope.abort();
  }

  /** A busy server ends or refuses watches. Only the loss of its events is final, and the watch after the list meets that too. */
  async #follow(): Promise<void> {
    const { signal } = this.#scope;
    for (; ; await sleep(this.clock, REOPEN_MS, signal)) {
      try {
        for await (const event of this.list.watch(this.#reached ?? "", signal)) {
          signal.throwIfAborted();
          if (event.type !== "BOOKMARK") this.list.apply(event.object, event.type === "DELETED");
          this.#reached = event.object.metadata.resourceVersion ?? this.#reached;
        }
      } catch (error) {
        if (isKubeError(error, "Expired")) return;
      }
    }
  }
}
