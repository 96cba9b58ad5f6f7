import { type FlagValues, flag } from "@flotilla/runtime";

function parseNamespace(text: string): string {
  if (/^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$/.test(text)) return text;
  throw new Error("expected a namespace: lower-case letters, digits and dashes");
}

export const hubFlags = {
  kubeconfig: flag.string("The hub's kubeconfig. Without it, the pod's service account is used.", "", {
    placeholder: "FILE",
  }),
  namespace: flag.custom(
    "The hub namespace that holds Applications, projects and Secrets.",
    "argocd",
    parseNamespace,
    {
      placeholder: "NAME",
    },
  ),
  ignoreArgoControllers: flag.boolean(
    "Write even while Argo CD's controllers have replicas in the namespace.",
  ),
};
export type HubFlags = FlagValues<typeof hubFlags>;
