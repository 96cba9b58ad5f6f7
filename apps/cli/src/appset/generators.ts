import { isRecord, type LabelSelector } from "@flotilla/proto";

/** The selectors of the cluster generators in `value`, at any depth. */
export function clusterSelectors(value: unknown): LabelSelector[] {
  if (Array.isArray(value)) return value.flatMap(clusterSelectors);
  if (!isRecord(value)) return [];
  const own = isRecord(value.clusters) && value.clusters.selector;
  return [...(own ? [own as LabelSelector] : []), ...Object.values(value).flatMap(clusterSelectors)];
}

/** The repositories that the Git generators in `value` read, at any depth. */
export function generatorRepositories(value: unknown): string[] {
  if (Array.isArray(value)) return value.flatMap(generatorRepositories);
  if (!isRecord(value)) return [];
  const own = isRecord(value.git) && value.git.repoURL;
  return [...(typeof own === "string" ? [own] : []), ...Object.values(value).flatMap(generatorRepositories)];
}
