import { isDeepStrictEqual } from "node:util";
import type { KubeObject } from "@flotilla/proto";
import {
  abortable,
  type Cancel,
  childScope,
  describeError,
  every,
  inBackground,
  Listeners,
  type Logger,
  Semaphore,
  sleep,
} from "@flotilla/runtime";
import type { KubeClient } from "../client/client.ts";
import {
  EMPTY_LIST,
  type HasMetadata,
  type ListOptions,
  type Page,
  type Selection,
  type WatchEvent,
  type WatchOptions,
} from "../client/options.ts";
import type { ResourceType } from "../client/resource-type.ts";
import { isKubeError, type KubeErrorCode } from "../errors.ts";
import { differences, type Listing } from "./differences.ts";
import { type FollowedList, ListFollower } from "./list-follower.ts";
import { ListWatch } from "./list-watch.ts";
import { isOlderVersion, type ListCause } from "./recovery.ts";
import { identify, StagedList } from "./staged-list.ts";

export interface ReflectorOptions<Raw, Item> extends Selection {
  /** Ends the reflector. */
  readonly signal: AbortSignal;
  /**
   * What to keep of an object; undefined drops it. If it throws, the failure is logged and the
   * previous item stays. After a change in what it would answer, call `relist`.
   */
  readonly transform?: (object: Raw) => Item | undefined;
  /** As a watch's. It saves parsing the events of objects of which `transform` needs little. */
  readonly skim?: (line: Buffer) => Raw | undefined;
  /** Picks the items whose objects each check reads again, because more is now wanted of them. */
  readonly isIncomplete?: (item: Item) => boolean;
  /** For a `transform` that keeps notes: an object that it has seen in a list was deleted before that ended. No change may tell. */
  readonly onWithdrawn?: (key: string) => void;
  readonly log?: Pick<Logger, "info" | "warn">;
  /** The most objects in a page. Large objects come in smaller pages. Default 250. */
  readonly pageSize?: number;
  /** A silent watch is replaced at most 10 s after this. Default 30 s. */
  readonly maxWatchMs?: number;
  /**
   * A `check` this often repairs an event that was lost without a sign. It takes one such interval for each 10,000
   * items. 0 is never. Default 5 minutes.
   */
  readonly relistIntervalMs?: number;
}

export interface ReflectorChange<Item> {
  /** `namespace/name`, or the name alone for a cluster-scoped kind. */
  readonly key: string;
  /** Undefined where the item is new. */
  readonly previous: Item | undefined;
  /** Undefined where the object was deleted or is now dropped by the transform. */
  readonly current: Item | undefined;
}

export interface ReflectorStatus {
  /** A whole list has been loaded. Before that, a missing item means nothing. */
  readonly synced: boolean;
  /** Synced, and no failure since the watch last opened. */
  readonly fresh: boolean;
  /** Since the last list, event, bookmark or accepted watch; before any, since the start. */
  readonly sinceContactMs: number;
  /** 0 while fresh. */
  readonly staleForMs: number;
  /** Why it is not fresh. */
  readonly lastError: string | undefined;
  readonly lastErrorCode?: KubeErrorCode;
}

/** A check reads objects one by one up to this number, or this share of all. For more, a list is cheaper. */
const SINGLE_READS = { count: 20, share: 0.1, atOnce: 8 };
/** The wait for a watch is about what a check would cost, so it grows with the number of objects. */
const CATCH_UP = { msPerObject: 0.1, longestMs: 2000, stepMs: 10 };
const METADATA_PAGE_SIZE = 1000;
/** A custom resource's metadata costs the server nearly as much to list as the whole of it. */
const CHECKED_PER_INTERVAL = 10_000;

/**
 * A live copy of one kind. It starts at once, waits for a server or CRD that is not there yet, and
 * survives broken, silent and expired watches. A relist is swapped in whole before any listener runs.
 */
export class Reflector<Raw extends HasMetadata = KubeObject, Item = Raw> {
  #items = new Map<string, Item>();
  /** The version last seen of each object, dropped and lately deleted ones included. */
  #versions = new Map<string, string>();
  /** Set while a list runs. */
  #staged: StagedList<Raw, Item> | undefined;
  readonly #changes = new Listeners<ReflectorChange<Item>>();
  readonly #loop: ListWatch<Raw>;
  /** Callers waiting for a list that has not started yet. */
  #waiting: (() => void)[] = [];
  readonly #firstList: Promise<void>;
  readonly #selection: Selection;
  /** The last check that was asked for, and the same while it has not begun. */
  #lastCheck: Promise<void>;
  #nextCheck: Promise<void> | undefined;
  #lists = 0;
  #checkedVersion = "";
  /** Of the latest event, list or check. */
  #reachedVersion = "";
  #isSynced = false;
  #listedVersion = "";
  #contactMs: number;
  #problem:
    | { readonly sinceMs: number; readonly message: string | undefined; readonly code?: KubeErrorCode }
    | undefined;

