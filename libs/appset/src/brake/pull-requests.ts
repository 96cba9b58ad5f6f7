import type { Application } from "@flotilla/proto";
import type { CompleteGeneration } from "../generate.ts";
import type { PullRequestRef } from "../generators/context.ts";

/** The pull request that each Application came from, by name. */
export type Origins = ReadonlyMap<string, PullRequestRef>;

/** Applications carry no mark of their origin, so it is remembered from one generation to the next. */
export function updateOrigins(
  before: Origins,
  generation: CompleteGeneration,
  owned: ReadonlyMap<string, Application>,
): Origins {
  const origins = new Map([...before].filter(([name]) => owned.has(name)));
  for (const { name, pullRequest } of generation.apps) {
    if (pullRequest) origins.set(name, pullRequest);
    else origins.delete(name);
  }
  return origins;
}

/** Whether the same listing was read again and lacks the request. A filter or a lost cluster is not a closure. */
export function isClosed(origin: PullRequestRef | undefined, generation: CompleteGeneration): boolean {
  return (
    origin !== undefined && generation.listedPullRequests.get(origin.listing)?.has(origin.number) === false
  );
}
