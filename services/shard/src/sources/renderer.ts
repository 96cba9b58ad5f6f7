import { lastAttempted, type Pinned } from "@flotilla/engine";
import { type Hub, renderRequest } from "@flotilla/hub";
import type { Catalog } from "@flotilla/kube";
import {
  type ApplicationSource,
  ArgoAnnotation,
  type ClusterFacts,
  type LimitedRenderRequest,
  type MeasuredRender,
  type RenderReply,
  type RevisionReply,
} from "@flotilla/proto";
import { type Clock, KeyedLimiter, type RepoClient, RepoError } from "@flotilla/runtime";
import { isOpenToDiscovery } from "../core/sources/plugins.ts";
import type { RenderCall, RendererPort } from "../reconcile/ports.ts";

const OPEN_PER_REPOSITORY = 256;
const OPEN_IN_ALL = 1_024;

/** Asks the repo-servers for the renders of a whole shard. */
export class Renderer implements RendererPort {
  /**
   * Each open call costs both ends a message every few seconds, and has a deadline that a long queue in
   * the repo-server would use up. A repository can always have one, so that those which hang stop no other.
   */
  readonly #open = new KeyedLimiter({
    perKey: OPEN_PER_REPOSITORY,
    admits: ({ ofKey, total }) => ofKey === 0 || total < OPEN_IN_ALL,
  });

  constructor(
    private readonly hub: Hub,
    private readonly repo: RepoClient,
    private readonly clock: Clock,
  ) {}

  async render(call: RenderCall, signal: AbortSignal): Promise<RenderReply | MeasuredRender> {
    // A render that a person has requested does not queue behind the repository's routine lookups.
    const key = `${call.isRequested} ${call.target.sources.map(({ repoURL }) => repoURL).join(" ")}`;
    const reply = await this.#open.run(key, signal, () =>
      this.repo.renderWithin(this.#request(call), signal),
    );
    if (
      call.target.sources.some(({ tagPrefix }, index) => tagPrefix && !reply.sources[index]?.knowsTagPrefix)
    )
      throw new RepoError("unavailable", "the repo-server that answered is too old to honour tagPrefix");
    const { pluginSidecars } = this.hub.settings;
    const { pluginCount = 0 } = reply;
    if (pluginCount < pluginSidecars && call.target.sources.some(isOpenToDiscovery))
      throw new RepoError(
        "unavailable",
        `the repo-server that answered has ${pluginCount} of the ${pluginSidecars} config management plugins that reposerver.plugin.sidecars expects`,
      );
    return reply;
  }

  hint({ sources }: Pinned, project: string, error: string): string | undefined {
    const { repositories } = this.hub;
    const position = Number(/^source (\d+) of /.exec(error)?.[1] ?? 1);
    const own = sources[position - 1]?.repoURL ?? "";
    // A chart's dependency comes from a repository that no source names.
    const dependency = [...repositories.chartRepositories(project), ...repositories.chartTemplates()].find(
      ({ url }) => error.includes(url) && !own.startsWith(url),
    );
    return repositories.hintFor(dependency?.url ?? own, project);
  }

  /** Looks up the revision that a source of one of `project`'s apps follows. Rejects with a `RepoError`. */
  resolve(
    source: ApplicationSource,
    project: string,
    lookupMs: number,
    signal: AbortSignal,
  ): Promise<RevisionReply> {
    const { hub, repo, clock } = this;
    const credentials = hub.repositories.credentialsFor(source.repoURL, project);
    const request = { source, credentials, trust: { ...hub.trust, gpgKeys: {} }, wantsRenderer: true };
    return this.#open.run(`false ${source.repoURL}`, signal, () =>
      repo.resolveRevision({ ...request, maxRefAgeMs: clock.nowMs() - lookupMs }, signal),
    );
  }

  #request({
    app,
    instance,
    project,
    apis,
    target,
    renderedAt,
    lookupMs,
    noCache,
    maxManifestBytes,
  }: RenderCall): LimitedRenderRequest {
    const generatePaths = app.metadata.annotations?.[ArgoAnnotation.manifestGeneratePaths];
    const deployed = generatePaths ? lastAttempted(app)?.revisions : undefined;
    const sources = target.sources.map((source, index) => ({
      source,
      revision: target.revisions[index] || undefined,
      changedSince: deployed?.[index] || undefined,
      renderedAt: renderedAt?.[index] || undefined,
    }));
    return {
      ...renderRequest(this.hub, { app, instance, project, sources, capabilities: capabilitiesOf(apis) }),
      judgesEmptyPlugins: true,
      maxRefAgeMs: this.clock.nowMs() - lookupMs,
      noCache,
      maxManifestBytes,
    };
  }
}

export function capabilitiesOf({ serverVersion, catalog }: RenderCall["apis"]): ClusterFacts["capabilities"] {
  return { kubeVersion: serverVersion, apiVersions: apiVersionsOf(catalog) };
}

const apiVersions = new WeakMap<Catalog, readonly string[]>();

/** Sorted once for each catalog, not once for each render. */
export function apiVersionsOf(catalog: Catalog): readonly string[] {
  const known = apiVersions.get(catalog) ?? catalog.apiVersions();
  apiVersions.set(catalog, known);
  return known;
}
