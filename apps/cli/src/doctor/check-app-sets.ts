import { isRecord } from "@flotilla/proto";
import { shownName } from "../hub/names.ts";
import type { Finding } from "./finding.ts";
import type { Installation } from "./installation.ts";

const UNSUPPORTED_PROVIDERS = [
  "gitea",
  "bitbucket",
  "bitbucketServer",
  "azureDevOps",
  "azuredevops",
  "awsCodeCommit",
];

export function checkAppSets({ appSets, namespace }: Installation): Finding[] {
  const sets = appSets.map(({ metadata, spec }) => ({ name: shownName(metadata, namespace), spec }));
  return [
    {
      level: "blocker",
      code: "scm-provider",
      message: "SCM provider and pull request generators support only GitHub and GitLab",
      advice: "Such a set keeps its apps and stops changing them. A plugin generator can take its place.",
      subjects: sets.flatMap(({ name, spec }) =>
        unsupportedProviders(spec.generators).map((one) => `${name} (${one})`),
      ),
    },
    {
      level: "note",
      code: "set-brake",
      message: "An ApplicationSet that would delete many of its apps waits for approval",
      advice: "The coordinator flag --appset-brake=false turns this off.",
      subjects: sets.map(({ name }) => name),
    },
  ];
}

function unsupportedProviders(generators: unknown): string[] {
  if (!Array.isArray(generators)) return [];
  return generators
    .filter(isRecord)
    .flatMap(({ scmProvider, pullRequest, matrix, merge }) => [
      ...[scmProvider, pullRequest]
        .filter(isRecord)
        .flatMap((spec) => UNSUPPORTED_PROVIDERS.filter((name) => spec[name])),
      ...[matrix, merge].filter(isRecord).flatMap((nested) => unsupportedProviders(nested.generators)),
    ]);
}
