import type { ResourceRef } from "@flotilla/proto";
import type { GroupKind } from "../api.ts";
import { getOrCreate, removeFrom } from "../maps.ts";
import { Bucket, type Entry, kindKey, type OwnerLink, Table } from "./entry.ts";
import { nameFamily } from "./owners.ts";

interface Family {
  readonly members: Set<Entry>;
  /** The `owners` of every member that has this owner alone. */
  readonly links: readonly OwnerLink[];
}

/** Bounds the work of one event. No real object has this many. */
const MAX_ANCESTORS = 1000;
const NO_ENTRIES: readonly Entry[] = [];

/** One cluster's entries, and the indexes derived from them. It decides nothing about what is true. */
export class Store {
  readonly #tables = new Map<string, Table>();
  readonly #families = new Map<string, Family>();
  readonly #byApp = new Map<string, Set<Entry>>();
  /** StatefulSets by the families of their claims, and the reverse. */
  readonly #claimOwners = new Map<string, Entry>();
  readonly #claims = new WeakMap<Entry, readonly string[]>();
  #size = 0;

  get size(): number {
    return this.#size;
  }

  get leftOut(): number {
    return [...this.#tables.values()].reduce((sum, table) => sum + table.leftOutIn(undefined), 0);
  }

  table(kind: GroupKind): Table {
    return getOrCreate(this.#tables, kindKey(kind), () => new Table(kind.group, kind.kind));
  }

  bucket(table: Table, namespace: string): Bucket {
    return (
      table.buckets.get(namespace) ??
      getOrCreate(table.buckets, namespace, () => new Bucket(table, namespace))
    );
  }

  find(ref: ResourceRef): Entry | undefined {
    return this.#tables.get(kindKey(ref))?.buckets.get(ref.namespace)?.entries.get(ref.name);
  }

  *bucketsIn(namespace: string | undefined): Generator<Bucket> {
    for (const table of this.#tables.values()) yield* table.bucketsIn(namespace);
  }

  /** Records which claims a StatefulSet makes. Call it before `put`. */
  setClaims(statefulSet: Entry, families: readonly string[]): void {
    this.#claims.set(statefulSet, families);
  }

  /** Adds the entry, in place of any with its name. */
  put(entry: Entry): void {
    // A staged entry's bucket may have been swept away while it was empty.
    entry.bucket = this.bucket(entry.bucket.table, entry.bucket.namespace);
    const previous = entry.bucket.entries.get(entry.name);
    if (previous) {
      // The map keeps its old key, so the entry shares that string.
      entry.name = previous.name;
      if (previous.uid === entry.uid && !this.#claims.has(entry)) this.#inheritClaims(previous, entry);
      this.#unindex(previous);
    }
    entry.bucket.entries.set(entry.name, entry);
    this.#index(entry);
  }

  remove(entry: Entry): void {
    entry.bucket.entries.delete(entry.name);
    this.#unindex(entry);
  }

  pin(ref: ResourceRef, app: string): void {
    const bucket = this.bucket(this.table(ref), ref.namespace);
    bucket.pins ??= new Map();
    getOrCreate(bucket.pins, ref.name, () => new Set<string>()).add(app);
  }

  unpin(ref: ResourceRef, app: string): void {
    const pins = this.#tables.get(kindKey(ref))?.buckets.get(ref.namespace)?.pins;
    if (pins) removeFrom(pins, ref.name, app);
  }

  /** Frees what deleted namespaces and kinds have left. */
  dropEmpty(isCached: (table: Table) => boolean): void {
    for (const [key, table] of this.#tables) {
      for (const [namespace, { entries, pins }] of table.buckets) {
        if (entries.size === 0 && !pins?.size) table.buckets.delete(namespace);
      }
      if (table.buckets.size === 0 && !isCached(table)) this.#tables.delete(key);
    }
  }

  hasOwner(entry: Entry): boolean {
    return entry.owners?.some((link) => !link.isClaim || this.#claimOwners.has(link.family)) ?? false;
  }

  /** An app desires it or tracks it. */
  isManaged(entry: Entry): boolean {
    return entry.bucket.pins?.has(entry.name) || this.#isTracked(entry);
  }

  trackedBy(app: string): Entry[] {
    return [...(this.#byApp.get(app) ?? NO_ENTRIES)].filter((entry) => this.#isTracked(entry));
  }

  /** The apps that track any object. */
  trackers(): Iterable<string> {
    return this.#byApp.keys();
  }

  /** The intake has judged owner references already. Whether a StatefulSet made a claim can change later. */
  #isTracked(entry: Entry): boolean {
    return entry.app !== undefined && !(entry.owners?.[0]?.isClaim && this.hasOwner(entry));
  }

  /** The owner that `link` of `child` names, if it is cached. A namesake with another uid is not it. */
  owner(child: Entry, link: OwnerLink): Entry | undefined {
    if (link.isClaim) return this.#claimOwners.get(link.family);
    const buckets = this.#tables.get(kindKey(link))?.buckets;
    const found = (buckets?.get(child.bucket.namespace) ?? buckets?.get(""))?.entries.get(link.name);
    return link.uid === "" || found?.uid === link.uid ? found : undefined;
  }

  /** The roots and everything below them, each once, parents first. */
  withDescendants(roots: Iterable<Entry>): Set<Entry> {
    const found = new Set(roots);
    for (const entry of found) {
      const { table, namespace } = entry.bucket;
      const byName =
        table.kind === "Service" ? [nameFamily(table, namespace, entry.name)] : this.#claims.get(entry);
      for (const key of byName ? [entry.uid, ...byName] : [entry.uid]) {
        for (const child of this.#families.get(key)?.members ?? NO_ENTRIES) found.add(child);
      }
    }
    return found;
  }

  /** Calls `visit` for each app whose tree holds the entry, perhaps more than once. */
  forEachApp(entry: Entry, visit: (app: string, isManaged: boolean) => void): void {
    this.#visitManagers(entry, visit, true);
    if (!entry.owners) return;
    const ancestors = new Set([entry]);
    for (const child of ancestors) {
      for (const link of child.owners ?? []) {
        const owner = this.owner(child, link);
        if (!owner || ancestors.has(owner) || ancestors.size > MAX_ANCESTORS) continue;
        ancestors.add(owner);
        this.#visitManagers(owner, visit, false);
      }
    }
  }

  isInTree(entry: Entry): boolean {
    let found = false;
    this.forEachApp(entry, () => {
      found = true;
    });
    return found;
  }

  #visitManagers(entry: Entry, visit: (app: string, isManaged: boolean) => void, isSelf: boolean): void {
    const pinned = entry.bucket.pins?.get(entry.name);
    if (pinned) for (const app of pinned) visit(app, isSelf);
    if (entry.app !== undefined && this.#isTracked(entry)) visit(entry.app, isSelf);
  }

  #inheritClaims(previous: Entry, entry: Entry): void {
    const claims = this.#claims.get(previous);
    if (claims) this.#claims.set(entry, claims);
  }

  #index(entry: Entry): void {
    this.#size++;
    if (entry.app !== undefined) getOrCreate(this.#byApp, entry.app, () => new Set<Entry>()).add(entry);
    for (const family of this.#claims.get(entry) ?? []) this.#claimOwners.set(family, entry);
    const { owners } = entry;
    for (const link of owners ?? []) {
      const family = getOrCreate(this.#families, link.family, () => ({
        members: new Set<Entry>(),
        links: [link],
      }));
      family.members.add(entry);
      const [shared] = family.links;
      if (owners?.length === 1 && shared?.name === link.name && shared.kind === link.kind)
        entry.owners = family.links;
    }
  }

  #unindex(entry: Entry): void {
    this.#size--;
    if (entry.app !== undefined) removeFrom(this.#byApp, entry.app, entry);
    for (const family of this.#claims.get(entry) ?? []) {
      if (this.#claimOwners.get(family) === entry) this.#claimOwners.delete(family);
    }
    for (const link of entry.owners ?? []) {
      const family = this.#families.get(link.family);
      if (family?.members.delete(entry) && family.members.size === 0) this.#families.delete(link.family);
    }
  }
}
