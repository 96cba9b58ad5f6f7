import {
  credentialsProject,
  type GitQuery,
  type GitReader,
  hubSources,
  repoAccess,
  type Sources,
} from "@flotilla/appset";
import { isSourcePermitted, type Project, withoutCredentials } from "@flotilla/engine";
import {
  type ApplicationSet,
  type GitRequest,
  type PreviewListing,
  type Reached,
  withoutDepth,
} from "@flotilla/proto";
import { followsBase, revisionOn, type Side } from "./branch.ts";
import { cannotJudge, projectNamed, type Run } from "./run.ts";
import { repositoryRefusal } from "./trust.ts";

/** What the generation at the base has learned, for the one after the merge. */
export interface Learned {
  /** The repositories, submodules and LFS servers that it read. */
  readonly addresses: Set<string>;
  readsBase: boolean;
}

/** What a set's generators read on one side. After the merge, they may reach only what the branch is allowed. */
export function sourcesFor(
  run: Run,
  side: Side,
  set: ApplicationSet,
  patron: Project | undefined,
  learned: Learned,
): Sources {
  const { context, branch, repo, signal, stored } = run;
  const { hub } = context;
  const requestFor = ({ repoURL, revision }: GitQuery): GitRequest & PreviewListing => {
    const refusal = patron && repositoryRefusal(patron, repoURL);
    if (refusal) cannotJudge(refusal);
    const access = repoAccess(hub, set, repoURL);
    const credentials = patron ? hub.repositories.credentialsFor(repoURL, patron.name) : access.credentials;
    const isMerged = followsBase(branch, { repoURL, targetRevision: revision });
    learned.readsBase ||= isMerged;
    const project =
      patron ?? (credentialsProject(set) ? projectNamed(hub, credentialsProject(set)) : undefined);
    if (side === "before") learned.addresses.add(repoURL);
    else if (!learned.addresses.has(repoURL) && !(project && isSourcePermitted(project, repoURL)))
      cannotJudge(
        `the branch would have it read ${withoutCredentials(repoURL)}, which the template's project does not permit`,
      );
    const reach = {
      sourceRepos: [project?.spec.sourceRepos ?? []],
      known: patron ? [] : [...learned.addresses],
    };
    return {
      ...access,
      repoURL,
      revision: isMerged ? revisionOn(side, branch) : revision,
      credentials: isMerged ? withoutDepth(credentials) : credentials,
      maxRefAgeMs: run.ageMs(),
      reach: side === "after" ? reach : undefined,
    };
  };
  const noted = <Reply extends Reached>(reply: Reply): Reply => {
    for (const url of reply.reached) learned.addresses.add(url);
    return reply;
  };
  const { hiddenDirectories: includeHidden, newGitFileGlobbing } = stored.setSettings;
  const globbing = newGitFileGlobbing ? "doublestar" : "pathspec";
  const git: GitReader = {
    directories: async (query) =>
      noted(await repo("previewDirectories", { ...requestFor(query), includeHidden }, signal)).directories,
    files: async (query) =>
      noted(await repo("previewFiles", { ...query, ...requestFor(query), globbing }, signal)).files,
  };
  const sources = hubSources(hub, git, false, signal);
  if (!patron || run.maySeeFleet) return sources;
  const refusal =
    "the branch's template could print any cluster's labels, and the caller may not see the fleet";
  return { ...sources, clusters: async () => cannotJudge(refusal) };
}
