import {
  describeKind,
  isKubeError,
  Kinds,
  type KubeClient,
  type ListCause,
  ListWatch,
  type ServedType,
  type WatchEvent,
} from "@flotilla/kube";
import type { CacheState, KubeObject, Settings } from "@flotilla/proto";
import {
  type Cancel,
  childScope,
  describeError,
  hasCode,
  inBackground,
  type Scope,
  sleep,
} from "@flotilla/runtime";
import type { Doubt } from "../audit/doubt.ts";
import type { ListPriority } from "../budget/list-gate.ts";
import type { MemoryBudget } from "../budget/memory-budget.ts";
import type { CacheFlags } from "../flags.ts";
import { isBefore, type Table, toVersion, type Version, weightOf } from "../store/entry.ts";
import type { Intake } from "../store/intake.ts";
import { isKind, STATEFUL_SET } from "../store/owners.ts";
import { overBudget, type Reader, type ReadTarget, type ScanOptions } from "./reader.ts";

/** `denied`: the kind may not be listed, and `resource.respectRBAC` says to do without it. */
export type FeedState = CacheState | "denied";

export interface FeedContext {
  readonly client: KubeClient;
  readonly reader: Reader;
  readonly intake: Intake;
  readonly memory: MemoryBudget;
  readonly flags: CacheFlags;
  readonly doubt: Pick<Doubt, "isRaised">;
  readonly signal: AbortSignal;
  respectRbac(): Settings["respectRbac"];
  /** Awaited between the pages of a first list. */
  giveWay(feed: Feed, signal: AbortSignal): Promise<void>;
  onEvent(feed: Feed, event: WatchEvent): void;
  /** A later list has found that an object came, changed or went without an event. */
  onRelisted(feed: Feed, name: string): void;
  /** Also runs when a stale feed has been so for `STALE_GRACE_MS`, and when a failing one fails again. */
  onState(feed: Feed, error: unknown): void;
}

/** A watch that reconnects within this time is not reported in any app's status. */
export const STALE_GRACE_MS = 2000;
const DEFAULT_WATCH_MS = 60_000;
const UNWANTED_WATCH_FACTOR = 5;
/** For a watch whose silence the audit would notice. */
const TRUSTED_WATCH_MS = 45 * 60_000;
const MEMORY_RETRY_MS = 30_000;

/** Keeps one kind current, in one namespace or in all. */
export class Feed implements ReadTarget {
  readonly #loop: ListWatch<KubeObject>;
  #scope: Scope | undefined;
  #state: FeedState = "loading";
  #error: unknown;
  #isWanted = false;
  #isSpotChecked = false;
  /** The open watch was asked for as a trusted one. */
  #isWatchLong = false;
  #isWithinGrace = false;
  #cancelGrace: Cancel | undefined;
  /** Raised by `invalidate`. The feed is stale until a list that began after that is in. */
  #invalidations = 0;
  #listedInvalidations = 0;
  #lacksRoom = false;
  #listedVersion: Version | undefined;
  /** Set while a list runs: the oldest new object that the answer to a write has brought meanwhile. */
  #answeredDuringList: { oldest?: Version } | undefined;

