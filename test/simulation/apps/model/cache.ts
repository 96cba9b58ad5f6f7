import { type AppView, type LiveObject, type Lookup, ViewedObject, type ViewRequest } from "@flotilla/cache";
import { isAppliedDespiteOwners, trackedInstance } from "@flotilla/engine";
import { KubeError, type ServedType } from "@flotilla/kube";
import { type CacheState, type KubeObject, type ResourceRef, refOf } from "@flotilla/proto";
import type { Bodies } from "@flotilla/runtime";
import type { TreeDetails } from "../../../../services/shard/src/core/compare/live.ts";
import type { Apis } from "../../../../services/shard/src/core/snapshot.ts";
import type { ClusterPort } from "../../../../services/shard/src/reconcile/ports.ts";
import type { ObjectId } from "../scenario.ts";
import { ALIASES, asKind, CRD, catalogOf, idOf, parseId, TYPES } from "./kinds.ts";
import type { Change } from "./store.ts";
import type { World } from "./world.ts";

type CachePort = ClusterPort["cache"];

interface Entry {
  readonly live: LiveObject;
  readonly app: string | undefined;
  /** Stands for the API server, from which a dropped body is fetched again. */
  readonly json: string;
}

interface Feed {
  state: CacheState;
  /** The version of its last list. Undefined until the first. */
  listed?: number;
}

/** One shard's copy of the cluster. It judges a view by the same rules as the real cache. */
export class ModelCache implements CachePort {
  /** While set, events are lost without a sign. */
  isLagging = false;
  readonly #entries = new Map<ObjectId, Entry>();
  readonly #feeds = new Map([...TYPES.keys()].map((kind): [string, Feed] => [kind, { state: "loading" }]));
  readonly #deleted = new Set<string>();
  /** By app, what its last view asked for. */
  readonly #interests = new Map<string, ReadonlySet<ObjectId>>();
  #apis: Apis | undefined;

  constructor(
    private readonly world: World,
    private readonly bodies: Bodies,
    private readonly wake: (app: string) => void,
  ) {}

