import { RepoError } from "@flotilla/runtime";

/** Rewrites Git's error for someone who configures a repository through Secrets. */
export function explainGitError(error: unknown): never {
  if (!(error instanceof RepoError)) throw error;
  const message = error.message
    .replace(
      /could not read Username for '[^']*': terminal prompts disabled/,
      "authentication is required, and no Secret has credentials for it",
    )
    .replace("Host key verification failed.", "$& Add the host's key to argocd-ssh-known-hosts-cm.")
    .replace(/ fatal: Could not read from remote repository\..*/, "")
    // A message that changed with every attempt would rewrite the app's status each time.
    .replace(/ after \d+ ms/, "")
    .replace(/\/\S*\/scratch-\d+\//g, "");
  throw new RepoError(error.code, message);
}
