import { some } from "@flotilla/proto";
import { RepoError } from "@flotilla/runtime";
import type { GitCommands } from "./commands.ts";
import { FULL_SHA } from "./refs.ts";

type Parent = { readonly id: string; readonly tree: string };

const CONFLICT_CODE = 1;
const CONFLICTS_NAMED = 10;
/** Fixed, so that every replica makes the same commit. */
const AUTHORSHIP = Object.fromEntries(
  ["AUTHOR", "COMMITTER"].flatMap((role) => [
    [`GIT_${role}_NAME`, "Flotilla"],
    [`GIT_${role}_EMAIL`, "preview@flotilla.invalid"],
    [`GIT_${role}_DATE`, "2000-01-01T00:00:00Z"],
  ]),
);

/**
 * Merges two commits of a bare copy, and resolves to the id of the result. A parent with the same files stands
 * for it. Nothing is checked out and the copy has no settings, so no hook, filter or merge driver can run.
 */
export async function mergeCommits(
  commands: GitCommands,
  directory: string,
  base: Parent,
  head: Parent,
): Promise<string> {
  const git = async (args: readonly string[], answerCode?: number): Promise<string> =>
    String(await commands.local(directory, args, AUTHORSHIP, answerCode));
  const args = ["merge-tree", "--write-tree", "-z", "--name-only", base.id, head.id];
  // A clean merge prints only its tree. A conflict adds the files, an empty field, and messages.
  const [tree = "", ...fields] = (await git(args, CONFLICT_CODE)).split("\0");
  if (!FULL_SHA.test(tree)) throw new RepoError("repository", "git merge-tree failed");
  if (fields.length > 1) {
    await git(["prune", "--expire=now"]);
    const files = fields.slice(0, fields.indexOf(""));
    const where = files.length > 0 ? ` in ${some(files, CONFLICTS_NAMED)}` : "";
    throw new RepoError("conflict", `the revision conflicts with the base${where}; merge or rebase it first`);
  }
  const same = [base, head].find((parent) => parent.tree === tree);
  if (same) return same.id;
  const id = (await git(["commit-tree", "-p", base.id, "-p", head.id, "-m", "Preview", tree])).trim();
  // Only packs count towards the disk budget, and only they are lent to a plugin.
  await git(["update-ref", "refs/merged", id]);
  await git(["repack", "-dq", "--no-write-bitmap-index"]);
  return id;
}
