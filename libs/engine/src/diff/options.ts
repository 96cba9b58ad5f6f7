import { type Application, ArgoAnnotation, type KubeObject, type Settings } from "@flotilla/proto";
import { CLIENT_SIDE_APPLY_MANAGER } from "./apply/managers.ts";
import type { DiffInput } from "./compare.ts";

type Annotated = Pick<KubeObject, "metadata">;

function lists({ metadata }: Annotated, annotation: string, option: string): boolean {
  const options = metadata.annotations?.[annotation];
  return typeof options === "string" && options.split(",").some((one) => one.trim() === option);
}

/** Whether `argocd.argoproj.io/compare-options` lists `option`, such as `IgnoreExtraneous`. */
export function hasCompareOption(object: Annotated, option: string): boolean {
  return lists(object, ArgoAnnotation.compareOptions, option);
}

export function usesServerSideDiff(app: Annotated, settings: Settings): boolean {
  if (hasCompareOption(app, "ServerSideDiff=false")) return false;
  return settings.serverSideDiff || hasCompareOption(app, "ServerSideDiff=true");
}

/** How a sync under the application's own options would apply `desired`, so that the diff predicts the same. */
export function serverSideApplyOf(
  app: Pick<Application, "metadata" | "spec">,
  desired: KubeObject,
): DiffInput["serverSide"] {
  const appOptions = app.spec.syncPolicy?.syncOptions ?? [];
  const has = (option: string): boolean =>
    appOptions.includes(option) || lists(desired, ArgoAnnotation.syncOptions, option);
  const optedOut = lists(desired, ArgoAnnotation.syncOptions, "ServerSideApply=false");
  if (!has("ServerSideApply=true") || optedOut || has("Replace=true")) return undefined;
  const manager =
    app.metadata.annotations?.[ArgoAnnotation.clientSideApplyMigrationManager] || CLIENT_SIDE_APPLY_MANAGER;
  return { migrateFrom: appOptions.includes("ClientSideApplyMigration=false") ? undefined : manager };
}
