import { isDeepStrictEqual } from "node:util";
import { apiVersionOf } from "@flotilla/kube";
import { type KubeObject, splitApiVersion } from "@flotilla/proto";
import type { Body } from "@flotilla/runtime";
import type { CacheRules, GroupKind } from "../api.ts";
import { type Content, Entry, hasBody, isBefore, type OwnerLink, type Table, toVersion } from "./entry.ts";
import { claimFamiliesOf, isKind, ownersOf, STATEFUL_SET } from "./owners.ts";
import type { Store } from "./store.ts";
import { Tombstones } from "./tombstones.ts";

export interface IntakeListener {
  /** The entry is about to leave the store, or has just entered it. */
  changed(entry: Entry, cause: { readonly isUpdate: boolean; readonly writer?: string }): void;
  ruleFailed(error: unknown, table: Table): void;
}

/** Where the bodies of managed objects go. */
export interface BodyKeeper {
  keep(object: KubeObject): Body;
  /** Whether bodies that no view has asked for are worth keeping too. */
  hasRoom(): boolean;
  /** Whether the app has asked for a view. */
  isViewer(app: string): boolean;
}

/** Tells which objects a cache that serves only a share of its cluster may leave out. */
export interface Reach {
  keeps(namespace: string): boolean;
  isClusterScoped(kind: GroupKind): boolean;
}

const EVERYTHING: Reach = { keeps: () => true, isClusterScoped: () => false };

/** A consistent read of one kind that is under way. Nothing of it shows before `commit`. */
export interface Reading {
  readonly table: Table;
  readonly epoch: number;
  /** An equal resourceVersion is not taken as proof that an entry is current. */
  readonly isDistrustful: boolean;
  /** Only what differs from the store, so that a relist needs little memory. */
  readonly staged: Entry[];
  /** By namespace, how many objects it has left out. */
  readonly leftOut: Map<string, number>;
}

/** The objects that a read covers. An object in this scope that the read does not return does not exist. */
export interface ReadScope {
  readonly namespace: string | undefined;
  readonly name?: string;
}

/**
 * Merges watch events, answers to writes and reads, which arrive in any order, into the store.
 *
 * Each read takes a new epoch as it starts, and whatever is learned is stamped with the current
 * one. A read overrules all that was learned before it started, even at a higher resourceVersion:
 * that is how a server restored from a backup is followed. Otherwise the higher version wins.
 */
export class Intake {
  readonly tombstones = new Tombstones();
  #epoch = 0;
  /** Siblings come together in a list, and so share their links even while they are staged. */
  #lastOwners: readonly OwnerLink[] | undefined;

  constructor(
    private readonly store: Store,
    public rules: CacheRules<unknown>,
    private readonly listener: IntakeListener,
    private readonly bodies: BodyKeeper,
    private readonly reach: Reach = EVERYTHING,
  ) {}

