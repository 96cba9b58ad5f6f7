import { type ApplicationSource, mergeRevision, type PreviewRefsReply } from "@flotilla/proto";
import { parseVersion } from "@flotilla/semver";
import { repositoryName } from "../webhooks/affected.ts";

/** The repository of a preview, with its ends resolved. */
export type Branch = PreviewRefsReply & { readonly repo: string };
export type Side = "before" | "after";

/** A branch chooses a URL's length. No host nests its repositories deeper: GitLab stops at 20 groups. */
const MAX_REPOSITORY_PARTS = 32;

type Source = Pick<ApplicationSource, "repoURL" | "targetRevision" | "tagPrefix" | "chart">;

/** HTTPS and SSH reach one repository by different ports. Two web servers on one host are different servers. */
function isSameRepository(a: string, b: string): boolean {
  const webPortOf = (url: string): string | undefined =>
    /^\s*https?:/i.test(url) && URL.canParse(url) ? new URL(url).port : undefined;
  if (repositoryName(a) !== repositoryName(b)) return false;
  const [first, second] = [webPortOf(a), webPortOf(b)];
  return first === undefined || second === undefined || first === second;
}

export function isInRepository(repo: string, { repoURL = "", chart }: Source): boolean {
  return !chart && !repoURL.trim().startsWith("oci://") && isSameRepository(repo, repoURL);
}

export function followsBase({ repo, spellings }: Branch, source: Source): boolean {
  const target = source.targetRevision?.trim() ?? "";
  const name = source.tagPrefix && parseVersion(target) ? source.tagPrefix + target : target;
  return spellings.includes(name) && isInRepository(repo, source);
}

/** Whether a URL that a tool fetches by itself, such as a remote base, may be in the repository at the base. */
export function pointsAtBase({ repo, spellings }: Branch, url: string): boolean {
  const [path = "", query] = url
    .replace(/^git::/i, "")
    .replace(/^github\.com[:/]/i, "https://github.com/")
    .split("?");
  const parameters = new URLSearchParams(query);
  const parts = path.split("/", MAX_REPOSITORY_PARTS);
  return (
    spellings.includes(parameters.get("ref") ?? parameters.get("version") ?? "") &&
    parts.some((_, index) => isSameRepository(repo, parts.slice(0, index + 1).join("/")))
  );
}

export function revisionOn(side: Side, { base, head }: Branch): string {
  return side === "before" ? base : mergeRevision(base, head);
}
