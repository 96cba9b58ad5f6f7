import type { Catalog, ServedType } from "@flotilla/kube";
import type { GroupKind } from "../api.ts";
import { kindKey } from "../store/entry.ts";
import type { Store } from "../store/store.ts";
import { Feed, type FeedContext } from "./feed.ts";
import { type Coverage, scopesOf, watchableTypes } from "./feed-plan.ts";

interface KindFeeds {
  readonly type: ServedType;
  readonly byNamespace: Map<string | undefined, Feed>;
}

/** The kinds that each kind creates. Trees show them, so an app that has the parent kind needs them cached. */
const CHILD_KINDS: Readonly<Record<string, readonly string[]>> = {
  "apps/Deployment": ["apps/ReplicaSet", "/Pod"],
  "argoproj.io/Rollout": ["apps/ReplicaSet", "/Pod"],
  "apps/ReplicaSet": ["/Pod"],
  "apps/StatefulSet": ["/Pod"],
  "apps/DaemonSet": ["/Pod"],
  "batch/CronJob": ["batch/Job", "/Pod"],
  "batch/Job": ["/Pod"],
  "/Service": ["discovery.k8s.io/EndpointSlice", "/Endpoints"],
};

/** A cluster's feeds: one for each kind and namespace that its settings cover. */
export class FeedSet {
  readonly #kinds = new Map<string, KindFeeds>();
  /** Kinds that apps have asked for. They are remembered, as a kind may come only later. */
  readonly #wanted = new Set<string>();
  /** Those of them that an app cannot sync without, unlike the kinds that only its tree shows. */
  readonly #needed = new Set<string>();

  constructor(
    private readonly store: Store,
    private readonly context: FeedContext,
  ) {}

  get kindCount(): number {
    return this.#kinds.size;
  }

  *all(): Generator<Feed> {
    for (const { byNamespace } of this.#kinds.values()) yield* byNamespace.values();
  }

  of(kind: GroupKind): Feed[] {
    return [...(this.#kinds.get(kindKey(kind))?.byNamespace.values() ?? [])];
  }

  /** The feed that covers a kind in a namespace ("" for a cluster-scoped kind). */
  covering(kind: GroupKind, namespace: string): Feed | undefined {
    const feeds = this.#kinds.get(kindKey(kind))?.byNamespace;
    return feeds?.get(undefined) ?? feeds?.get(namespace);
  }

  /** The feeds of what objects of `kind` in `namespace` are known to make. */
  childrenOf(kind: GroupKind, namespace: string): Feed[] {
    return (CHILD_KINDS[kindKey(kind)] ?? []).flatMap((key) => {
      const child = this.#kinds.get(key);
      return (child && this.covering(child.type, namespace)) ?? [];
    });
  }

  want(kind: GroupKind): void {
    const key = kindKey(kind);
    this.#needed.add(key);
    for (const wanted of [key, ...(CHILD_KINDS[key] ?? [])]) {
      if (this.#wanted.has(wanted)) continue;
      this.#wanted.add(wanted);
      for (const feed of this.#kinds.get(wanted)?.byNamespace.values() ?? []) feed.want();
    }
  }

  /** Whether no app needs this feed, while one that an app does need is still loading. */
  isInTheWay(feed: Feed): boolean {
    const isNeeded = ({ type }: Feed): boolean => this.#needed.has(kindKey(type));
    return !isNeeded(feed) && [...this.all()].some((other) => other.state === "loading" && isNeeded(other));
  }

  /**
   * Adds and stops feeds to match, and leaves the others alone. A kind that discovery no longer
   * names is dropped only once the server has also answered 404 for it.
   */
  align(catalog: Catalog, coverage: Coverage): { added: Feed[]; removed: Feed[] } {
    const types = new Map(watchableTypes(catalog).map((type) => [kindKey(type), type]));
    for (const [key, { type, byNamespace }] of this.#kinds) {
      const feeds = [...byNamespace.values()];
      if (types.has(key) || (feeds.some((feed) => feed.isGone) && !catalog.failureOf(type.group))) continue;
      types.set(key, type);
    }
    const removed = this.#stopUnneeded(types, coverage);
    return { added: [...types.values()].flatMap((type) => this.#addMissing(type, coverage)), removed };
  }

  #stopUnneeded(types: ReadonlyMap<string, ServedType>, coverage: Coverage): Feed[] {
    const removed: Feed[] = [];
    for (const [key, { type, byNamespace }] of this.#kinds) {
      const next = types.get(key);
      const isSame =
        next?.version === type.version && next.plural === type.plural && next.namespaced === type.namespaced;
      const scopes = isSame ? scopesOf(type, coverage) : [];
      for (const [namespace, feed] of byNamespace) {
        if (scopes.includes(namespace)) continue;
        byNamespace.delete(namespace);
        feed.stop();
        removed.push(feed);
      }
      if (byNamespace.size === 0) this.#kinds.delete(key);
    }
    return removed;
  }

  #addMissing(type: ServedType, coverage: Coverage): Feed[] {
    const key = kindKey(type);
    const byNamespace = this.#kinds.get(key)?.byNamespace ?? new Map<string | undefined, Feed>();
    const missing = scopesOf(type, coverage).filter((namespace) => !byNamespace.has(namespace));
    return missing.map((namespace) => {
      const table = this.store.table(type);
      table.version = type.version;
      const feed = new Feed(type, table, namespace, this.context);
      this.#kinds.set(key, { type, byNamespace: byNamespace.set(namespace, feed) });
      if (this.#wanted.has(key)) feed.want();
      return feed;
    });
  }
}
