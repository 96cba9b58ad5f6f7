import { type FlagValues, flag } from "@flotilla/runtime";

export const upFlags = {
  kubeconfig: flag.optional(
    flag.string(
      "Run on the hub of this kubeconfig's current context, with no sandbox and no sample apps.",
      "",
      {
        placeholder: "FILE",
      },
    ),
  ),
  namespace: flag.string("The hub namespace that holds Applications, projects and Secrets.", "argocd"),
  shards: flag.integer("How many shards to run.", 2, { min: 1, max: 32 }),
  apiAuth: flag.choice(
    "Whether the dashboard and API ask for a token that the hub accepts. With auto they do not, being on loopback.",
    ["auto", "token"],
    "auto",
  ),
  port: flag.optional(
    flag.integer("The loopback port of the dashboard and API. Default: 8080 if it is free.", 8080, {
      min: 1,
      max: 65_535,
    }),
  ),
};

export type UpFlags = FlagValues<typeof upFlags>;