  /** An object from a watch event or from the answer to a write. */
  offer(table: Table, object: KubeObject, writer?: string): void {
    const { uid = "", resourceVersion } = object.metadata;
    if (this.tombstones.epochOf(uid) !== undefined) return;
    const current = findEntry(table, object);
    const version = toVersion(resourceVersion);
    if (current && isBefore(version, current.version)) return;
    if (current?.uid === uid && current.version === version) this.#fill(current, object);
    else {
      const entry = this.#toEntry(table, object, this.#epoch, true);
      if (current || !this.#leavesOut(entry)) this.#replace(current, entry, this.#epoch, writer);
    }
  }

  /** Counts an object that has just been created or is about to be withdrawn, if the store does not hold it. */
  tally(table: Table, object: KubeObject, step: 1 | -1): void {
    const { namespace = "" } = object.metadata;
    if (!this.reach.keeps(namespace) && !findEntry(table, object)) count(table.leftOut, namespace, step);
  }

  /** An object is known to have been deleted. */
  withdraw(table: Table, object: Pick<KubeObject, "metadata">, writer?: string): void {
    const { uid = "", resourceVersion } = object.metadata;
    const current = findEntry(table, object);
    this.tombstones.add(uid, this.#epoch);
    // An earlier holder of the name is gone too, though its own event was lost.
    if (current && (current.uid === uid || isBefore(current.version, toVersion(resourceVersion)))) {
      this.#remove(current, this.#epoch, writer);
    }
  }

  /** Call it before the request is sent. */
  begin(table: Table, isDistrustful = false): Reading {
    return { table, epoch: ++this.#epoch, isDistrustful, staged: [], leftOut: new Map() };
  }

  /** Takes one object of a read. Returns whether its body is of use. */
  stage(reading: Reading, object: KubeObject): boolean {
    const { uid = "", resourceVersion } = object.metadata;
    const known = findEntry(reading.table, object);
    const isKnown = known?.uid === uid && known.version === toVersion(resourceVersion);
    if (isKnown && (!reading.isDistrustful || this.#isConfirmedBy(known, object))) {
      known.seen = Math.max(known.seen, reading.epoch);
      this.#fill(known, object);
      return known.content !== undefined;
    }
    const entry = this.#toEntry(reading.table, object, reading.epoch);
    if (!known && this.#leavesOut(entry)) count(reading.leftOut, entry.bucket.namespace, 1);
    else reading.staged.push(entry);
    return entry.content !== undefined;
  }

  /** Applies a finished read in one step, and reports each entry that it added, replaced or removed. */
  commit(reading: Reading, scope: ReadScope, onDifference?: (entry: Entry) => void): void {
    const { table, epoch } = reading;
    if (scope.name === undefined) recount(table, scope.namespace, reading.leftOut);
    for (const entry of reading.staged) {
      const current = table.buckets.get(entry.bucket.namespace)?.entries.get(entry.name);
      if (this.#isOvertaken(reading, entry, current)) {
        if (current && current.version === entry.version) current.content ??= entry.content;
        continue;
      }
      this.tombstones.remove(entry.uid);
      this.#replace(current, entry, epoch);
      onDifference?.(entry);
    }
    for (const { entries } of table.bucketsIn(scope.namespace)) {
      for (const entry of scope.name === undefined ? entries.values() : [entries.get(scope.name)]) {
        if (!entry || entry.seen >= epoch) continue;
        this.#remove(entry, epoch);
        onDifference?.(entry);
      }
    }
  }

  /** Forgets a kind's objects, without holding them for deleted. */
  evict(table: Table, namespace: string | undefined): void {
    recount(table, namespace, new Map());
    for (const { entries } of table.bucketsIn(namespace)) {
      for (const entry of entries.values()) {
        this.listener.changed(entry, { isUpdate: false });
        this.store.remove(entry);
      }
    }
  }

  /** After a change of rules. What cannot be described again from memory is fetched when it is next viewed. */
  redescribe(): void {
    for (const { entries } of this.store.bucketsIn(undefined)) {
      for (const entry of entries.values()) {
        const body = entry.content?.body;
        entry.content = body?.isAtHand ? this.#toContent(entry, body.parse(), { body }) : undefined;
      }
    }
  }

  /** Frees the bodies that were kept in case an app would ask for them. One that does ask has them fetched. */
  forgetUnaskedBodies(): void {
    for (const app of this.store.trackers()) {
      if (this.bodies.isViewer(app)) continue;
      for (const entry of this.store.trackedBy(app)) if (!this.#isAskedFor(entry)) entry.content = undefined;
    }
  }

  /** Only a tracked object, or the child of a cluster-scoped one, can bring a tree into a further namespace. */
  #leavesOut({ bucket, app, owners }: Entry): boolean {
    if (this.reach.keeps(bucket.namespace) || app !== undefined) return false;
    return !owners?.some((link) => this.reach.isClusterScoped(link));
  }

  /** Whether the object's metadata gives all that the entry holds. If so, a relist need not hold a second entry. */
  #isConfirmedBy(entry: Entry, object: KubeObject): boolean {
    if (hasBody(object) || entry.content || this.store.isManaged(entry)) return false;
    const again = this.#toEntry(entry.bucket.table, object, entry.seen);
    return again.createdAt === entry.createdAt && isInSamePlace(entry, again);
  }

  #isAskedFor({ bucket, name, app }: Entry): boolean {
    return bucket.pins?.has(name) || (app !== undefined && this.bodies.isViewer(app));
  }

  #isOvertaken({ epoch, isDistrustful }: Reading, entry: Entry, current: Entry | undefined): boolean {
    if ((this.tombstones.epochOf(entry.uid) ?? -1) >= epoch) return true;
    if (!current || current.seen < epoch) return false;
    return !isBefore(current.version, entry.version) && !(isDistrustful && current.version === entry.version);
  }

  #replace(current: Entry | undefined, entry: Entry, epoch: number, writer?: string): void {
    if (current && current.uid !== entry.uid) this.#remove(current, epoch, writer);
    const previous = current?.uid === entry.uid ? current : undefined;
    const matters = !previous || this.#matters(previous, entry);
    if (previous && matters)
      this.listener.changed(previous, { isUpdate: isInSamePlace(previous, entry), writer });
    this.store.put(entry);
    if (matters)
      this.listener.changed(entry, { isUpdate: !!previous && isInSamePlace(previous, entry), writer });
  }

  #remove(entry: Entry, epoch: number, writer?: string): void {
    this.listener.changed(entry, { isUpdate: false, writer });
    this.store.remove(entry);
    this.tombstones.add(entry.uid, epoch);
  }

