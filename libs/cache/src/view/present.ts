import { type KubeObject, kubeTime, refOf, splitApiVersion } from "@flotilla/proto";
import type { Body } from "@flotilla/runtime";
import type { LiveObject, ParentRef, TreeNode } from "../api.ts";
import type { Entry, OwnerLink } from "../store/entry.ts";
import type { Store } from "../store/store.ts";

/** The entry's body at an API version, if it has been read. Its text may have been dropped since. */
export function bodyAt({ content, bucket }: Entry, version: string): Body | undefined {
  if (version === bucket.table.version) return content?.body;
  return content?.converted?.version === version ? content.converted.body : undefined;
}

/** One object in one view. */
export class ViewedObject implements LiveObject {
  readonly group: string;
  readonly version: string;
  readonly kind: string;
  readonly namespace: string;
  readonly name: string;
  readonly uid: string;
  readonly resourceVersion: string;
  #object: KubeObject | undefined;

  constructor(
    identity: Omit<LiveObject, "body" | "json" | "object">,
    readonly body: Body,
  ) {
    this.group = identity.group;
    this.version = identity.version;
    this.kind = identity.kind;
    this.namespace = identity.namespace;
    this.name = identity.name;
    this.uid = identity.uid;
    this.resourceVersion = identity.resourceVersion;
  }

  /** For an object that is not in the store. */
  static of(object: KubeObject, body: Body): LiveObject {
    const { uid = "", resourceVersion = "" } = object.metadata;
    const { version } = splitApiVersion(object.apiVersion);
    return new ViewedObject({ ...refOf(object), version, uid, resourceVersion }, body);
  }

  get json(): string {
    return this.body.text();
  }

  /** A view does not keep the parsed form of a large object alive. */
  get object(): KubeObject {
    if (this.body.isPacked) return this.body.parse();
    this.#object ??= this.body.parse<KubeObject>();
    return this.#object;
  }
}

export function toLiveObject(entry: Entry, version: string): LiveObject | undefined {
  const body = bodyAt(entry, version);
  const { name, uid, bucket } = entry;
  const { group, kind } = bucket.table;
  const resourceVersion = String(entry.version);
  return (
    body &&
    new ViewedObject({ group, version, kind, namespace: bucket.namespace, name, uid, resourceVersion }, body)
  );
}

export function toNodes<Details>(store: Store, entries: Iterable<Entry>): TreeNode<Details>[] {
  // Siblings share their links, and so their parents.
  const parentsByLinks = new Map<
    readonly OwnerLink[] | undefined,
    { namespace: string; parents: ParentRef[] }
  >();
  return Array.from(entries, (entry) => {
    const { table, namespace } = entry.bucket;
    let shared = parentsByLinks.get(entry.owners);
    if (shared?.namespace !== namespace) {
      shared = {
        namespace,
        parents: (entry.owners ?? []).flatMap((link) => toParent(store, entry, link) ?? []),
      };
      parentsByLinks.set(entry.owners, shared);
    }
    return {
      group: table.group,
      version: table.version,
      kind: table.kind,
      namespace,
      name: entry.name,
      uid: entry.uid,
      resourceVersion: String(entry.version),
      createdAt: entry.createdAt ? kubeTime(entry.createdAt * 1000) : undefined,
      parents: shared.parents,
      details: entry.content?.described?.details as Details | undefined,
    };
  });
}

function toParent(store: Store, child: Entry, link: OwnerLink): ParentRef | undefined {
  const owner = store.owner(child, link);
  if (!owner && link.isClaim) return undefined;
  const { name, uid } = owner ?? link;
  return {
    group: link.group,
    version: link.version,
    kind: link.kind,
    namespace: (owner ?? child).bucket.namespace,
    name,
    uid,
  };
}
