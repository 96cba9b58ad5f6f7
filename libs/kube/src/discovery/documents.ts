import { splitApiVersion } from "@flotilla/proto";
import { apiVersionOf } from "../client/resource-type.ts";
import type { GroupVersion } from "./catalog.ts";

interface AggregatedResource {
  readonly resource: string;
  readonly responseKind?: { readonly kind?: string };
  readonly scope: string;
  readonly verbs?: readonly string[] | null;
}

interface AggregatedGroup {
  readonly metadata?: { readonly name?: string };
  readonly versions?: readonly {
    readonly version: string;
    readonly freshness?: string;
    readonly resources?: readonly AggregatedResource[];
  }[];
}

interface LegacyGroup {
  readonly versions?: readonly { readonly groupVersion: string }[];
  readonly preferredVersion?: { readonly groupVersion: string };
}

/** The answer to `/api` or `/apis`: aggregated (`items`), or from an older server the names alone. */
export interface RootDocument {
  readonly kind?: string;
  readonly items?: readonly AggregatedGroup[] | null;
  readonly versions?: readonly string[];
  readonly groups?: readonly LegacyGroup[];
}

export interface ResourceListDocument {
  readonly resources?: readonly {
    readonly name: string;
    readonly kind: string;
    readonly namespaced: boolean;
    readonly verbs?: readonly string[] | null;
  }[];
}

export function fromAggregated(groups: readonly AggregatedGroup[]): GroupVersion[] {
  return groups.flatMap(({ metadata, versions = [] }) =>
    versions.map(({ version, freshness, resources = [] }) => {
      const group = metadata?.name ?? "";
      const types = resources.flatMap(({ resource: plural, responseKind, scope, verbs }) => {
        const kind = responseKind?.kind;
        return kind
          ? [{ group, version, kind, plural, namespaced: scope === "Namespaced", verbs: verbs ?? [] }]
          : [];
      });
      const failure =
        freshness === "Stale" ? `the API ${apiVersionOf({ group, version })} does not answer` : undefined;
      return { group, version, types, failure };
    }),
  );
}

/** The API versions that a legacy root names, each group's preferred one first. */
export function legacyApiVersions({ versions = [], groups = [] }: RootDocument): string[] {
  const named = groups.flatMap((group) => [group.preferredVersion, ...(group.versions ?? [])]);
  return [...new Set([...versions, ...named.flatMap((entry) => entry?.groupVersion ?? [])])];
}

export function fromResourceList(apiVersion: string, { resources = [] }: ResourceListDocument): GroupVersion {
  const groupVersion = splitApiVersion(apiVersion);
  const types = resources
    .filter(({ name }) => !name.includes("/"))
    .map(({ name, kind, namespaced, verbs }) => ({
      ...groupVersion,
      kind,
      plural: name,
      namespaced,
      verbs: verbs ?? [],
    }));
  return { ...groupVersion, types };
}
