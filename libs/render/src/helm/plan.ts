import type { HelmSource } from "@flotilla/proto";
import { RepoError } from "@flotilla/runtime";
import { digestOf } from "../digest.ts";
import { ManifestList } from "../manifests.ts";
import { laneOf, type RenderContext, type RenderPlan, unknownInputs } from "../plan.ts";
import { expandVariables } from "../source/variables.ts";
import { Workspace } from "../tools/workspace.ts";
import { memoryFile } from "../tree/memory.ts";
import type { DirectoryNode } from "../tree/node.ts";
import type { Located } from "../tree/resolve.ts";
import { addChart } from "./chart.ts";
import { checkSchemas, withholdFileErrors } from "./schemas.ts";
import { addValues } from "./values.ts";

export async function planHelm(context: RenderContext, folder: Located<DirectoryNode>): Promise<RenderPlan> {
  const { limits, network, toolbox } = context;
  const helm = context.source.helm ?? {};
  if (helm.version && !/^v?3$/.test(helm.version))
    throw new RepoError("unsupported", `helm.version ${helm.version} is not supported; only v3 is`);

  const workspace = new Workspace(limits);
  const dependencies = await addChart(context, folder, workspace);
  const values = await addValues(context, folder.path, workspace);
  const args = [
    "template",
    "./chart",
    ...values.args,
    ...parameterArgs(context),
    ...releaseArgs(context, helm),
  ];
  const isKnown = values.downloads.length === 0 && dependencies.every(({ pinned }) => pinned);
  // Charts make up passwords, so two apps never share a render, even with equal inputs.
  const owner = [context.app.instance, context.app.project];
  const remote = [dependencies, values.downloads, isKnown || unknownInputs(context)];
  const inputs = [owner, args, workspace.identity(), remote];
  return {
    type: "Helm",
    key: digestOf([toolbox.fingerprint("helm"), inputs]),
    async run() {
      for (const { repository, name, version } of dependencies) {
        const archive = await network.chart(repository, name, version);
        workspace.addFile(`chart/charts/${digestOf(archive.id).slice(0, 16)}.tgz`, archive);
      }
      if (!helm.skipSchemaValidation) await checkSchemas(workspace.files(), limits);
      for (const { url, path } of values.downloads)
        workspace.addFile(path, memoryFile(await network.download(url), url));
      const manifests = new ManifestList(limits.maxManifestSize);
      manifests.addStream(
        await toolbox
          .run(laneOf(context), workspace, { tool: "helm", args, cwd: "" })
          .catch(withholdFileErrors),
        "helm",
      );
      return manifests.toBuffer();
    },
  };
}

function releaseArgs({ app, capabilities }: RenderContext, helm: HelmSource): string[] {
  const namespace = helm.namespace || app.namespace;
  const kubeVersion = bareKubeVersion(helm.kubeVersion || capabilities?.kubeVersion);
  const apiVersions = helm.apiVersions?.length ? helm.apiVersions : (capabilities?.apiVersions ?? []);
  return [
    `--name-template=${helm.releaseName || app.instance.slice(app.instance.indexOf("_") + 1)}`,
    namespace && `--namespace=${namespace}`,
    kubeVersion && `--kube-version=${kubeVersion}`,
    ...apiVersions.toSorted().map((version) => `--api-versions=${version}`),
    !helm.skipCrds && "--include-crds",
    helm.skipSchemaValidation && "--skip-schema-validation",
    helm.skipTests && "--skip-tests",
  ].filter((arg): arg is string => Boolean(arg));
}

/** Drops a vendor's suffix, as in `v1.31.2-eks-7f9249a`, which a chart's constraint would read as a prerelease. */
export function bareKubeVersion(version: string | undefined): string | undefined {
  return /^\s*v?(\d+(?:\.\d+)+)/.exec(version ?? "")?.[1] ?? version;
}

function parameterArgs(context: RenderContext): string[] {
  return (context.source.helm?.parameters ?? []).map(({ name = "", value = "", forceString }) => {
    const expanded = expandVariables(value, context);
    const isList = expanded.startsWith("{") && expanded.endsWith("}");
    return `--set${forceString ? "-string" : ""}=${name}=${isList ? expanded : expanded.replace(/(?<!\\),/g, "\\,")}`;
  });
}
