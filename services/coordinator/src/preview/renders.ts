import { isSourcePermitted, withoutCredentials } from "@flotilla/engine";
import { renderRequest } from "@flotilla/hub";
import {
  type ClusterFacts,
  instanceName,
  type PreviewRenderReply,
  type PreviewRenderRequest,
  type PreviewRenders,
  type PreviewSide,
  sourcesOf,
  withoutDepth,
} from "@flotilla/proto";
import { describeError, hasCode } from "@flotilla/runtime";
import { followsBase, pointsAtBase, revisionOn, type Side } from "./branch.ts";
import type { Placed } from "./placement.ts";
import { cannotJudge, type Run } from "./run.ts";

export const NOTHING: PreviewRenders = { before: [], after: [], common: [], types: [], skipped: [] };

export function sideOf(
  { context: { hub }, branch }: Run,
  side: Side,
  { app, project, acting }: Placed,
  facts: ClusterFacts | undefined,
): PreviewSide {
  const request = renderRequest(hub, {
    app,
    instance: instanceName(app, hub.namespace),
    project: acting,
    sources: sourcesOf(app.spec).map((source) => ({ source })),
    capabilities: facts?.capabilities,
  });
  // It gets a patron's login only where its own project has one, or it would preview well and fail once merged.
  const sources = request.sources.map((one) => {
    const credentials = hub.repositories.credentialsFor(one.source.repoURL, project.name) && one.credentials;
    return followsBase(branch, one.source)
      ? { ...one, revision: revisionOn(side, branch), credentials: withoutDepth(credentials) }
      : { ...one, credentials };
  });
  const isOwn = ({ url }: { readonly url: string }): boolean => isSourcePermitted(project, url);
  return {
    ...request,
    app: { ...request.app, project: project.name },
    sources,
    helmRepositories: request.helmRepositories?.filter(isOwn),
    helmCredentialTemplates: request.helmCredentialTemplates?.filter(isOwn),
  };
}

/** Undefined if the answer is too large. A string for `facts` says why they are missing, and a chart is then not judged. */
export async function renderBoth(
  { context: { hub }, branch, repo, signal }: Run,
  request: PreviewRenderRequest,
  facts: ClusterFacts | string,
): Promise<PreviewRenders | undefined> {
  const reply: PreviewRenderReply = await repo("previewRender", request, signal).catch((error: unknown) => {
    if (typeof facts === "string" && hasCode(error, "render"))
      cannotJudge(`${describeError(error)} (${facts})`);
    throw error;
  });
  const { pluginSidecars, kustomizeBuildOptions } = hub.settings;
  if (reply.pluginCount < pluginSidecars)
    cannotJudge(`the repo-server that answered has ${reply.pluginCount} of ${pluginSidecars} plugins`);
  const unmerged = reply.urls.find((url) => pointsAtBase(branch, url));
  if (unmerged)
    cannotJudge(
      `it fetches ${withoutCredentials(unmerged)} from this repository, and a preview cannot show it the merge there`,
    );
  if (reply.kind !== "rendered") return reply.kind === "same" ? NOTHING : undefined;
  const inflatesCharts = kustomizeBuildOptions?.includes("--enable-helm");
  const readsFacts = reply.types.some(
    (type) => type !== "Directory" && (type !== "Kustomize" || inflatesCharts),
  );
  return typeof facts === "string" && readsFacts ? cannotJudge(facts) : reply;
}
