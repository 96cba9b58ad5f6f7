import { lastAttempted, type Pinned } from "@flotilla/engine";
import { renderAccess } from "@flotilla/hub";
import type { Catalog } from "@flotilla/kube";
import { ArgoAnnotation } from "@flotilla/proto";
import { RepoError } from "@flotilla/runtime";
import type { AdmittedPass } from "../reconcile/pass.ts";
import type { RenderJob } from "./render-slot.ts";

/** The render of `target` for this app. An empty revision means the source's target revision. */
export function renderJob(pass: AdmittedPass, target: Pinned): RenderJob {
  const { app, shard, state, project, settings, apis } = pass;
  const namespace = app.spec.destination.namespace ?? "";
  const generatePaths = app.metadata.annotations?.[ArgoAnnotation.manifestGeneratePaths];
  const denial = pass.sourceProblem(target.sources);
  const { kustomizeBuildOptions } = settings;
  return {
    inputs: JSON.stringify([
      target,
      namespace,
      project.name,
      project.spec.signatureKeys,
      kustomizeBuildOptions,
      denial,
    ]),
    target,
    // What a person waits for does not queue behind a repository's routine lookups.
    lane: `${state.isRequested} ${target.sources.map(({ repoURL }) => repoURL).join(" ")}`,
    hint: () => target.sources.map(({ repoURL }) => shard.hub.repositories.problemFor(repoURL)).find(Boolean),
    request() {
      if (denial) throw new RepoError("invalid", denial);
      const deployed = generatePaths ? lastAttempted(app)?.revisions : undefined;
      return {
        ...renderAccess(shard.hub, project),
        app: { instance: state.instance, project: project.name, namespace },
        sources: target.sources.map((source, index) => ({
          source,
          revision: target.revisions[index] || undefined,
          credentials: shard.hub.repositories.credentialsFor(source.repoURL, project.name),
          changedSince: deployed?.[index] || undefined,
        })),
        capabilities: { kubeVersion: apis.serverVersion, apiVersions: apiVersionsOf(apis.catalog) },
        generatePaths,
      };
    },
  };
}

const apiVersions = new WeakMap<Catalog, readonly string[]>();

/** Sorted once for each catalog, not once for each render. */
export function apiVersionsOf(catalog: Catalog): readonly string[] {
  const known = apiVersions.get(catalog) ?? catalog.apiVersions();
  apiVersions.set(catalog, known);
  return known;
}