  constructor(
    private readonly client: KubeClient,
    readonly type: ResourceType,
    private readonly options: ReflectorOptions<Raw, Item>,
  ) {
    const { namespace, labelSelector, fieldSelector, metadataOnly, signal } = options;
    this.#selection = { namespace, labelSelector, fieldSelector, metadataOnly };
    this.#contactMs = client.clock.nowMs();
    this.#problem = { sinceMs: this.#contactMs, message: undefined };
    this.#firstList = new Promise((resolve) => this.#waiting.push(resolve));
    this.#lastCheck = this.#firstList;
    this.#loop = new ListWatch<Raw>(
      {
        list: (cause, listSignal) => this.#list(cause, listSignal),
        currentVersion: (probeSignal) => this.#currentVersion(probeSignal),
        watch: (request) => this.#watch(request),
        maxWatchMs: () => options.maxWatchMs ?? 30_000,
        apply: (event) => this.#apply(event),
        onHealth: (problem) => this.#setHealth(problem),
      },
      client.clock,
    );
    inBackground(`the watch of ${type.kind}`, signal, () => this.#loop.run(signal));
    const { relistIntervalMs = 300_000 } = options;
    let intervals = 0;
    const checkIfDue = (): void => {
      if (++intervals * CHECKED_PER_INTERVAL < this.#items.size) return;
      intervals = 0;
      void this.#queueCheck();
    };
    if (relistIntervalMs > 0) every(client.clock, relistIntervalMs, signal, checkIfDue);
  }

  get synced(): boolean {
    return this.#isSynced;
  }

  /** By key. Do not hold the map across an `await`: a relist replaces it. */
  get items(): ReadonlyMap<string, Item> {
    return this.#items;
  }

  get(key: string): Item | undefined {
    return this.#items.get(key);
  }

  status(): ReflectorStatus {
    const nowMs = this.client.clock.nowMs();
    return {
      synced: this.#isSynced,
      fresh: this.#problem === undefined,
      sinceContactMs: nowMs - this.#contactMs,
      staleForMs: this.#problem ? nowMs - this.#problem.sinceMs : 0,
      lastError: this.#problem?.message,
      lastErrorCode: this.#problem?.code,
    };
  }

  /** Listeners run synchronously, also for each item of the first list. */
  onChange(listener: (change: ReflectorChange<Item>) => void): Cancel {
    return this.#changes.add(listener);
  }

  /** Resolves after the first list and its change callbacks. Rejects only when `signal` aborts. */
  whenSynced(signal: AbortSignal = this.options.signal): Promise<void> {
    return abortable(this.#firstList, signal);
  }

  /**
   * Lists again and runs the transform on everything. Resolves once a list that began after this
   * call is in place; calls made meanwhile share one list. Rejects only when `signal` aborts.
   */
  relist(signal: AbortSignal = this.options.signal): Promise<void> {
    const listed = new Promise<void>((resolve) => this.#waiting.push(resolve));
    this.#loop.relist("outdated");
    return abortable(listed, signal);
  }

  /**
   * Repairs what the watch has lost, while that goes on: it lists metadata, and reads the objects that differ.
   * Resolves once the copy is as new as this call. Rejects only when `signal` aborts.
   */
  check(signal: AbortSignal = this.options.signal): Promise<void> {
    return abortable(this.#queueCheck(), signal);
  }

  /**
   * Resolves once the watch has come as far as the server is now. A watch that is slow to get there, as that of a
   * quiet kind is, is checked instead. Rejects only when `signal` aborts.
   */
  async catchUp(signal: AbortSignal): Promise<void> {
    const version = await this.#currentVersion(signal).catch(() => undefined);
    if (!version) return this.check(signal);
    const isBehind = (): boolean => isOlderVersion(this.#reachedVersion, version);
    const patienceMs = Math.min(CATCH_UP.longestMs, this.#versions.size * CATCH_UP.msPerObject);
    for (let waitedMs = 0; isBehind() && waitedMs < patienceMs; waitedMs += CATCH_UP.stepMs)
      await sleep(this.client.clock, CATCH_UP.stepMs, signal);
    if (isBehind() || this.#problem) await this.check(signal);
  }

  /** Replaces each item by what `change` makes of it, without a request. */
  revise(change: (item: Item) => Item): void {
    for (const [key, previous] of this.#items) {
      const current = change(previous);
      if (current === previous) continue;
      this.#items.set(key, current);
      this.#emit({ key, previous, current });
    }
  }

  /** Takes in the answer to a write or a read, unless a later state is known. Older events cannot undo it. */
  observe(object: Raw): void {
    this.#staged?.observe(object);
    // The last list has the final word on anything older, such as an object that it no longer had.
    if (this.#isSynced && !isOlderVersion(identify(object)[1], this.#listedVersion)) this.#put(object, false);
  }

  #watch(request: WatchOptions<Raw>): AsyncIterable<WatchEvent<Raw>> {
    return this.client.watch<Raw>(this.type, { ...this.#selection, ...request, skim: this.options.skim });
  }

  async #currentVersion(signal: AbortSignal): Promise<string> {
    const { namespace } = this.options;
    // Without a namespace, the server would look for the name among all objects.
    const fieldSelector = namespace && EMPTY_LIST.fieldSelector;
    const probe = { ...EMPTY_LIST, fieldSelector, namespace, retries: 0, signal };
    return (await this.client.listPage(this.type, probe)).resourceVersion;
  }

  /** Never rejects. After a failure it lists whole, which is retried for as long as it takes. */
  #queueCheck(): Promise<void> {
    this.#nextCheck ??= this.#lastCheck.then(async () => {
      this.#nextCheck = undefined;
      const scope = childScope(this.options.signal);
      const isRepaired = await this.#repair(scope.signal).catch(() => false);
      scope.abort();
      if (!isRepaired) await new Promise<void>((resolve) => this.relist().then(resolve, () => undefined));
    });
    this.#lastCheck = this.#nextCheck;
    return this.#nextCheck;
  }

  /** Returns false where only a whole list will do. */
  async #repair(signal: AbortSignal): Promise<boolean> {
    const limit = Math.max(SINGLE_READS.count, this.#versions.size * SINGLE_READS.share);
    if (this.#incompleteKeys().length > limit) return false;
    const lists = this.#lists;
    const listing = await this.#listVersions(signal);
    const { behind, gone, hasDiverged } = differences(this.#versions, listing);
    const wanted = new Set([...behind, ...this.#incompleteKeys()]);
    const wentBack = isOlderVersion(listing.resourceVersion, this.#checkedVersion);
    if (hasDiverged || wentBack || wanted.size > limit || lists !== this.#lists) return false;
    this.#dropGone(gone, listing.resourceVersion);
    const reads = new Semaphore(SINGLE_READS.atOnce);
    const reread = async (key: string): Promise<void> => {
      const [name = "", namespace] = key.split("/").reverse();
      const { metadataOnly } = this.#selection;
      const known = this.#versions.get(key);
      const object = await this.client.find<Raw>(this.type, { namespace, name }, { signal, metadataOnly });
      if (lists !== this.#lists) return;
      if (object) this.#put(object, false, true);
      else if (this.#versions.get(key) === known) this.#put(stubOf(key, known ?? ""), true);
    };
    await Promise.all([...wanted].map((key) => reads.run(signal, () => reread(key))));
    // A list that is under way would replace what was read here by the items that it made or reused earlier.
    if (lists !== this.#lists || this.#staged) return false;
    this.#reach(listing.resourceVersion);
    return true;
  }

  #reach(version: string): void {
    if (isOlderVersion(this.#reachedVersion, version)) this.#reachedVersion = version;
  }

  #incompleteKeys(): string[] {
    const { isIncomplete } = this.options;
    return isIncomplete ? [...this.#items].flatMap(([key, item]) => (isIncomplete(item) ? [key] : [])) : [];
  }

  async #listVersions(signal: AbortSignal): Promise<Listing> {
    const versions = new Map<string, string>();
    const selection = { ...this.#selection, metadataOnly: true, limit: METADATA_PAGE_SIZE };
    const take = ({ items }: Page<Raw>): void => {
      for (const object of items) versions.set(...identify(object));
    };
    return { resourceVersion: await this.#readPages(selection, signal, take), versions };
  }

  /** A deleted object keeps a version until the next check, so that an event that is late cannot bring it back. */
  #dropGone(keys: readonly string[], listedVersion: string): void {
    if (isOlderVersion(this.#listedVersion, this.#checkedVersion)) this.#listedVersion = this.#checkedVersion;
    for (const key of keys) {
      const version = this.#versions.get(key) ?? "";
      if (this.#items.has(key)) this.#put(stubOf(key, listedVersion), true);
      else if (!isOlderVersion(this.#checkedVersion, version)) this.#versions.delete(key);
    }
    this.#checkedVersion = listedVersion;
  }

  async #list(cause: ListCause, signal: AbortSignal): Promise<string> {
    const waiting = this.#waiting.length;
    const reuses = cause === "outdated" && waiting === 0;
    const staged = new StagedList<Raw, Item>(
      (key, version, object) =>
        reuses && this.#versions.get(key) === version ? this.#items.get(key) : this.#transform(key, object),
      this.options.onWithdrawn,
    );
    const followed: FollowedList<Raw> = {
      watch: (resourceVersion, within) => this.#watch({ resourceVersion, signal: within }),
      apply: (object, isDeleted) => staged.addEvent(object, isDeleted),
    };
    const follower = new ListFollower(followed, this.client.clock, signal);
    this.#staged = staged;
    try {
      const resourceVersion = await this.#readPages(this.#selection, signal, (page) => {
        staged.addPage(page.items);
        if (page.continueToken) follower.notePage(page.resourceVersion);
      });
      staged.finish(resourceVersion);
      [this.#listedVersion, this.#checkedVersion] = [resourceVersion, resourceVersion];
      this.#reachedVersion = follower.reached ?? resourceVersion;
      this.#lists++;
      this.#swap(staged);
      for (const resolve of this.#waiting.splice(0, waiting)) resolve();
      return this.#reachedVersion;
    } finally {
      follower.stop();
      this.#staged = undefined;
    }
  }

  async #readPages(
    selection: ListOptions,
    signal: AbortSignal,
    take: (page: Page<Raw>) => void,
  ): Promise<string> {
    const options = { limit: this.options.pageSize ?? 250, ...selection, signal, retries: 0 };
    let resourceVersion = "";
    for await (const page of this.client.pages<Raw>(this.type, options)) {
      this.#contactMs = this.client.clock.nowMs();
      take(page);
      resourceVersion = page.resourceVersion;
    }
    return resourceVersion;
  }

  #swap({ items, versions }: StagedList<Raw, Item>): void {
    const changes: ReflectorChange<Item>[] = [];
    for (const [key, previous] of this.#items)
      if (!items.has(key)) changes.push({ key, previous, current: undefined });
    for (const [key, current] of items) {
      const previous = this.#items.get(key);
      const mayBeSame = previous !== undefined && this.#versions.get(key) === versions.get(key);
      if (mayBeSame && (previous === current || isDeepStrictEqual(previous, current)))
        items.set(key, previous);
      else changes.push({ key, previous, current });
    }
    [this.#items, this.#versions, this.#isSynced] = [items, versions, true];
    for (const change of changes) this.#emit(change);
  }

  #apply(event: WatchEvent<Raw>): void {
    this.#contactMs = this.client.clock.nowMs();
    if (event.type !== "BOOKMARK") this.#put(event.object, event.type === "DELETED");
    this.#reach(event.object.metadata.resourceVersion ?? "");
  }

  #put(object: HasMetadata, isDeleted: boolean, isReread = false): void {
    const [key, version] = identify(object);
    const known = this.#versions.get(key) ?? "";
    if (
      isOlderVersion(version, known) ||
      (version === known && !isDeleted && !(isReread && this.#items.has(key)))
    )
      return;
    this.#versions.set(key, version);
    const previous = this.#items.get(key);
    const current = isDeleted ? undefined : this.#transform(key, object as Raw);
    if (current === previous) return;
    if (current === undefined) this.#items.delete(key);
    else this.#items.set(key, current);
    this.#emit({ key, previous, current });
  }

  #transform(key: string, object: Raw): Item | undefined {
    try {
      return this.options.transform ? this.options.transform(object) : (object as unknown as Item);
    } catch (err) {
      this.options.log?.warn({ err, kind: this.type.kind, key }, "cannot read an object");
      return this.#items.get(key);
    }
  }

  #emit(change: ReflectorChange<Item>): void {
    try {
      this.#changes.emit(change);
    } catch (err) {
      this.options.log?.warn({ err, kind: this.type.kind, key: change.key }, "a change listener failed");
    }
  }

  #setHealth(problem: { readonly error: unknown } | undefined): void {
    const before = this.#problem;
    const nowMs = this.client.clock.nowMs();
    const { log } = this.options;
    if (problem) {
      const code = isKubeError(problem.error) ? problem.error.code : undefined;
      this.#problem = { sinceMs: before?.sinceMs ?? nowMs, message: describeError(problem.error), code };
      if (before?.message === this.#problem.message) return;
      log?.warn({ err: problem.error, kind: this.type.kind }, "cannot follow a kind; retrying");
    } else {
      [this.#problem, this.#contactMs] = [undefined, nowMs];
      if (before?.message) log?.info({ kind: this.type.kind }, "following a kind again");
    }
  }
}

function stubOf(key: string, resourceVersion: string): HasMetadata {
  return { metadata: { name: key, resourceVersion } };
}