  /** Whether an update could change what an app shows or does. */
  #matters(previous: Entry, entry: Entry): boolean {
    if (!isInSamePlace(previous, entry)) return true;
    const [before, after] = [previous.content, entry.content];
    const isManaged = this.store.isManaged(entry);
    if (!isManaged && !this.rules.hasDetails(entry.bucket.table)) return false;
    if (!before?.described || !after?.described || !isDeepStrictEqual(before.described, after.described))
      return true;
    if (!isManaged) return false;
    const [was, is] = [before.body, after.body];
    if (!was || !is) return true;
    if (previous.version === entry.version && was.digest === is.digest) return false;
    if (!was.isAtHand || !is.isAtHand) return true;
    return !this.#tryRule(entry.bucket.table, () => this.rules.isIgnorableUpdate(was.parse(), is.parse()));
  }

  #toEntry(table: Table, object: KubeObject, seen: number, isFromWatch = false): Entry {
    const { metadata } = object;
    const owners = this.#share(ownersOf(table, metadata));
    const isOwned = owners !== undefined && !owners[0]?.isClaim;
    const app = this.#trackedApp(table, object, isOwned);
    const entry = new Entry(this.store.bucket(table, metadata.namespace ?? ""), metadata, owners, app, seen);
    if (isKind(table, STATEFUL_SET) && hasBody(object)) this.store.setClaims(entry, claimFamiliesOf(object));
    this.#fill(entry, object, isFromWatch);
    return entry;
  }

  /** An object that has an owner has an app only if it stands alone, which one with a controller never does. */
  #trackedApp(table: Table, object: KubeObject, isOwned: boolean): string | undefined {
    const { metadata } = object;
    if (!metadata.annotations && !metadata.labels) return undefined;
    if (isOwned && metadata.ownerReferences?.[0]?.controller) return undefined;
    const typed = hasBody(object) ? object : { apiVersion: apiVersionOf(table), kind: table.kind, metadata };
    return this.#tryRule(table, () =>
      isOwned && !this.rules.standsAlone?.(typed) ? undefined : this.rules.trackedApp(typed),
    );
  }

  #share(owners: readonly OwnerLink[] | undefined): readonly OwnerLink[] | undefined {
    if (owners?.length !== 1) return owners;
    const [last] = this.#lastOwners ?? [];
    if (last?.family !== owners[0]?.family || last?.name !== owners[0]?.name) this.#lastOwners = owners;
    return this.#lastOwners;
  }

  /** Keeps what the entry's role calls for of an object at the entry's own version. */
  #fill(entry: Entry, object: KubeObject, isFromWatch = false): void {
    if (hasBody(object)) entry.content = this.#toContent(entry, object, entry.content, isFromWatch);
  }

  #toContent(
    entry: Entry,
    object: KubeObject,
    known: Content | undefined,
    isFromWatch = false,
  ): Content | undefined {
    const { table } = entry.bucket;
    const isManaged = this.store.isManaged(entry);
    const isWorthKeeping = (): boolean => this.bodies.hasRoom() && this.reach.keeps(entry.bucket.namespace);
    if (isManaged && !isWorthKeeping() && !this.#isAskedFor(entry)) return known;
    const { version } = splitApiVersion(object.apiVersion);
    if (version !== table.version) {
      return isManaged ? { ...known, converted: { version, body: this.bodies.keep(object) } } : known;
    }
    const body = known?.body?.isAtHand ? known.body : undefined;
    if (isManaged ? body && known?.described : known?.described || !this.#mayBeInTree(entry, isFromWatch))
      return known;
    const described = known?.described ?? {
      details: this.#tryRule(table, () => this.rules.describe(object)),
    };
    return isManaged ? { ...known, described, body: body ?? this.bodies.keep(object) } : { described };
  }

  #mayBeInTree(entry: Entry, isFromWatch: boolean): boolean {
    if (!entry.owners || !this.reach.keeps(entry.bucket.namespace)) return false;
    if (!this.rules.hasDetails(entry.bucket.table)) return false;
    // A pod's event can overtake that of its new ReplicaSet. Describing it now saves fetching it again.
    const isAwaited = (link: OwnerLink): boolean => !link.isClaim && !this.store.owner(entry, link);
    return this.store.isInTree(entry) || (isFromWatch && entry.owners.some(isAwaited));
  }

  /** One object that a rule chokes on must not stop the watch of its whole kind. */
  #tryRule<T>(table: Table, rule: () => T): T | undefined {
    try {
      return rule();
    } catch (error) {
      this.listener.ruleFailed(error, table);
      return undefined;
    }
  }
}

function count(counts: Map<string, number>, namespace: string, step: number): void {
  const total = (counts.get(namespace) ?? 0) + step;
  if (total > 0) counts.set(namespace, total);
  else counts.delete(namespace);
}

function recount(
  { leftOut }: Table,
  namespace: string | undefined,
  found: ReadonlyMap<string, number>,
): void {
  if (namespace === undefined) leftOut.clear();
  else leftOut.delete(namespace);
  for (const [one, total] of found) leftOut.set(one, total);
}

function findEntry(table: Table, { metadata }: Pick<KubeObject, "metadata">): Entry | undefined {
  return table.buckets.get(metadata.namespace ?? "")?.entries.get(metadata.name ?? "");
}

function isInSamePlace(one: Entry, other: Entry): boolean {
  return (
    one.app === other.app && (one.owners === other.owners || isDeepStrictEqual(one.owners, other.owners))
  );
}
