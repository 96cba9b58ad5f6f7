import { type KubeObject, type ObjectMeta, type OwnerReference, splitApiVersion } from "@flotilla/proto";
import type { GroupKind } from "../api.ts";
import type { OwnerLink } from "./entry.ts";

export const STATEFUL_SET: GroupKind = { group: "apps", kind: "StatefulSet" };

export function isKind(one: GroupKind, other: GroupKind): boolean {
  return one.kind === other.kind && one.group === other.group;
}

export function nameFamily({ group, kind }: GroupKind, namespace: string, name: string): string {
  return `${group}/${kind}/${namespace}/${name}`;
}

/** An object's owner references or, where it has none, the owner that its kind implies. */
export function ownersOf(kind: GroupKind, metadata: ObjectMeta): OwnerLink[] | undefined {
  const { namespace = "", ownerReferences } = metadata;
  if (ownerReferences?.length) return ownerReferences.map((reference) => toLink(reference, namespace));
  const inferred = kind.group === "" ? inferOwner(kind.kind, metadata) : undefined;
  return inferred && [inferred];
}

function toLink({ apiVersion, kind, name, uid }: OwnerReference, namespace: string): OwnerLink {
  const { group, version } = splitApiVersion(apiVersion);
  return { group, version, kind, name, uid, family: uid || nameFamily({ group, kind }, namespace, name) };
}

function inferOwner(
  kind: string,
  { namespace = "", name = "", annotations }: ObjectMeta,
): OwnerLink | undefined {
  switch (kind) {
    case "Endpoints":
      return toLink({ apiVersion: "v1", kind: "Service", name, uid: "" }, namespace);
    case "Secret": {
      // Kubernetes adds the uid when it fills a token in. The Secret's type is not in its metadata.
      const account = annotations?.["kubernetes.io/service-account.name"];
      const uid = annotations?.["kubernetes.io/service-account.uid"];
      return account && uid
        ? toLink({ apiVersion: "v1", kind: "ServiceAccount", name: account, uid }, namespace)
        : undefined;
    }
    case "PersistentVolumeClaim": {
      const stem = /^(.+-.+)-\d+$/.exec(name)?.[1];
      if (!stem) return undefined;
      return {
        ...STATEFUL_SET,
        version: "v1",
        name: "",
        uid: "",
        family: claimFamily(namespace, stem),
        isClaim: true,
      };
    }
    default:
      return undefined;
  }
}

function claimFamily(namespace: string, stem: string): string {
  return `claims/${namespace}/${stem}`;
}

/** The families of the claims that a StatefulSet makes, which are named `<template>-<set>-<ordinal>`. */
export function claimFamiliesOf({ metadata, spec }: KubeObject): string[] {
  const templates = (spec as { volumeClaimTemplates?: { metadata?: ObjectMeta }[] } | undefined)
    ?.volumeClaimTemplates;
  return (templates ?? []).map((template) =>
    claimFamily(metadata.namespace ?? "", `${template.metadata?.name}-${metadata.name}`),
  );
}
