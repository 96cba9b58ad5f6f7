import { type Application, globMatch, isValidGlob } from "@flotilla/proto";
import type { Project } from "./effective.ts";
import type { ClusterIdentity } from "./permissions.ts";

export type SyncIdentity =
  { readonly kind: "user"; readonly user: string } | { readonly kind: "refused"; readonly message: string };

/** Who syncs and deletes for an app when impersonation is on: the project's first matching service account. */
export function syncIdentity(project: Project, app: Application, cluster: ClusterIdentity): SyncIdentity {
  const namespace = app.spec.destination.namespace ?? "";
  const refuse = (reason: string): SyncIdentity => ({
    kind: "refused",
    message: `cannot impersonate: project '${project.name}' ${reason}`,
  });
  for (const entry of project.spec.destinationServiceAccounts ?? []) {
    const patterns = [entry.server, entry.namespace ?? ""] as const;
    // Skipping it could fall through to a later entry with more rights.
    if (!patterns.every(isValidGlob)) return refuse("has a malformed pattern in destinationServiceAccounts");
    if (!globMatch(patterns[0], cluster.server) || !globMatch(patterns[1], namespace)) continue;
    const account = entry.defaultServiceAccount.trim();
    if (!/^([a-z0-9-]+:)?[a-z0-9.-]+$/.test(account))
      return refuse(`names an invalid service account "${account}"`);
    const qualified = account.includes(":") ? account : `${namespace || app.metadata.namespace}:${account}`;
    return { kind: "user", user: `system:serviceaccount:${qualified}` };
  }
  return refuse(`has no destinationServiceAccounts entry for ${cluster.server}, namespace '${namespace}'`);
}
