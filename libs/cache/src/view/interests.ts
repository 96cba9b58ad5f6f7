import { type ResourceRef, resourceKey } from "@flotilla/proto";
import { type Cancel, type Clock, onAbort } from "@flotilla/runtime";
import type { AppChange } from "../api.ts";
import type { Feed, FeedState } from "../feed/feed.ts";
import { getOrCreate, removeFrom } from "../maps.ts";
import type { Entry } from "../store/entry.ts";
import type { Store } from "../store/store.ts";

/** What an app asked for last, and what it was told. */
export interface Interest {
  desired: ReadonlyMap<string, ResourceRef>;
  orphansIn: string | undefined;
  /** The feeds that its last view drew on, as they were then. */
  feeds: ReadonlyMap<Feed, { readonly state: FeedState; readonly change: AppChange }>;
  /** It desires a kind that the cluster does not serve. */
  hasUnserved: boolean;
  /** Its last view lacked something that no event will announce. */
  needsRetry: boolean;
}

const DESCENDANT_INTERVAL_MS = 500;

/** Which apps have asked for what, and the coalesced notices that wake them. */
export class Interests {
  #views = 0;
  readonly #apps = new Map<string, Interest>();
  readonly #orphanWatchers = new Map<string, Set<string>>();
  readonly #pending: Readonly<Record<AppChange, Set<string>>> = {
    managed: new Set(),
    descendants: new Set(),
  };
  #cancelTimer: Cancel | undefined;
  #descendantsSentMs = Number.NEGATIVE_INFINITY;

  constructor(
    private readonly store: Store,
    private readonly clock: Clock,
    private readonly signal: AbortSignal,
    private readonly notify: (app: string, change: AppChange) => void,
  ) {
    onAbort(signal, () => this.#cancelTimer?.());
  }

  get apps(): ReadonlyMap<string, Readonly<Interest>> {
    return this.#apps;
  }

  declare(app: string, refs: readonly ResourceRef[], orphansIn: string | undefined): Interest {
    const interest = this.#apps.get(app) ?? {
      desired: new Map(),
      orphansIn: undefined,
      feeds: new Map(),
      hasUnserved: false,
      needsRetry: false,
    };
    const desired = new Map(refs.map((ref) => [resourceKey(ref), ref]));
    const dropped = [...interest.desired].flatMap(([key, ref]) => (desired.has(key) ? [] : ref));
    const added = [...desired].flatMap(([key, ref]) => (interest.desired.has(key) ? [] : ref));
    for (const ref of dropped) this.store.unpin(ref, app);
    for (const ref of added) this.store.pin(ref, app);
    // An object that this app desires is not an orphan, so other apps' lists of orphans may have changed.
    for (const { namespace } of [...dropped, ...added]) this.wakeOrphanWatchers(namespace, app);
    this.#watchOrphans(app, interest.orphansIn, orphansIn);
    this.#apps.set(app, Object.assign(interest, { desired, orphansIn }));
    return interest;
  }

  /** Notes what a view drew on. */
  record(app: string, outcome: Pick<Interest, "feeds" | "hasUnserved" | "needsRetry">): void {
    const interest = this.#apps.get(app);
    if (interest) Object.assign(interest, outcome);
    this.#views++;
  }

  /** How many views have been made. While it stands still, no tree has gained a kind or a namespace. */
  get views(): number {
    return this.#views;
  }

  forget(app: string): void {
    this.declare(app, [], undefined);
    this.#apps.delete(app);
    for (const pending of Object.values(this.#pending)) pending.delete(app);
  }

  /** The entries at the top of an app's tree. */
  rootsOf(app: string): Entry[] {
    const desired = [...(this.#apps.get(app)?.desired.values() ?? [])];
    return [...desired.flatMap((ref) => this.store.find(ref) ?? []), ...this.store.trackedBy(app)];
  }

  entryChanged(entry: Entry, isUpdate: boolean, writer: string | undefined): void {
    if (this.#apps.size === 0) return;
    this.store.forEachApp(entry, (app, isManaged) => {
      if (app !== writer) this.wake(app, isManaged ? "managed" : "descendants");
    });
    if (!isUpdate && !this.store.hasOwner(entry)) this.wakeOrphanWatchers(entry.bucket.namespace, writer);
  }

  feedChanged(feed: Feed): void {
    for (const [app, { feeds }] of this.#apps) {
      const seen = feeds.get(feed);
      if (seen && seen.state !== feed.shownState) this.wake(app, seen.change);
    }
  }

  wakeAll(isAffected: (interest: Interest) => boolean = () => true): void {
    for (const [app, interest] of this.#apps) if (isAffected(interest)) this.wake(app, "managed");
  }

  wake(app: string, change: AppChange): void {
    if (!this.#apps.has(app) || this.signal.aborted) return;
    if (change === "managed" && this.#pending.managed.size === 0) setImmediate(() => this.#flush("managed"));
    if (change === "descendants" && !this.#cancelTimer) {
      const delayMs = this.#descendantsSentMs + DESCENDANT_INTERVAL_MS - this.clock.nowMs();
      this.#cancelTimer = this.clock.setTimer(delayMs, () => {
        [this.#cancelTimer, this.#descendantsSentMs] = [undefined, this.clock.nowMs()];
        this.#flush("descendants");
      });
    }
    this.#pending[change].add(app);
  }

  #flush(change: AppChange): void {
    const apps = [...this.#pending[change]];
    this.#pending[change].clear();
    for (const app of this.signal.aborted ? [] : apps) {
      this.#pending.descendants.delete(app);
      this.notify(app, change);
    }
  }

  wakeOrphanWatchers(namespace: string, except?: string): void {
    const watchers = this.#orphanWatchers.get(namespace);
    if (watchers) for (const app of watchers) if (app !== except) this.wake(app, "descendants");
  }

  #watchOrphans(app: string, from: string | undefined, to: string | undefined): void {
    if (from === to) return;
    if (from !== undefined) removeFrom(this.#orphanWatchers, from, app);
    if (to !== undefined) getOrCreate(this.#orphanWatchers, to, () => new Set<string>()).add(app);
  }
}
