import { type KubeObject, kubeTime, refOf, splitApiVersion } from "@flotilla/proto";
import type { LiveObject, ParentRef, TreeNode } from "../api.ts";
import type { Entry, OwnerLink } from "../store/entry.ts";
import type { Store } from "../store/store.ts";

/** The entry's body at an API version, if that is at hand. */
export function bodyAt({ content, bucket }: Entry, version: string): string | undefined {
  if (version === bucket.table.version) return content?.json;
  return content?.converted?.version === version ? content.converted.json : undefined;
}

export function toLiveObject(entry: Entry, version: string): LiveObject | undefined {
  const json = bodyAt(entry, version);
  if (json === undefined) return undefined;
  const { table, namespace } = entry.bucket;
  let object: KubeObject | undefined;
  return {
    group: table.group,
    version,
    kind: table.kind,
    namespace,
    name: entry.name,
    uid: entry.uid,
    resourceVersion: String(entry.version),
    json,
    get object(): KubeObject {
      object ??= JSON.parse(json) as KubeObject;
      return object;
    },
  };
}

/** For an object that was read from the server for one view, and is not cached. */
export function fromObject(object: KubeObject): LiveObject {
  const { uid = "", resourceVersion = "" } = object.metadata;
  return {
    ...refOf(object),
    version: splitApiVersion(object.apiVersion).version,
    uid,
    resourceVersion,
    json: JSON.stringify(object),
    object,
  };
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
