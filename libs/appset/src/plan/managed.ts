import {
  type Application,
  type ApplicationSet,
  ARGO_API_VERSION,
  type OwnerReference,
} from "@flotilla/proto";

/** The name of the set that controls an Application. Like Argo CD, this goes by name, which survives a restore. */
export function ownerName({ metadata }: Pick<Application, "metadata">): string | undefined {
  return metadata.ownerReferences?.find(({ controller, kind }) => controller && kind === "ApplicationSet")
    ?.name;
}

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
