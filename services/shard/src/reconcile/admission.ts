import {
  type Project,
  resourceDenial,
  sourceProblems,
  specProblems,
  syncIdentity,
  syncWindowBlock,
} from "@flotilla/engine";
import type { ApplicationSource, ResourceRef } from "@flotilla/proto";
import type { Pass } from "./pass.ts";

/** An app's project, applied to that app. Each problem is the reason why something is forbidden. */
export interface Admission {
  readonly project: Project;
  resourceProblem(ref: ResourceRef): string | undefined;
  sourceProblem(sources: readonly ApplicationSource[]): string | undefined;
  /** Also wakes the app when a window next opens or closes. */
  windowProblem(manual: boolean): string | undefined;
  /** Who writes to the cluster. No user means the cluster's own credentials. */
  serviceAccount(): { readonly user?: string; readonly problem?: string };
}

/** The app's project, or the reasons why it may not be reconciled at all. */
export function admit(pass: Pass): Admission | string[] {
  const { shard, site, settings } = pass;
  const resolved = shard.hub.project(pass.app.spec.project);
  if (resolved.kind !== "project") return [resolved.message];
  const { project } = resolved;
  const problems = specProblems(pass.app, project, site.cluster, shard.hub.namespace);
  // Withdrawing a repository from a project must not make its apps undeletable.
  if (problems.length > 0 && !(pass.app.metadata.deletionTimestamp && isOnlySourceDenied(pass, project)))
    return problems;
  return {
    project,
    resourceProblem: (ref) => resourceDenial(project, site.cluster, ref),
    sourceProblem: (sources) => sourceProblems(project, sources)[0],
    windowProblem(manual) {
      const wallMs = shard.clock.wallMs();
      const block = syncWindowBlock(project, pass.app, site.cluster, { manual, wallMs });
      if (block?.recheckAtMs !== undefined) pass.wakeIn(block.recheckAtMs - wallMs);
      return block?.message;
    },
    serviceAccount() {
      if (!settings.impersonationEnabled) return {};
      const identity = syncIdentity(project, pass.app, site.cluster);
      return identity.kind === "user" ? { user: identity.user } : { problem: identity.message };
    },
  };
}

function isOnlySourceDenied({ app, site, shard }: Pass, project: Project): boolean {
  const anySource = { ...project, spec: { ...project.spec, sourceRepos: ["*"] } };
  return specProblems(app, anySource, site.cluster, shard.hub.namespace).length === 0;
}
