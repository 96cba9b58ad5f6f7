import { highestVersion, isRange } from "@flotilla/render";
import { RepoError } from "@flotilla/runtime";

export type Ref = {
  readonly name: string;
  readonly commit: string;
  /** The tag object, where the ref is an annotated tag. */
  readonly tag?: string;
};
export type Refs = ReadonlyMap<string, Ref>;

export const FULL_SHA = /^[\da-f]{40}$/i;
export const SHORT_SHA = /^[\da-f]{7,39}$/i;

/** Reads the output of `git ls-remote`. */
export function parseRefs(output: string): Refs {
  const refs = new Map<string, Ref>();
  for (const [, commit = "", name = "", peeled] of output.matchAll(/^([\da-f]{40})\t([^\s^]+)(\^\{\})?$/gm))
    refs.set(name, { name, commit, tag: peeled && refs.get(name)?.commit });
  return refs;
}

export function checkRevision(revision: string): void {
  if (revision.startsWith("-") || /\p{Cc}/u.test(revision))
    throw new RepoError("invalid", `${JSON.stringify(revision)} is not a Git revision`);
}

/** A range of versions over the tags comes first, then a full ref name, a branch, a tag. */
export function findRef(refs: Refs, revision: string): Ref | undefined {
  const tagged = isRange(revision) ? highestVersion(revision, tagNames(refs)) : undefined;
  if (tagged) return refs.get(`refs/tags/${tagged}`);
  const name = revision || "HEAD";
  return ["", "refs/heads/", "refs/tags/", "refs/"].map((prefix) => refs.get(prefix + name)).find(Boolean);
}

function* tagNames(refs: Refs): Generator<string> {
  for (const name of refs.keys()) if (name.startsWith("refs/tags/")) yield name.slice("refs/tags/".length);
}
