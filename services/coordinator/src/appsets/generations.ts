import { type Generation, generate, inputsOf, type Origins, updateOrigins } from "@flotilla/appset";
import { type ApplicationSet, ArgoAnnotation } from "@flotilla/proto";
import { backoffMs, type Clock } from "@flotilla/runtime";
import type { Freshness, SetWorld } from "./ports.ts";

const FIRST_RETRY_MS = 1000;
const MAX_RETRY_MS = { least: 30_000, most: 300_000 };
/** A set that polls slowly, because its source is rationed, also retries slowly. */
const RETRIES_PER_POLL = 6;

/** One set's latest generation. It is kept so that a change to an Application's status reads no source. */
export class Generations {
  readonly #world: SetWorld;
  readonly #clock: Clock;
  #latest: { readonly specVersion: number | undefined; readonly generation: Generation } | undefined;
  #dueMs = 0;
  /** While a code host's rate limit lasts, only an edit of the set tries again. */
  #pausedUntilMs = 0;
  #isOutdated = false;
  #failures = 0;
  #origins: Origins = new Map();

  constructor(world: SetWorld, clock: Clock) {
    this.#world = world;
    this.#clock = clock;
  }

  get origins(): Origins {
    return this.#origins;
  }

  /** Until the next poll or retry; infinite where there is none. */
  get dueInMs(): number {
    return Math.max(0, this.#dueMs - this.#clock.nowMs());
  }

  isLatest(generation: Generation): boolean {
    return this.#latest?.generation === generation;
  }

  /** Something that the generators read has changed. */
  invalidate(): void {
    this.#isOutdated = true;
  }

  async current(set: ApplicationSet, signal: AbortSignal): Promise<Generation> {
    const isRequested = set.metadata.annotations?.[ArgoAnnotation.applicationSetRefresh] !== undefined;
    const isWanted = (isRequested || this.#isOutdated) && this.#clock.nowMs() >= this.#pausedUntilMs;
    const latest = this.#latest?.specVersion === set.metadata.generation ? this.#latest : undefined;
    if (latest && !isWanted && this.dueInMs > 0) return latest.generation;
    return this.generate(set, isRequested ? "refreshed" : "cached", signal);
  }

  async generate(set: ApplicationSet, freshness: Freshness, signal: AbortSignal): Promise<Generation> {
    const settings = this.#world.settings();
    // Cleared first, so that a change during the generation earns another. Due, in case this one is cut short.
    this.#isOutdated = false;
    this.#dueMs = 0;
    const generation = await generate(set, this.#world.sources(set, freshness, signal), settings, signal);
    signal.throwIfAborted();
    const { pollMs } = inputsOf(set.spec, settings);
    const nowMs = this.#clock.nowMs();
    this.#latest = { specVersion: set.metadata.generation, generation };
    if (generation.kind === "complete") {
      this.#failures = 0;
      this.#pausedUntilMs = 0;
      this.#dueMs = nowMs + (pollMs ?? Number.POSITIVE_INFINITY);
      this.#origins = updateOrigins(this.#origins, generation, this.#world.owned(set));
    } else {
      const maxMs = Math.min(
        Math.max((pollMs ?? 0) / RETRIES_PER_POLL, MAX_RETRY_MS.least),
        MAX_RETRY_MS.most,
      );
      this.#pausedUntilMs = nowMs + (generation.retryAfterMs ?? 0);
      this.#dueMs = Math.max(
        this.#pausedUntilMs,
        nowMs + backoffMs({ initialMs: FIRST_RETRY_MS, maxMs }, this.#failures++),
      );
    }
    return generation;
  }
}
