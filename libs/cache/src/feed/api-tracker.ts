import { type Catalog, Discovery, type KubeClient } from "@flotilla/kube";
import { abortable, backoffMs, type Cancel, inBackground, onAbort } from "@flotilla/runtime";

export type CatalogChange = "none" | "first" | "changed";

export interface ApiTrackerListener {
  /** Runs after every attempt, whether or not anything changed. `groups` are those that serve something else now. */
  onDiscovered(change: CatalogChange, groups: readonly string[]): void;
  /** An app desires a kind that is not served yet. */
  isImpatient(): boolean;
  /** Events may be getting lost, such as those of CRDs. */
  isInDoubt(): boolean;
}

const INTERVAL_MS = 5 * 60_000;
const DOUBTING_INTERVAL_MS = 60_000;
const IMPATIENT_INTERVAL_MS = 5000;
const BACKOFF = { initialMs: 250, maxMs: 8000 };
/** Discovery lags a little behind a CRD's own event, so each hint is followed by two looks. */
const HINT_DELAYS_MS = [100, 2000] as const;

/** Follows which kinds a cluster serves, and its version. */
export class ApiTracker {
  readonly #discovery: Discovery;
  #catalog: Catalog | undefined;
  #serverVersion: string | undefined;
  #error: unknown;
  #failures = 0;
  #followsUp = false;
  #askedAtMs = Number.NEGATIVE_INFINITY;
  #timer: { readonly dueMs: number; readonly cancel: Cancel } | undefined;

  constructor(
    private readonly client: KubeClient,
    private readonly signal: AbortSignal,
    private readonly listener: ApiTrackerListener,
  ) {
    this.#discovery = new Discovery(client, signal);
    onAbort(signal, () => this.#timer?.cancel());
  }

  get catalog(): Catalog | undefined {
    return this.#catalog;
  }

  get serverVersion(): string | undefined {
    return this.#serverVersion;
  }

  /** Why the last attempt failed, if it did. */
  get error(): unknown {
    return this.#error;
  }

  /** Since an attempt last began. */
  get ageMs(): number {
    return this.client.clock.nowMs() - this.#askedAtMs;
  }

  /** Asks the server now. A failure is left in `error`: this rejects only when `signal` aborts. */
  refresh(signal: AbortSignal = this.signal): Promise<void> {
    return abortable(this.#attempt(), signal);
  }

  start(): void {
    inBackground("API discovery", this.signal, () => this.#attempt());
  }

  /** Something suggests that the kinds have changed. */
  hint(): void {
    this.#followsUp = true;
    this.#schedule(Math.max(HINT_DELAYS_MS[0], 500 - this.ageMs));
  }

  /** Looks again soon, for an app that has found a kind missing. */
  hurry(): void {
    this.#schedule(IMPATIENT_INTERVAL_MS);
  }

  async #attempt(): Promise<void> {
    this.#askedAtMs = this.client.clock.nowMs();
    const before = this.#catalog;
    try {
      const isNew = !before || this.#error !== undefined;
      const [catalog] = await Promise.all([this.#discovery.refresh(), isNew && this.#readVersion()]);
      // An upgrade changes what is served.
      if (!isNew && catalog !== before) await this.#readVersion();
      [this.#error, this.#failures] = [undefined, 0];
    } catch (error) {
      this.#error = error;
      this.#schedule(backoffMs(BACKOFF, this.#failures++));
    }
    if (this.signal.aborted) return;
    const latest = this.#serverVersion === undefined ? undefined : this.#discovery.catalog;
    const change = latest === this.#catalog ? "none" : this.#catalog ? "changed" : "first";
    const groups = change === "changed" ? changedGroups(this.#catalog, latest) : [];
    this.#catalog = latest;
    this.listener.onDiscovered(change, groups);
    if (this.#followsUp) this.#schedule(HINT_DELAYS_MS[1]);
    this.#followsUp = false;
    if (this.listener.isImpatient()) this.hurry();
    else this.#schedule(this.listener.isInDoubt() ? DOUBTING_INTERVAL_MS : INTERVAL_MS);
  }

  async #readVersion(): Promise<void> {
    const options = { signal: this.signal, timeoutMs: 15_000, retries: 1 };
    this.#serverVersion =
      (await this.client.getJson<{ gitVersion?: string }>("/version", options)).gitVersion ?? "";
  }

  /** If a run is already scheduled, the earlier of the two times is kept. */
  #schedule(delayMs: number): void {
    const { clock } = this.client;
    const dueMs = clock.nowMs() + delayMs;
    if (this.signal.aborted || (this.#timer && this.#timer.dueMs <= dueMs)) return;
    this.#timer?.cancel();
    const cancel = clock.setTimer(delayMs, () => {
      this.#timer = undefined;
      this.start();
    });
    this.#timer = { dueMs, cancel };
  }
}

function changedGroups(...catalogs: readonly (Catalog | undefined)[]): string[] {
  const [before, after] = catalogs.map(
    (catalog) => new Map(catalog?.groupVersions.map((entry) => [JSON.stringify(entry), entry.group])),
  );
  const differing = [...(before ?? []), ...(after ?? [])].filter(
    ([text]) => !before?.has(text) || !after?.has(text),
  );
  return [...new Set(differing.map(([, group]) => group))];
}
