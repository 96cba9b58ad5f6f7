import type { Catalog } from "@flotilla/kube";
import type { CacheState, ResourceRef } from "@flotilla/proto";
import { type Bodies, type Body, childScope, describeError, type Release } from "@flotilla/runtime";
import type { AppChange, AppView, LiveObject, Lookup, ViewRequest } from "../api.ts";
import type { ApiTracker } from "../feed/api-tracker.ts";
import { describeFeeds } from "../feed/describe.ts";
import type { Feed, FeedState } from "../feed/feed.ts";
import type { Coverage } from "../feed/feed-plan.ts";
import type { FeedSet } from "../feed/feed-set.ts";
import type { Namespaces } from "../feed/namespaces.ts";
import type { Reader } from "../feed/reader.ts";
import type { Entry } from "../store/entry.ts";
import type { Intake } from "../store/intake.ts";
import { STATEFUL_SET } from "../store/owners.ts";
import type { Store } from "../store/store.ts";
import type { Gap, Hydrator } from "./hydrator.ts";
import type { Interests } from "./interests.ts";
import { type Placement, place } from "./placement.ts";
import { bodyAt, toLiveObject, toNodes, ViewedObject } from "./present.ts";

export interface ViewContext {
  readonly store: Store;
  readonly intake: Intake;
  readonly bodies: Pick<Bodies, "keep" | "hold" | "limitBytes">;
  readonly feeds: FeedSet;
  readonly namespaces: Namespaces;
  readonly apis: ApiTracker;
  readonly reader: Reader;
  readonly hydrator: Hydrator;
  readonly interests: Interests;
  coverage(): Coverage;
  failing(): readonly Feed[];
  /** Resolves when `isDone` holds after some change of state, or at `untilMs`. */
  waitUntil(isDone: () => boolean, untilMs: number, signal: AbortSignal): Promise<void>;
}

/** An app's part of the store at one moment. It is void after any `await`. */
interface Survey {
  readonly placements: readonly Placement[];
  readonly extra: readonly Entry[];
  readonly tree: ReadonlySet<Entry>;
  /** Without these, the app cannot be compared, or cannot know what to prune. */
  readonly needed: ReadonlySet<Feed>;
  /** These only feed its tree. */
  readonly shown: ReadonlySet<Feed>;
  /** For the needed and shown feeds, the app's namespaces that were adopted and have not been listed yet. */
  readonly unlisted: ReadonlyMap<Feed, readonly string[]>;
}

const HYDRATION_ROUNDS = 3;
const NONE_UNLISTED: Survey["unlisted"] = new Map();
/** A desired kind that is not served makes the cache ask again, unless it has just done so. */
const REDISCOVER_AFTER_MS = 1000;

/** The making of one view. */
export class Viewer<Details> {
  /** Objects of uncached kinds, by their place in the request. */
  readonly #fetched = new Map<number, LiveObject | undefined>();
  /** The bodies that it has gathered so far, which fetching the rest must not push out. */
  readonly #held = new Map<Body, Release>();
  #heldBytes = 0;
  #failure: unknown;

  constructor(
    private readonly context: ViewContext,
    private readonly app: string,
    private readonly request: ViewRequest,
  ) {}

