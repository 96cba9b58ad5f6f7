import { type Finding, type ObjectAddress, stampTracking } from "@flotilla/engine";
import type { Catalog } from "@flotilla/kube";
import { type KubeObject, resourceKey, type Settings } from "@flotilla/proto";
import type { Manifest, Rendered } from "./rendered.ts";

/** A manifest at the address that it has in one cluster. */
export interface Placed {
  readonly key: string;
  readonly address: ObjectAddress;
  readonly manifest: Manifest;
}

export interface Desired {
  readonly rendered: Rendered;
  /** All but the hooks, each address once. */
  readonly resources: readonly Placed[];
  readonly hooks: readonly Placed[];
  readonly warnings: readonly Finding[];
  /** Parses a manifest into the object to apply: in its namespace, and tracked. */
  target(placed: Placed): KubeObject;
}

export interface Placement {
  readonly instance: string;
  readonly namespace: string;
  readonly catalog: Catalog;
  readonly settings: Settings;
  readonly isExcluded: (address: ObjectAddress) => boolean;
}

const placements = new WeakMap<Rendered, { readonly placement: Placement; readonly desired: Desired }>();

/** The same value for as long as the render, the cluster's kinds and the settings are the same. */
export function place(rendered: Rendered, placement: Placement): Desired {
  const known = placements.get(rendered);
  const isSame = (field: keyof Placement): boolean => known?.placement[field] === placement[field];
  if (known && isSame("catalog") && isSame("settings") && isSame("namespace")) return known.desired;
  const desired = placeAll(rendered, placement);
  placements.set(rendered, { placement, desired });
  return desired;
}

function placeAll(rendered: Rendered, placement: Placement): Desired {
  const defined = rendered.manifests.flatMap((manifest) => manifest.defines ?? []);
  const byKey = new Map<string, Placed>();
  const repeats = new Map<string, number>();
  const warnings: Finding[] = [];
  for (const [index, manifest] of rendered.manifests.entries()) {
    const { group, kind, name } = manifest.address;
    if (placement.isExcluded(manifest.address)) {
      warnings.push({
        type: "ExcludedResourceWarning",
        message: `Resource ${group}/${kind} ${name} is excluded in the settings`,
      });
      continue;
    }
    const type =
      placement.catalog.find(group, kind) ?? defined.find((one) => one.group === group && one.kind === kind);
    const namespace = type?.namespaced === false ? "" : manifest.address.namespace || placement.namespace;
    const address = { ...manifest.address, namespace };
    const key = name ? resourceKey(address) : `${resourceKey(address)}#${index}`;
    if (byKey.has(key)) repeats.set(key, (repeats.get(key) ?? 1) + 1);
    byKey.set(key, { key, address, manifest });
  }
  for (const [key, count] of repeats) {
    warnings.push({
      type: "RepeatedResourceWarning",
      message: `Resource ${key} appeared ${count} times among application resources.`,
    });
  }
  const all = [...byKey.values()];
  return {
    rendered,
    resources: all.filter(({ manifest }) => manifest.role !== "hook"),
    hooks: all.filter(({ manifest }) => manifest.role === "hook"),
    warnings,
    target: (placed) => toTarget(placed, placement),
  };
}

function toTarget({ address, manifest }: Placed, { instance, namespace, settings }: Placement): KubeObject {
  const parsed = manifest.body.parse<KubeObject>();
  const object = { ...parsed, metadata: { ...parsed.metadata } };
  // The tracking id of a cluster-scoped object names the destination namespace, whatever its manifest says.
  if (!address.namespace && !manifest.defines) delete object.metadata.namespace;
  const target = stampTracking(object, instance, namespace, settings);
  if (address.namespace) target.metadata.namespace = address.namespace;
  else delete target.metadata.namespace;
  return target;
}
