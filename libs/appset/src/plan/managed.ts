import { type ApplicationSet, ARGO_API_VERSION, type OwnerReference } from "@flotilla/proto";

export { ownerSetName as ownerName } from "@flotilla/proto";

export function ownerReferenceTo({
  metadata: { name, uid },
}: Pick<ApplicationSet, "metadata">): OwnerReference {
  return {
    apiVersion: ARGO_API_VERSION,
    kind: "ApplicationSet",
    name,
    uid,
    controller: true,
    blockOwnerDeletion: true,
  };
}