  /** Brings each kind's state up to date, and lists those that can be listed. */
  refresh(): void {
    const { cluster, faults } = this.world;
    let hasChanged = (!this.isLagging || !this.#apis) && this.#discover();
    for (const [kind, feed] of this.#feeds) {
      const broken = faults.brokenWatch(kind);
      const unloaded = broken?.listsHang ? "loading" : "failed";
      const state = !broken ? "fresh" : feed.listed === undefined ? unloaded : "stale";
      if (!broken && (!this.isLagging || feed.state !== "fresh")) {
        this.#list(kind);
        feed.listed = cluster.store.version;
      }
      hasChanged ||= feed.state !== state;
      feed.state = state;
    }
    if (hasChanged) for (const app of this.#interests.keys()) this.wake(app);
  }

  /** A watch event. */
  receive({ id, before, after, version }: Change<KubeObject>): void {
    if (this.isLagging) return;
    if (id === CRD && this.#apis && this.#discover())
      for (const app of this.#interests.keys()) this.wake(app);
    const stored = parseId(id).kind;
    for (const [kind, { state, listed = 0 }] of this.#feeds) {
      if ((ALIASES[kind] ?? kind) !== stored || state !== "fresh" || version <= listed) continue;
      if (kind !== stored && !this.#serves(kind)) continue;
      if (after) this.observe(asKind(after, kind));
      else if (before) this.observeDeleted({ ...refOf(before), kind }, before.metadata.uid ?? "");
    }
  }

  observe(object: KubeObject, writer?: string): void {
    const { uid = "", resourceVersion = "", ownerReferences } = object.metadata;
    const id = idOf(object.kind, object.metadata);
    const known = this.#entries.get(id)?.live;
    if (
      this.#deleted.has(`${object.kind} ${uid}`) ||
      Number(known?.resourceVersion) >= Number(resourceVersion)
    )
      return;
    const { settings } = this.world;
    const json = JSON.stringify(object);
    const live = new ViewedObject(
      { ...refOf(object), version: "v1", uid, resourceVersion },
      this.bodies.keep(object),
    );
    const isTop = !ownerReferences?.length || isAppliedDespiteOwners(object, settings);
    this.#set(id, { live, json, app: isTop ? trackedInstance(object, settings) : undefined }, writer);
  }

  observeDeleted(ref: ResourceRef, uid: string, writer?: string): void {
    const id = idOf(ref.kind, ref);
    this.#deleted.add(`${ref.kind} ${uid}`);
    if (this.#entries.get(id)?.live.uid === uid) this.#set(id, undefined, writer);
  }

  async view(
    app: string,
    { desired, otherKinds = [], everyKind, acceptsDropped }: ViewRequest,
  ): Promise<AppView<TreeDetails>> {
    const ids = new Set(desired.map((ref) => idOf(ref.kind, ref)));
    this.#interests.set(app, ids);
    for (const [id, { live, json, app: tracker }] of acceptsDropped ? [] : this.#entries)
      if (!live.body.isAtHand && (ids.has(id) || tracker === app)) this.bodies.keep(JSON.parse(json));
    const lookups = desired.map((ref) => this.#lookUp(ref));
    const extra = [...this.#entries].flatMap(([id, entry]) =>
      entry.app === app && !ids.has(id) ? [entry.live] : [],
    );
    const needed = [...desired, ...otherKinds, ...extra].map(({ kind }) => kind);
    const first = (kinds: readonly string[], ...states: CacheState[]): string | undefined =>
      kinds.find((kind) => states.includes(this.#feeds.get(kind)?.state ?? "fresh") && this.#serves(kind));
    const troubles = [
      ["failed", first(needed.slice(0, desired.length), "failed")],
      ["loading", first(everyKind ? [...TYPES.keys()] : needed, "loading")],
      ["stale", first(needed, "stale", "failed")],
    ] as const;
    const [state = "fresh", kind] = troubles.find(([, troubled]) => troubled) ?? [];
    const message = kind && `${kind} is ${state}`;
    return {
      state,
      message,
      warning: undefined,
      desired: lookups,
      extra,
      // No model object has an owner.
      nodes: [...lookups.flatMap((one) => (one.state === "present" ? [one.live] : [])), ...extra].map(
        ({ group, version, kind, namespace, name, uid, resourceVersion }) => {
          const identity = { group, version, kind, namespace, name, uid, resourceVersion };
          return { ...identity, createdAt: undefined, parents: [], details: undefined };
        },
      ),
      isTreeComplete: true,
      orphans: [],
    };
  }

  async verify(app: string): Promise<void> {
    const tracked = [...this.#entries].flatMap(([id, entry]) => (entry.app === app ? [id] : []));
    const kinds = new Set([...(this.#interests.get(app) ?? []), ...tracked].map((id) => parseId(id).kind));
    for (const kind of kinds) {
      if (this.world.faults.brokenWatch(kind))
        throw new KubeError("Timeout", `the list of ${kind} timed out`);
      this.#list(kind);
    }
  }

  forgetApp(app: string): void {
    this.#interests.delete(app);
  }

  knownApis(): Apis | undefined {
    return this.#apis;
  }

  async apis(): Promise<Apis> {
    this.#discover();
    return this.#apis as Apis;
  }

  async resolve(_apiVersion: string, kind: string): Promise<ServedType | undefined> {
    if (!this.#serves(kind)) this.#discover();
    return this.#serves(kind) ? TYPES.get(kind) : undefined;
  }

  isExcluded(): boolean {
    return false;
  }

  #serves(kind: string): boolean {
    return this.#apis?.catalog.find(TYPES.get(kind)?.group ?? "", kind) !== undefined;
  }

  /** Returns whether the served kinds have changed. */
  #discover(): boolean {
    const kinds = this.world.cluster.servedKinds();
    if (kinds.length === this.#apis?.catalog.groupVersions.length) return false;
    this.#apis = { catalog: catalogOf(kinds), serverVersion: "v1.34.0" };
    return true;
  }

  #list(kind: string): void {
    const { cluster } = this.world;
    if (ALIASES[kind] && !this.#serves(kind)) return;
    for (const [id, { live }] of this.#entries)
      if (live.kind === kind && cluster.get(id)?.metadata.uid !== live.uid)
        this.observeDeleted(live, live.uid);
    for (const object of cluster.store.objects.values())
      if (object.kind === (ALIASES[kind] ?? kind)) this.observe(asKind(object, kind));
  }

  #lookUp(ref: ResourceRef): Lookup {
    if (!this.#serves(ref.kind)) return { state: "unserved" };
    if (this.#feeds.get(ref.kind)?.listed === undefined)
      return { state: "unknown", reason: `${ref.kind} is not loaded` };
    const live = this.#entries.get(idOf(ref.kind, ref))?.live;
    return live ? { state: "present", live } : { state: "absent" };
  }

  #set(id: ObjectId, entry: Entry | undefined, writer: string | undefined): void {
    const trackers = [this.#entries.get(id)?.app, entry?.app];
    if (entry) this.#entries.set(id, entry);
    else this.#entries.delete(id);
    for (const [app, ids] of this.#interests)
      if (app !== writer && (ids.has(id) || trackers.includes(app))) this.wake(app);
  }
}
