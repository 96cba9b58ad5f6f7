import type { LeaseRecord } from "@flotilla/proto";
import { type Clock, hasCode } from "@flotilla/runtime";
import { type FleetStore, keys } from "../store/store.ts";

export type Renewal =
  | { readonly kind: "renewed"; readonly validUntilMs: number }
  /** An earlier write was stored though its reply was lost. The next renewal builds on it. */
  | { readonly kind: "retry" }
  | { readonly kind: "revoked" }
  /** The record is gone: the store was wiped, or a revocation has since been tidied away. */
  | { readonly kind: "lost" };

/** One unbroken chain of compare-and-set writes to a key that no other lease will ever use. */
export class Lease {
  readonly id: string;
  readonly storeId: string;
  readonly #store: FleetStore;
  readonly #clock: Clock;
  readonly #key: string;
  #revision = 0;
  #createSent = false;

  constructor(store: FleetStore, clock: Clock, storeId: string, id: string) {
    this.id = id;
    this.storeId = storeId;
    this.#store = store;
    this.#clock = clock;
    this.#key = keys.lease(storeId, id);
  }

  async renew(record: LeaseRecord): Promise<Renewal> {
    // A second create could bring back a lease that was revoked and removed in between.
    if (this.#revision === 0 && this.#createSent) return this.#inspect();
    this.#createSent = true;
    // The coordinator counts from when it saw the write, which cannot be earlier than this.
    const sentAtMs = this.#clock.nowMs();
    const revision = await this.#store.leases.put(this.#key, record, this.#revision);
    if (revision === undefined) return this.#inspect();
    this.#revision = revision;
    return { kind: "renewed", validUntilMs: sentAtMs + record.ttlMs };
  }

  async #inspect(): Promise<Renewal> {
    const stored = await this.#store.leases.get(this.#key).catch((error: unknown) => {
      if (hasCode(error, "malformed") || hasCode(error, "unsupported-version")) return "unreadable" as const;
      throw error;
    });
    if (!stored) return { kind: "lost" };
    // An unreadable record may hide a revocation, and nobody mends one that an emptied store left behind.
    if (stored === "unreadable" || stored.value.state === "revoked") return { kind: "revoked" };
    this.#revision = stored.revision;
    return { kind: "retry" };
  }
}