  async run(untilMs: number, signal: AbortSignal): Promise<AppView<Details>> {
    try {
      return await this.#gather(untilMs, signal);
    } finally {
      // A read that ends later must hold nothing.
      this.#heldBytes = Number.POSITIVE_INFINITY;
      for (const release of this.#held.values()) release();
    }
  }

  async #gather(untilMs: number, signal: AbortSignal): Promise<AppView<Details>> {
    const { apis, feeds, waitUntil } = this.context;
    for (const kind of [...this.request.desired, ...(this.request.otherKinds ?? [])]) feeds.want(kind);
    await waitUntil(() => apis.catalog !== undefined || apis.error !== undefined, untilMs, signal);
    if (!apis.catalog) return this.#withoutCatalog();
    const known = apis.catalog;
    const isUnknown = this.request.desired.some(
      ({ group, kind, version }) => !known.find(group, kind, version),
    );
    if (isUnknown && apis.ageMs > REDISCOVER_AFTER_MS && apis.error === undefined) await apis.refresh(signal);

    const catalog = (): Catalog => apis.catalog ?? known;
    let survey = this.#survey(catalog());
    const awaited = this.request.everyKind ? [...feeds.all()] : [...survey.needed];
    const isSettled = (): boolean =>
      awaited.every((feed) => feed.state !== "loading" && feed.state === feed.shownState);
    if (!isSettled()) {
      await waitUntil(isSettled, untilMs, signal);
      survey = this.#survey(catalog());
    }
    if (unlistedNeeds(survey).length > 0) {
      const lists = unlistedNeeds(survey).map(
        ([feed, lacking]) =>
          (within: AbortSignal) =>
            this.context.namespaces.list(feed, lacking, within),
      );
      await this.#perform(lists, signal);
      survey = this.#survey(catalog());
    }
    for (let round = 0; round < HYDRATION_ROUNDS && this.#failure === undefined; round++) {
      const reads = this.#readsFor(survey);
      if (reads.length === 0) break;
      for (const entry of survey.tree) this.#hold(entry);
      await this.#perform(reads, signal);
      survey = this.#survey(catalog());
    }
    return this.#present(survey);
  }

  /** An app that is too large for the store's limit holds no more than that. */
  #hold(entry: Entry | undefined): void {
    const { bodies } = this.context;
    for (const body of [entry?.content?.body, entry?.content?.converted?.body]) {
      if (!body?.isPacked || this.#held.has(body) || this.#heldBytes >= bodies.limitBytes) continue;
      this.#held.set(body, bodies.hold([body]));
      this.#heldBytes += body.keptBytes;
    }
  }

