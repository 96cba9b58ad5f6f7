import type { ApiPlan } from "@flotilla/proto";
import { variableOf } from "../program/environment.ts";
import type { CoordinatorOptions, HubOptions } from "../program/options.ts";

/** The command that syncs exactly `plan`, on the same hub and coordinator, as a shell reads it. */
export function syncCommand(name: string, plan: ApiPlan, options: HubOptions & CoordinatorOptions): string {
  const { kubeconfig, context, namespace, server } = options;
  const connection = Object.entries({ kubeconfig, context, namespace, server }).flatMap(([key, value]) => {
    const unsaid = process.env[variableOf(`--${key}`)] || (key === "namespace" ? "argocd" : undefined);
    return value === undefined || value === unsaid ? [] : [`--${key}`, value];
  });
  const { id, revisions, deletions } = plan;
  const pinned = revisions.flatMap((one, index) =>
    revisions.length === 1 ? ["--revision", one] : ["--revisions", one, "--source-positions", `${index + 1}`],
  );
  const prune = deletions.length > 0 ? ["--prune"] : [];
  return ["flotilla", "app", "sync", name, ...pinned, "--plan", id, ...prune, ...connection]
    .map(quoted)
    .join(" ");
}

function quoted(word: string): string {
  return /^[\w.:+/@-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}
