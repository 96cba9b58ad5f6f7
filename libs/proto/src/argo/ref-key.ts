import { normalizeRepoUrl } from "../syntax/repo-url.ts";
import type { ApplicationSource } from "./source.ts";

/**
 * Equal for two sources that follow the same branch, tag or version range, however they spell it. Dependencies
 * and rollouts expect such sources to reach the same revision. The key is never stored, so its form may change.
 */
export function refKey({ repoURL, chart, targetRevision, tagPrefix }: ApplicationSource): string {
  const ref = (targetRevision || "HEAD").replace(/^refs\/heads\//, "");
  return JSON.stringify([normalizeRepoUrl(repoURL ?? ""), chart || "", ref, tagPrefix || ""]);
}