  #withoutCatalog(): AppView<Details> {
    const { error } = this.context.apis;
    const reason = error === undefined ? "waiting for the cluster to name its APIs" : describeError(error);
    this.context.interests.declare(this.app, [], undefined).needsRetry = true;
    return {
      state: error === undefined ? "loading" : "failed",
      message: reason,
      warning: undefined,
      desired: this.request.desired.map(() => ({ state: "unknown", reason })),
      extra: [],
      nodes: [],
      isTreeComplete: false,
      orphans: [],
    };
  }

  #survey(catalog: Catalog): Survey {
    const { store, feeds, interests, coverage } = this.context;
    const placements = this.request.desired.map((ref) => place(ref, catalog, feeds, coverage()));
    const cached = placements.filter((placement) => placement.from === "cache");
    interests.declare(
      this.app,
      cached.map(({ ref }) => ref),
      this.request.orphansIn,
    );
    const desired = new Set(cached.flatMap(({ ref }) => store.find(ref) ?? []));
    const extra = store.trackedBy(this.app).filter((entry) => !desired.has(entry));
    const tree = store.withDescendants([...desired, ...extra]);

    const needed = new Set(cached.map(({ feed }) => feed));
    const need = (feed: Feed | undefined): void => void (feed && feed.state !== "denied" && needed.add(feed));
    for (const kind of this.request.otherKinds ?? []) feeds.of(kind).forEach(need);
    for (const { bucket, owners } of extra) {
      need(feeds.covering(bucket.table, bucket.namespace));
      // This claim is the app's to prune only if no StatefulSet made it.
      if (owners?.[0]?.isClaim) need(feeds.covering(STATEFUL_SET, bucket.namespace));
    }
    const shown = new Set<Feed>();
    for (const { table, namespace } of new Set(Array.from(tree, (entry) => entry.bucket))) {
      for (const feed of [feeds.covering(table, namespace), ...feeds.childrenOf(table, namespace)]) {
        if (feed && !needed.has(feed)) shown.add(feed);
      }
    }
    for (const feed of needed) feeds.want(feed.type);
    const unlisted = this.#adopt(cached, tree, [...needed, ...shown]);
    return { placements, extra, tree, needed, shown, unlisted };
  }

  #adopt(
    desired: readonly { readonly ref: ResourceRef }[],
    tree: ReadonlySet<Entry>,
    feeds: readonly Feed[],
  ): Survey["unlisted"] {
    const { namespaces } = this.context;
    if (!namespaces.share) return NONE_UNLISTED;
    const foreign = namespaces.adopt([
      this.request.orphansIn ?? "",
      ...desired.map(({ ref }) => ref.namespace),
      ...Array.from(tree, ({ bucket }) => bucket.namespace),
    ]);
    const lacking = feeds.map((feed) => [feed, namespaces.unlisted(feed, foreign)] as const);
    return new Map(lacking.filter(([, unlisted]) => unlisted.length > 0));
  }

  #readsFor(survey: Survey): ((signal: AbortSignal) => Promise<void>)[] {
    const { reader, hydrator, feeds, bodies } = this.context;
    const reads = survey.placements.flatMap((placement, index) => {
      if (placement.from !== "server" || this.#fetched.has(index)) return [];
      const { type, ref } = placement;
      return async (signal: AbortSignal): Promise<void> => {
        const object = await reader.fetch({ type, namespace: ref.namespace }, ref.name, signal);
        this.#fetched.set(index, object && ViewedObject.of(object, bodies.keep(object)));
      };
    });
    const gaps = this.#gaps(survey, this.request.acceptsDropped);
    for (const feed of new Set(gaps.map((gap) => gap.feed))) feeds.want(feed.type);
    const onRead = ({ entry: { bucket, name } }: Gap): void => this.#hold(bucket.entries.get(name));
    return gaps.length > 0 ? [...reads, (signal) => hydrator.fill(gaps, signal, onRead)] : reads;
  }

  #gaps({ placements, extra, tree }: Survey, acceptsDropped = false): Gap[] {
    const { store, feeds, intake } = this.context;
    const willDo = (body: Body | undefined): boolean =>
      body !== undefined && (acceptsDropped || body.isAtHand);
    const gaps: Gap[] = [];
    const managed = new Set(extra);
    for (const placement of placements) {
      const entry =
        placement.from === "cache" && placement.feed.isLoaded ? store.find(placement.ref) : undefined;
      if (!entry || placement.from !== "cache") continue;
      managed.add(entry);
      const { feed, version } = placement;
      if (version !== feed.type.version && !willDo(bodyAt(entry, version)))
        gaps.push({ entry, feed, version });
    }
    for (const entry of tree) {
      const { content, bucket } = entry;
      const isManaged = managed.has(entry);
      if (isManaged ? willDo(content?.body) : content?.described || !intake.rules.hasDetails(bucket.table))
        continue;
      const feed = feeds.covering(bucket.table, bucket.namespace);
      // A descendant's details are not worth waiting for a server that is in trouble.
      if (feed?.state === "fresh" || (isManaged && feed?.isLoaded))
        gaps.push({ entry, feed, version: feed.type.version });
    }
    return gaps;
  }

  async #perform(
    reads: readonly ((signal: AbortSignal) => Promise<void>)[],
    signal: AbortSignal,
  ): Promise<void> {
    const scope = childScope(signal);
    try {
      await Promise.all(reads.map((read) => read(scope.signal)));
    } catch (error) {
      signal.throwIfAborted();
      this.#failure = error;
    } finally {
      scope.abort();
    }
  }

  #present(survey: Survey): AppView<Details> {
    const { store, failing } = this.context;
    const desired = survey.placements.map((placement, index) => this.#lookUp(placement, index, survey));
    const extra = survey.extra.flatMap((entry) => toLiveObject(entry, entry.bucket.table.version) ?? []);
    const [state, message] = this.#judge(survey, desired, extra);
    const staleInTree = [...survey.shown].filter((feed) => feed.shownState === "stale");
    const others = [...new Set([...staleInTree, ...failing()])].filter((feed) => !survey.needed.has(feed));
    this.#remember(survey, desired);
    return {
      state,
      message,
      warning: others.length > 0 ? describeFeeds(others) : undefined,
      desired,
      extra,
      nodes: toNodes(store, survey.tree),
      isTreeComplete: [...survey.shown].every(
        (feed) => feed.state !== "loading" && !survey.unlisted.has(feed),
      ),
      hasUnwatched: this.#fetched.size > 0,
      orphans: toNodes(store, this.#orphans()),
    };
  }

  #lookUp(placement: Placement, index: number, { unlisted }: Survey): Lookup {
    if (placement.from === "nowhere") return placement.lookup;
    if (placement.from === "server") {
      if (!this.#fetched.has(index)) return this.#unread(placement.ref);
      const live = this.#fetched.get(index);
      return live ? { state: "present", live } : { state: "absent" };
    }
    if (!placement.feed.isLoaded) return { state: "unknown", reason: describeFeeds([placement.feed]) };
    const entry = this.context.store.find(placement.ref);
    if (!entry && unlisted.get(placement.feed)?.includes(placement.ref.namespace))
      return this.#unread(placement.ref);
    if (!entry) return { state: "absent" };
    const live = toLiveObject(entry, placement.version);
    return live ? { state: "present", live } : this.#unread(placement.ref);
  }

  #unread({ kind, name }: { readonly kind: string; readonly name: string }): Lookup {
    const cause =
      this.#failure === undefined ? "it changes faster than it can be fetched" : describeError(this.#failure);
    return { state: "unknown", reason: `cannot read ${kind} ${name}: ${cause}` };
  }

  #judge(
    survey: Survey,
    desired: readonly Lookup[],
    extra: readonly LiveObject[],
  ): [CacheState, string | undefined] {
    const isLoading = (placement: Placement | undefined): boolean =>
      placement?.from === "cache" && placement.feed.state === "loading";
    const failed = desired.find(
      (lookup, index) => lookup.state === "unknown" && !isLoading(survey.placements[index]),
    );
    if (failed?.state === "unknown") return ["failed", failed.reason];
    const awaited = [...(this.request.everyKind ? this.context.feeds.all() : survey.needed)];
    const loading = awaited.filter((feed) => feed.state === "loading");
    if (loading.length > 0) return ["loading", describeFeeds(loading)];
    const stale = [...survey.needed].filter((feed) => feed.state !== "fresh");
    if (stale.length > 0) return ["stale", describeFeeds(stale)];
    const [[feed, namespaces] = []] = unlistedNeeds(survey);
    if (feed) return ["stale", `${feed.label} has yet to be listed in ${namespaces?.join(", ")}`];
    if (extra.length < survey.extra.length) {
      return [
        "stale",
        `cannot read every tracked object: ${describeError(this.#failure ?? "they keep changing")}`,
      ];
    }
    return ["fresh", undefined];
  }

  #remember(survey: Survey, desired: readonly Lookup[]): void {
    const { interests, feeds, apis } = this.context;
    const seen = new Map<Feed, { state: FeedState; change: AppChange }>();
    for (const feed of survey.shown) seen.set(feed, { state: feed.shownState, change: "descendants" });
    const loading = this.request.everyKind ? [...feeds.all()].filter((feed) => feed.state === "loading") : [];
    for (const feed of [...survey.needed, ...loading])
      seen.set(feed, { state: feed.state, change: "managed" });
    const hasUnserved = survey.placements.some(
      (placement, index) => placement.from === "nowhere" && desired[index]?.state !== "excluded",
    );
    const needsRetry =
      this.#failure !== undefined || survey.unlisted.size > 0 || this.#gaps(survey, true).length > 0;
    interests.record(this.app, { feeds: seen, hasUnserved, needsRetry });
    if (hasUnserved) apis.hurry();
  }

  *#orphans(): Generator<Entry> {
    const { store, interests, namespaces } = this.context;
    if (this.request.orphansIn === undefined) return;
    for (const bucket of store.bucketsIn(this.request.orphansIn)) {
      for (const entry of bucket.entries.values()) {
        const isClaimed =
          bucket.pins?.has(entry.name) || (entry.app !== undefined && interests.apps.has(entry.app));
        if (isClaimed || store.hasOwner(entry)) continue;
        const { table, namespace } = bucket;
        const ref = { group: table.group, kind: table.kind, namespace, name: entry.name };
        if (!namespaces.share?.isClaimed(ref, entry.app)) yield entry;
      }
    }
  }
}

function unlistedNeeds({ unlisted, needed }: Survey): [Feed, readonly string[]][] {
  return [...unlisted].filter(([feed]) => needed.has(feed));
}
