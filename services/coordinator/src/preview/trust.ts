// A branch that writes a child's spec could name any project, and so get its logins. Such a child is "shaped" by
// the branch, and is also held to a "patron": the project of the parent that the branch changes it through.
import {
  type ClusterIdentity,
  isDestinationPermitted,
  isSameRecord,
  isSourcePermitted,
  type Project,
  withoutCredentials,
} from "@flotilla/engine";
import { type ApplicationSpec, sourcesOf } from "@flotilla/proto";

export const TAKEOVER = "the branch would take it over and change it, which a preview does not follow";

/** For a caller who may not see the fleet. The usual message names a cluster that is spelled alike. */
export const UNUSABLE_DESTINATION =
  "the branch gives it a destination that is not registered, or not permitted";

/** Whether an edit changes what an app reads, where it deploys, or by whose rights. */
export function isReshaped(before: ApplicationSpec | undefined, after: ApplicationSpec): boolean {
  const shapeOf = (spec: ApplicationSpec): unknown => [spec.project, spec.destination, sourcesOf(spec)];
  return !before || !isSameRecord(shapeOf(before), shapeOf(after));
}

export function repositoryRefusal(patron: Project, repoURL: string): string | undefined {
  if (isSourcePermitted(patron, repoURL)) return undefined;
  return refusal(patron, `the repository ${withoutCredentials(repoURL)}`);
}

/** Why the patron does not vouch for `spec`. A destination that the app has already is not the branch's choice. */
export function patronRefusal(
  patron: Project,
  spec: ApplicationSpec,
  cluster: ClusterIdentity,
  stored: ApplicationSpec | undefined,
): string | undefined {
  const namespace = spec.destination.namespace ?? "";
  const isKept = stored && isSameRecord(stored.destination, spec.destination);
  if (!isKept && !isDestinationPermitted(patron, cluster, namespace))
    return refusal(patron, `the cluster ${cluster.name} with the namespace '${namespace}'`);
  return sourcesOf(spec)
    .map(({ repoURL }) => repositoryRefusal(patron, repoURL))
    .find(Boolean);
}

/** The patron's name, repositories and so credentials, with the signatures that the app's own project demands. */
export function underPatron({ spec: { signatureKeys, sourceIntegrity } }: Project, patron: Project): Project {
  return { name: patron.name, spec: { ...patron.spec, signatureKeys, sourceIntegrity } };
}

function refusal({ name }: Project, what: string): string {
  return `the branch adds or edits it, so a preview holds it to its parent's project '${name}', which does not permit ${what}`;
}
