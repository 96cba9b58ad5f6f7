import { type Clock, childScope, inBackground, type Scope } from "@flotilla/runtime";
import type { HasMetadata, WatchEvent } from "../client/options.ts";

/** A busy server keeps its events for only 75 s. A page may take 30 s more than this. */
const FOLLOW_AFTER_MS = 10_000;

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
    // After a failure, the watch that comes after the list goes on from where this one stopped.
    inBackground("the watch beside a list", this.#scope.signal, () =>
      this.#follow(listVersion).catch(() => undefined),
    );
  }

  /** Nothing is applied after this call. */
  stop(): void {
    this.#scope.abort();
  }

  /** The server ends the watch of a slow reader, so one that has brought anything is opened again. */
  async #follow(from: string): Promise<void> {
    const { signal } = this.#scope;
    for (let before: string | undefined, reached = from; reached !== before && !signal.aborted; ) {
      before = reached;
      for await (const event of this.list.watch(reached, signal)) {
        signal.throwIfAborted();
        if (event.type !== "BOOKMARK") this.list.apply(event.object, event.type === "DELETED");
        reached = event.object.metadata.resourceVersion ?? reached;
        this.#reached = reached;
      }
    }
  }
}
