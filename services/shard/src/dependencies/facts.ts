import { standingFailure } from "@flotilla/control";
import { deletionStage, differsOnlyByClaims, isSameRecord, readPinned } from "@flotilla/engine";
import {
  type Application,
  ArgoAnnotation,
  dependsOnText,
  isDeployedHeal,
  isOperating,
  parseDependencies,
  projectOf,
  qualifiedName,
  refKey,
  revisionsOf,
  sourcesOf,
} from "@flotilla/proto";
import { isDeletedAlready } from "../core/deletion/claims.ts";
import type { Peer } from "../core/dependencies/peer.ts";

/** All that is kept of an app for the sake of others. It is the same for as long as nothing that bears on them changes. */
export function peerOf(app: Application): Peer {
  const { metadata, spec, status } = app;
  const isCompared = isComparedWithSpec(app);
  const compared = isCompared ? revisionsOf(status?.sync) : [];
  const deployed = revisionsOf(status?.history?.at(-1));
  const { keys: dependsOn } = parseDependencies(dependsOnText(metadata) ?? "", metadata.namespace);
  const isDeleting = metadata.deletionTimestamp !== undefined;
  return {
    key: qualifiedName(app),
    project: projectOf(spec),
    destination: spec.destination,
    dependsOn,
    children: dependsOn.length > 0 ? childrenOf(app) : [],
    isDeleting,
    namespacesLeft: isDeleting ? namespacesLeft(app) : [],
    isCompared,
    isRefreshing: metadata.annotations?.[ArgoAnnotation.refresh] !== undefined,
    unready: isDeleting
      ? "is being deleted"
      : isCompared
        ? unreadiness(app)
        : "has not been compared with its current spec",
    follows: sourcesOf(spec).map((source, index) => ({
      ref: refKey(source),
      revision: compared[index] || undefined,
      isDeployed: !!compared[index] && compared[index] === deployed[index],
    })),
  };
}

function isComparedWithSpec({ spec, status }: Application): boolean {
  const comparedTo = status?.sync?.comparedTo;
  return (
    comparedTo !== undefined &&
    isSameRecord(readPinned(comparedTo).sources, readPinned(spec).sources) &&
    isSameRecord(comparedTo.destination, spec.destination) &&
    isSameRecord(comparedTo.ignoreDifferences, spec.ignoreDifferences)
  );
}

function unreadiness(app: Application): string | undefined {
  const { sync, health } = app.status ?? {};
  if (isOperating(app)) return "has a sync in progress";
  if (sync?.status !== "Synced" && sync?.status !== "OutOfSync") return "cannot be compared";
  if (sync.status === "OutOfSync" && !differsOnlyByClaims(app)) return "is OutOfSync";
  if (health?.status !== "Healthy") return `is not Healthy but ${health?.status || "Unknown"}`;
  // An app whose PostSync hook has failed is Synced and Healthy.
  const failure = standingFailure(app);
  return failure && !isDeployedHeal(failure.operation) ? "failed its last sync" : undefined;
}

function namespacesLeft(app: Application): string[] {
  if (deletionStage(app)?.kind !== "resources") return [];
  const left = app.status?.resources?.filter((one) => !one.hook && !isDeletedAlready(one)) ?? [];
  return left.every(({ group, kind }) => !group && kind === "Namespace")
    ? left.map(({ name = "" }) => name)
    : [];
}

function childrenOf({ status }: Application): string[] {
  return (status?.resources ?? []).flatMap(({ group, kind, namespace, name }) =>
    group === "argoproj.io" && (kind === "Application" || kind === "ApplicationSet")
      ? [`${kind}/${namespace}/${name}`]
      : [],
  );
}
