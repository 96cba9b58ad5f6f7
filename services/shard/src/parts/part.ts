import type { ClusterShare } from "@flotilla/cache";
import {
  type Application,
  positionOf,
  qualifiedName,
  type Span,
  spanHolds,
  spanTouchesNamespace,
} from "@flotilla/proto";
import { type Clock, childScope, every, type Job } from "@flotilla/runtime";
import { type ClaimsChange, Neighbours } from "./neighbours.ts";
import { ARRIVAL_WAIT_MS, type HubWatch, TENURE_RENEWAL_MS, Tenure } from "./tenure.ts";

export interface PartHost {
  readonly clock: Clock;
  readonly hubNamespace: string;
  readonly watch: HubWatch;
  ownApps(): number;
  /** Other parts have begun or ceased to list objects in this namespace. */
  claimsChanged(namespace: string): void;
}

/** What a controller does besides when it serves only one part of a cluster. */
export class Part {
  /** For the part's cache. */
  readonly share: ClusterShare;
  readonly #neighbours: Neighbours;
  /** By app, for the reconciles that are running. */
  readonly #tenures = new Map<string, Tenure>();
  /** By app, until when another part may still be writing for it. The earliest comes first. */
  readonly #arrivals = new Map<string, number>();

  constructor(
    readonly span: Span,
    private readonly host: PartHost,
  ) {
    const neighbours = new Neighbours(host.hubNamespace);
    this.#neighbours = neighbours;
    this.share = {
      keeps: (namespace) => spanTouchesNamespace(span, namespace),
      isClaimed: (ref, trackedBy) => neighbours.claims(ref, trackedBy),
      fraction() {
        const own = Math.max(1, host.ownApps());
        return own / (own + neighbours.apps.size);
      },
    };
  }

  get neighbours(): ReadonlyMap<string, Application> {
    return this.#neighbours.apps;
  }

  holds(app: Application): boolean {
    return spanHolds(this.span, positionOf(app));
  }

  putNeighbour(app: Application): void {
    this.#tenures.get(qualifiedName(app))?.end();
    this.#announce(this.#neighbours.put(app));
  }

  /** Takes note of an app that the part has not been serving. */
  admit(app: Application): void {
    const key = qualifiedName(app);
    const seen = this.neighbours.get(key);
    const compared = app.status?.sync?.comparedTo?.destination;
    const wasElsewhere =
      (seen && !this.holds(seen)) ||
      (compared && !spanHolds(this.span, positionOf(app, compared.namespace ?? "")));
    if (wasElsewhere) {
      // The app may bring claims from its former part, which this part's deletion gate has not seen.
      this.#announce(this.#neighbours.put(app));
      this.#awaitFormerPart(key);
    }
    this.#announce(this.#neighbours.remove(key));
  }

  /** The app was deleted, or has moved to another cluster. Returns whether it was a neighbour. */
  remove(key: string): boolean {
    this.#tenures.get(key)?.end();
    const seen = this.neighbours.get(key);
    // The app may be created again in this part before its former shard has seen the deletion.
    if (seen && !this.holds(seen)) this.#awaitFormerPart(key);
    const change = this.#neighbours.remove(key);
    this.#announce(change);
    return change !== undefined;
  }

  /** How much longer the app's former part may be writing for it. */
  arrivalWaitMs(key: string): number {
    const waitMs = Math.ceil((this.#arrivals.get(key) ?? 0) - this.host.clock.nowMs());
    if (waitMs <= 0) this.#arrivals.delete(key);
    return Math.max(0, waitMs);
  }

  /** That of the app's running reconcile. The last one of an app that has left the cluster has none. */
  tenureOf(app: Application): Tenure | undefined {
    return this.#tenures.get(qualifiedName(app));
  }

  /** Runs one reconcile under a tenure. While that takes long, `reread` is called to renew it. */
  async serve<Value>(
    job: Job,
    reread: (signal: AbortSignal) => Promise<unknown>,
    reconcile: () => Promise<Value>,
  ): Promise<Value> {
    const { clock, watch } = this.host;
    const scope = childScope(job.signal);
    const tenure = new Tenure(this.span, clock, watch, scope.signal);
    this.#tenures.set(job.key, tenure);
    // If the reads fail, the tenure runs out and the next write is refused.
    every(clock, TENURE_RENEWAL_MS, scope.signal, () => void reread(scope.signal).catch(() => undefined));
    try {
      return await reconcile();
    } finally {
      scope.abort();
      if (this.#tenures.get(job.key) === tenure) this.#tenures.delete(job.key);
    }
  }

  #awaitFormerPart(key: string): void {
    const nowMs = this.host.clock.nowMs();
    for (const [other, untilMs] of this.#arrivals) {
      if (untilMs > nowMs) break;
      this.#arrivals.delete(other);
    }
    this.#arrivals.delete(key);
    this.#arrivals.set(key, nowMs + ARRIVAL_WAIT_MS);
  }

  #announce(change: ClaimsChange | undefined): void {
    if (!change) return;
    for (const tenure of this.#tenures.values()) tenure.noteRaised(change.raised);
    for (const namespace of change.namespaces) this.host.claimsChanged(namespace);
  }
}
