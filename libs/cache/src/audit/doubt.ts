import { type Clock, Listeners } from "@flotilla/runtime";

/** How long the audit must go without a finding before a cluster is trusted again. */
const DOUBT_MS = 60 * 60_000;

/**
 * Whether a cluster's watches need checking beyond the audit of app trees. While that audit keeps up and
 * agrees with the cache, it shows that the watches work, so they are renewed and everything else is checked rarely.
 */
export class Doubt {
  /** Fires when a trusted cluster comes into doubt. */
  readonly raised = new Listeners<string>();
  #untilMs: number;

  /** A cluster that is not audited is always in doubt. */
  constructor(
    private readonly clock: Clock,
    isAudited: boolean,
  ) {
    this.#untilMs = isAudited ? Number.NEGATIVE_INFINITY : Number.POSITIVE_INFINITY;
  }

  get isRaised(): boolean {
    return this.clock.nowMs() < this.#untilMs;
  }

  raise(reason: string): void {
    const wasRaised = this.isRaised;
    this.#untilMs = Math.max(this.#untilMs, this.clock.nowMs() + DOUBT_MS);
    if (!wasRaised) this.raised.emit(reason);
  }
}
