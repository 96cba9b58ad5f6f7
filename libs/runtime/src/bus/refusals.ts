import type { Logger } from "../service/logger.ts";
import type { Clock } from "../time/clock.ts";

/** What NATS says that it refused. `operation` is `publish` or `subscription`. */
export type Refusal = { readonly operation: string; readonly subject: string };

/** A refused subscription is tried again this often, so that a corrected permission needs no restart. */
export const RESUBSCRIBE_MS = 5_000;
const REPORTED_FOR_MS = 3 * RESUBSCRIBE_MS;

export function describeRefusal({ operation, subject }: Refusal): string {
  const verb = operation === "publish" ? "publish" : "subscribe";
  return `this service's NATS user lacks the permission to ${verb} to ${subject}`;
}

/** Keeps the latest refusal for a while. NATS reports one apart from the call that caused it, and only once. */
export class Refusals {
  #latest = "";
  #latestAtMs = Number.NEGATIVE_INFINITY;
  #loggedAtMs = Number.NEGATIVE_INFINITY;

  constructor(
    private readonly clock: Clock,
    private readonly log: Logger,
  ) {}

  note(refusal: Refusal): void {
    this.#latest = describeRefusal(refusal);
    this.#latestAtMs = this.clock.nowMs();
    if (this.#latestAtMs - this.#loggedAtMs < RESUBSCRIBE_MS) return;
    this.#loggedAtMs = this.#latestAtMs;
    this.log.error(this.#latest);
  }

  current(): string | undefined {
    return this.clock.nowMs() - this.#latestAtMs < REPORTED_FOR_MS ? this.#latest : undefined;
  }
}
