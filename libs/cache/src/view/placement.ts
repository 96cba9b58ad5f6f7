import { type Catalog, describeKind, type ServedType } from "@flotilla/kube";
import type { ResourceRef } from "@flotilla/proto";
import type { Lookup, VersionedRef } from "../api.ts";
import type { Feed } from "../feed/feed.ts";
import type { Coverage } from "../feed/feed-plan.ts";
import type { FeedSet } from "../feed/feed-set.ts";
import { isKindExcluded } from "../kind-filter.ts";

/** Where the answer for a desired object comes from. */
export type Placement =
  | { readonly from: "cache"; readonly ref: ResourceRef; readonly feed: Feed; readonly version: string }
  /** The kind cannot be listed or watched, so the object is read for each view. */
  | { readonly from: "server"; readonly ref: ResourceRef; readonly type: ServedType }
  | { readonly from: "nowhere"; readonly lookup: Lookup };

export function place(
  desired: VersionedRef,
  catalog: Catalog,
  feeds: FeedSet,
  { cluster, settings }: Coverage,
): Placement {
  const { group, kind, name } = desired;
  const feed = feeds.covering(desired, desired.namespace);
  if (!feed && isKindExcluded(settings, cluster.server, desired))
    return { from: "nowhere", lookup: { state: "excluded" } };
  const type = catalog.find(group, kind, desired.version) ?? feed?.type ?? catalog.find(group, kind);
  if (!type) {
    const reason = catalog.failureOf(group);
    return { from: "nowhere", lookup: reason ? { state: "unknown", reason } : { state: "unserved" } };
  }
  const ref = { group, kind, name, namespace: type.namespaced ? desired.namespace : "" };
  if (feed && feed.state !== "denied") return { from: "cache", ref, feed, version: type.version };
  const reason = feed ? undefined : whyOutOfScope(type, ref, cluster);
  return reason ? { from: "nowhere", lookup: { state: "unknown", reason } } : { from: "server", ref, type };
}

function whyOutOfScope(type: ServedType, ref: ResourceRef, cluster: Coverage["cluster"]): string | undefined {
  if (cluster.namespaces.length === 0) return undefined;
  const what = `${describeKind(type)} ${ref.name}`;
  if (type.namespaced) {
    if (cluster.namespaces.includes(ref.namespace)) return undefined;
    return `${what} is in the namespace "${ref.namespace}", which is not among the cluster's namespaces (${cluster.namespaces.join(", ")})`;
  }
  if (cluster.clusterResources) return undefined;
  return `${what} is cluster-scoped, and the cluster is limited to namespaces; set clusterResources in its Secret`;
}
