import type { KubeObject, OwnerReference } from "@flotilla/proto";

export function referenceTo({
  apiVersion,
  kind,
  metadata: { name = "", uid = "" },
}: KubeObject): OwnerReference {
  return { apiVersion, kind, name, uid };
}

export function ownedBy(object: KubeObject, owner: KubeObject): KubeObject {
  return { ...object, metadata: { ...object.metadata, ownerReferences: [referenceTo(owner)] } };
}