  constructor(
    readonly type: ServedType,
    readonly table: Table,
    readonly namespace: string | undefined,
    private readonly context: FeedContext,
  ) {
    const { client, reader } = context;
    this.#loop = new ListWatch<KubeObject>(
      {
        list: (cause, signal) => this.#list(cause, signal),
        currentVersion: (signal) => reader.currentVersion(this, this.#priority(), signal),
        watch: (request) => client.watch(type, { ...request, namespace, metadataOnly: !this.#needsBodies }),
        maxWatchMs: () => this.#nextWatchMs(),
        // A CRD's group always has a dot.
        mayChangeSchema: () => this.#isWanted && type.group.includes("."),
        apply: (event) => this.#apply(event),
        onHealth: (problem) => (problem ? this.#fail(problem.error) : this.#recover()),
      },
      client.clock,
    );
  }

  get state(): FeedState {
    return this.#state;
  }

  /** The state for people to see: a moment's staleness does not show. */
  get shownState(): FeedState {
    return this.#isWithinGrace ? "fresh" : this.#state;
  }

  /** The store holds a whole list, so what is not in it did not exist. */
  get isLoaded(): boolean {
    return this.#state === "fresh" || this.#state === "stale";
  }

  /** An app uses the kind, so its events come whole and, in doubt, its watch is renewed sooner. */
  get isWanted(): boolean {
    return this.#isWanted;
  }

  get label(): string {
    return describeKind(this.type) + (this.namespace ? ` in ${this.namespace}` : "");
  }

  /** How many objects a list of it reads. */
  get size(): number {
    const { table, namespace } = this;
    return table
      .bucketsIn(namespace)
      .reduce((sum, { entries }) => sum + entries.size, table.leftOutIn(namespace));
  }

  /** An estimate, which visits every entry. */
  weighBytes(): number {
    return this.table
      .bucketsIn(this.namespace)
      .reduce((sum, { entries }) => sum + weightOf(entries.values()), 0);
  }

  /** Its last attempt failed, and not merely because a watch was too old to resume. */
  get isFailing(): boolean {
    return this.#error !== undefined && !isKubeError(this.#error, "Expired");
  }

  /** The server has answered 404 for the kind. */
  get isGone(): boolean {
    return isKubeError(this.#error, "NotFound");
  }

  /** Why it is not fresh. */
  get reason(): string {
    if (this.#error !== undefined) return describeError(this.#error);
    return this.#state === "loading" ? "its first list is running" : "it is being listed again";
  }

  /** How much a list needs that only checks what is there. */
  get checkedBodies(): ScanOptions["bodies"] {
    return isKind(this.type, STATEFUL_SET) ? "always" : "never";
  }

  isCurrent(): boolean {
    return !this.#scope?.signal.aborted;
  }

  /** A part of this feed, for a read beside its own. */
  within(namespace: string | undefined, version: string = this.type.version): ReadTarget {
    const isCurrent = (): boolean => this.isCurrent() && this.isLoaded;
    return {
      type: { ...this.type, version },
      table: this.table,
      namespace: namespace || this.namespace,
      isCurrent,
    };
  }

  start(): void {
    if (this.#scope) return;
    this.#scope = childScope(this.context.signal);
    const { signal } = this.#scope;
    inBackground(`the watch of ${this.label}`, signal, () => this.#loop.run(signal));
  }

  /** Ends the feed and forgets its objects. */
  stop(): void {
    this.#scope ??= childScope();
    this.#scope.abort();
    this.#cancelGrace?.();
    this.context.intake.evict(this.table, this.namespace);
  }

  want(): void {
    if (this.#isWanted) return;
    this.#isWanted = true;
    if (this.#scope) this.#loop.rewatch();
    else this.start();
  }

  /** The audit reads some of the kind's objects one by one, and so would miss a new one if the watch fell silent. */
  setSpotChecked(isSpotChecked: boolean): void {
    this.#isSpotChecked = isSpotChecked;
    this.reviewWatch();
  }

  /** Replaces a long watch by a short one, if the audit no longer vouches for it. */
  reviewWatch(): void {
    if (this.#isWatchLong && !this.#isTrusted) this.#loop.rewatch();
  }

  /** Lists again in the background. The feed stays as fresh as it was. */
  relist(): void {
    if (this.isLoaded) this.#loop.relist("outdated");
  }

  /**
   * The answer to a write has brought an object that the store lacked. If that is no newer than a list, it may
   * have been deleted before the list, and the watch would never say so. Another list settles it.
   */
  noteAnswered(version: Version): void {
    const during = this.#answeredDuringList;
    if (during && (during.oldest === undefined || isBefore(version, during.oldest))) during.oldest = version;
    if (this.#isCoveredByList(version)) this.relist();
  }

  /** Lists again, and trusts nothing of what it has until then. */
  invalidate(): void {
    if (!this.#scope) return;
    this.#invalidations++;
    if (this.#state === "fresh") this.#setState("stale", undefined);
    this.#loop.relist("distrusted");
  }

  retryNow(): void {
    this.#loop.retryNow();
  }

  /** Gives the kind's memory back. It loads again when there is room. */
  shed(): void {
    this.#lacksRoom = true;
    this.#setState("failed", overBudget());
    this.context.intake.evict(this.table, this.namespace);
    this.#loop.relist("distrusted");
  }

  /** StatefulSets are always read whole: only their bodies tell which claims are theirs, and so not to be pruned. */
  get #needsBodies(): boolean {
    return this.#isWanted || isKind(this.type, STATEFUL_SET);
  }

  get #isTrusted(): boolean {
    const { flags, doubt } = this.context;
    return flags.watchTimeoutMs === undefined && !doubt.isRaised && !this.#isSpotChecked;
  }

  #nextWatchMs(): number {
    const { watchTimeoutMs = DEFAULT_WATCH_MS } = this.context.flags;
    this.#isWatchLong = this.#isTrusted;
    if (this.#isWatchLong) return TRUSTED_WATCH_MS;
    return watchTimeoutMs * (this.#isWanted ? 1 : UNWANTED_WATCH_FACTOR);
  }

  #isCoveredByList(version: Version | undefined): boolean {
    const listed = this.#listedVersion;
    return version !== undefined && listed !== undefined && (version === listed || isBefore(version, listed));
  }

  #priority(): ListPriority {
    if (isKubeError(this.#error, "Timeout")) return "retry";
    return this.#isWanted ? "needed" : "background";
  }

  #bodies(cause: ListCause): ScanOptions["bodies"] {
    // After an expired watch most objects are unchanged, and keep the bodies that they have.
    const expectsUse = this.#isWanted && cause !== "outdated";
    return expectsUse && this.checkedBodies === "never" ? "whileUseful" : this.checkedBodies;
  }

  async #list(cause: ListCause, signal: AbortSignal): Promise<string> {
    await this.#waitForRoom(signal);
    const invalidations = this.#invalidations;
    const answered: { oldest?: Version } = {};
    this.#answeredDuringList = answered;
    let pages = 0;
    try {
      const resourceVersion = await this.context.reader.scan(this, {
        bodies: this.#bodies(cause),
        priority: () => this.#priority(),
        pace: async () => {
          if (pages++ > 0 && this.#state === "loading") await this.context.giveWay(this, signal);
        },
        onDifference:
          this.#state === "loading" ? undefined : ({ name }) => this.context.onRelisted(this, name),
        isDistrustful: cause === "distrusted" || invalidations > this.#listedInvalidations,
        signal,
      });
      this.#listedInvalidations = invalidations;
      this.#listedVersion = toVersion(resourceVersion);
      if (this.#isCoveredByList(answered.oldest)) this.#loop.relist("outdated");
      return resourceVersion;
    } catch (error) {
      if (hasCode(error, "memory-budget")) this.#lacksRoom = true;
      if (isKubeError(error, "Forbidden") && (await this.#isDenied(signal))) this.#deny(error);
      throw error;
    } finally {
      this.#answeredDuringList = undefined;
    }
  }

  async #waitForRoom(signal: AbortSignal): Promise<void> {
    if (!this.#lacksRoom) return;
    const { client, memory } = this.context;
    do await sleep(client.clock, MEMORY_RETRY_MS, signal);
    while (memory.pressure().level !== "normal");
    this.#lacksRoom = false;
  }

  async #isDenied(signal: AbortSignal): Promise<boolean> {
    const mode = this.context.respectRbac();
    if (mode !== "strict") return mode === "normal";
    const resourceAttributes = {
      group: this.type.group,
      resource: this.type.plural,
      namespace: this.namespace,
      verb: "list",
    };
    const review = {
      apiVersion: "authorization.k8s.io/v1",
      kind: "SelfSubjectAccessReview",
      metadata: {},
      spec: { resourceAttributes },
    };
    const { status } = await this.context.client.create(Kinds.selfSubjectAccessReview, review, { signal });
    return (status as { allowed?: boolean } | undefined)?.allowed === false;
  }

  #deny(error: unknown): void {
    this.#setState("denied", error);
    this.context.intake.evict(this.table, this.namespace);
  }

  #apply(event: WatchEvent): void {
    const { intake, onEvent } = this.context;
    if (event.type === "DELETED") intake.tally(this.table, event.object, -1);
    if (event.type === "DELETED") intake.withdraw(this.table, event.object);
    else if (event.type !== "BOOKMARK") intake.offer(this.table, event.object);
    if (event.type === "ADDED") intake.tally(this.table, event.object, 1);
    onEvent(this, event);
  }

  #recover(): void {
    this.#setState(this.#invalidations > this.#listedInvalidations ? "stale" : "fresh", undefined);
  }

  #fail(error: unknown): void {
    // `#deny` has dealt with this very error. Any other says nothing new about access.
    const staysDenied =
      this.#state === "denied" && (error === this.#error || !isKubeError(error, "Forbidden"));
    if (!staysDenied) this.#setState(this.isLoaded ? "stale" : "failed", error);
  }

  #setState(state: FeedState, error: unknown): void {
    if (state !== this.#state) {
      this.#cancelGrace?.();
      this.#isWithinGrace = this.#state === "fresh" && state === "stale";
      if (this.#isWithinGrace)
        this.#cancelGrace = this.context.client.clock.setTimer(STALE_GRACE_MS, () => this.#endGrace());
    }
    [this.#state, this.#error] = [state, error];
    this.context.onState(this, error);
  }

  #endGrace(): void {
    this.#isWithinGrace = false;
    this.context.onState(this, undefined);
  }
}
