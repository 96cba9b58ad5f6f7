import { isSourcePermitted, type Project } from "@flotilla/engine";
import type { RenderRequest } from "@flotilla/proto";
import type { Hub } from "./hub.ts";

export type RenderAccess = Pick<
  RenderRequest,
  "trust" | "signatureKeys" | "settings" | "helmRepositories" | "helmCredentialTemplates"
>;

const TOOLS = ["helm", "kustomize", "jsonnet"] as const;

/** The parts of a render request that come from the hub and the project, not from the app. */
export function renderAccess({ settings, repositories, trust }: Hub, project: Project): RenderAccess {
  const signatureKeys = project.spec.signatureKeys?.map(({ keyID }) => keyID) ?? [];
  return {
    trust: signatureKeys.length > 0 ? trust : { ...trust, gpgKeys: {} },
    signatureKeys: signatureKeys.length > 0 ? signatureKeys : undefined,
    settings: {
      kustomizeBuildOptions: settings.kustomizeBuildOptions,
      helmValuesFileSchemes: settings.helmValuesFileSchemes,
      disabledTools: TOOLS.filter((tool) => settings.config[`${tool}.enable`]?.trim() === "false"),
    },
    helmRepositories: repositories
      .chartRepositories(project.name)
      .filter(({ url }) => isSourcePermitted(project, url)),
    helmCredentialTemplates: repositories
      .chartTemplates()
      .filter(({ url }) => isSourcePermitted(project, url)),
  };
}
