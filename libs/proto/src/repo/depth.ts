import type { RepoCredentials } from "../argo/secrets.ts";

/** The same credentials for a full copy. A merge or a check of the history needs commits that a shallow copy lacks. */
export function withoutDepth(credentials: RepoCredentials | undefined): RepoCredentials | undefined {
  return credentials && { ...credentials, depth: undefined };
}
