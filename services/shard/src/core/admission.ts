import {
  type Project,
  resourceDenial,
  sourceProblems,
  specProblems,
  syncIdentity,
  syncWindowBlock,
  unknownFieldProblems,
} from "@flotilla/engine";
import { type Application, type ResourceRef, sourcesOf } from "@flotilla/proto";
import type { Blocker } from "./blocker.ts";
import type { Wake } from "./draft.ts";
import type { Apis, AppSnapshot } from "./snapshot.ts";

/** The snapshot of an app that its project permits, on a cluster that has said which kinds it serves. */
export interface Admitted extends Omit<AppSnapshot, "apis"> {
  readonly apis: Apis;
  readonly rules: Project;
  /** Why the project forbids touching an object. */
  readonly denial: (ref: ResourceRef) => string | undefined;
}

const admissions = new WeakMap<
  Application,
  Pick<AppSnapshot, "project" | "cluster" | "settings"> & { readonly verdict: Project | Blocker[] }
>();

/** The app's project, or the reasons why it may not be reconciled at all. It is worked out once for many rounds. */
export function admit(snapshot: AppSnapshot): Project | Blocker[] {
  const { app, project, cluster, settings } = snapshot;
  const known = admissions.get(app);
  if (known?.project === project && known.cluster === cluster && known.settings === settings)
    return known.verdict;
  const verdict = examine(snapshot);
  admissions.set(app, { project, cluster, settings, verdict });
  return verdict;
}

function examine({
  app,
  project: resolved,
  cluster,
  hubNamespace,
  settings,
}: AppSnapshot): Project | Blocker[] {
  const invalid = (message: string): Blocker => ({
    code: "invalid-spec",
    message,
    shownAs: "InvalidSpecError",
  });
  if (resolved.kind !== "project") return [invalid(resolved.message)];
  const { project } = resolved;
  // A broken source, or a repository that the project has withdrawn, must not make an app undeletable.
  const forgiven = app.metadata.deletionTimestamp ? sourceProblems(project, sourcesOf(app.spec)) : [];
  const problems = [
    ...specProblems(app, project, cluster, hubNamespace).filter((problem) => !forgiven.includes(problem)),
    ...unknownFieldProblems(app, project, settings.acceptedFields),
  ];
  return problems.length > 0 ? problems.map(invalid) : project;
}

export function admitted(snapshot: AppSnapshot, rules: Project, apis: Apis): Admitted {
  // Matching a project's patterns once for each of five thousand pods would be most of a reconcile's cost.
  const permitted = new Set<string>();
  const denial = (ref: ResourceRef): string | undefined => {
    const scope = `${ref.group}/${ref.kind}/${ref.namespace || `/${ref.name}`}`;
    if (permitted.has(scope)) return undefined;
    const reason = resourceDenial(rules, snapshot.cluster, ref);
    if (reason === undefined) permitted.add(scope);
    return reason;
  };
  return { rules, denial, ...snapshot, apis };
}

/** Why the project's windows forbid a sync now, and when that may change. */
export function closedWindow(
  { app, rules, cluster, wallMs }: Admitted,
  sync: { readonly manual: boolean; readonly startedAtMs?: number },
): { readonly message: string; readonly wakes: readonly Wake[] } | undefined {
  const block = syncWindowBlock(rules, app, cluster, { ...sync, wallMs });
  if (!block) return undefined;
  const { message, recheckAtMs } = block;
  return { message, wakes: recheckAtMs === undefined ? [] : [{ afterMs: recheckAtMs - wallMs }] };
}

/** Who writes to the cluster. No user means the cluster's own credentials. */
export function serviceAccount({ app, rules, cluster, settings }: Admitted): {
  readonly user?: string;
  readonly problem?: string;
} {
  if (!settings.impersonationEnabled) return {};
  const identity = syncIdentity(rules, app, cluster);
  return identity.kind === "user" ? { user: identity.user } : { problem: identity.message };
}
