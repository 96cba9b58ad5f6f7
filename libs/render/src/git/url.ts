import { RepoError } from "@flotilla/runtime";

export type Transport = "http" | "ssh" | "git" | "file";

const HOST = String.raw`(?:\w[\w.-]*|\[[\da-f:.]+\])`;
const USER = String.raw`\w[\w.+%-]*@`;
const FORMS: readonly (readonly [Transport, RegExp])[] = [
  ["http", new RegExp(`^https?://${HOST}(?::\\d+)?(?:/|$)`, "i")],
  ["ssh", new RegExp(`^ssh://(?:${USER})?${HOST}(?::\\d+)?/`, "i")],
  ["ssh", new RegExp(`^${USER}${HOST}:[^:-]`, "i")],
  ["git", new RegExp(`^git://${HOST}(?::\\d+)?/`, "i")],
  ["file", /^(?:file:\/\/|\/)/i],
];

/** Accepts only the forms of URL that are known, so that git reads none as an option or a helper to run. */
export function transportOf(url: string, allowFileUrls: boolean): Transport {
  const transport = /\p{Cc}/u.test(url) ? undefined : FORMS.find(([, form]) => form.test(url))?.[0];
  if (!transport) {
    const forms = "https://host/path, ssh://host/path or user@host:path";
    throw new RepoError("invalid", `${JSON.stringify(url)} is not a Git URL; use ${forms}`);
  }
  if (transport === "file" && !allowFileUrls)
    throw new RepoError("invalid", `${url} is on the repo-server's own disk, which needs --allow-file-urls`);
  return transport;
}

/** A submodule's URL, which may be relative to that of the repository that holds it. */
export function submoduleUrl(parent: string, url: string): string {
  if (!/^\.\.?\//.test(url)) return url;
  const [, server = "", path = ""] = /^([a-z]+:\/\/[^/]*\/|[^/:]+:|)(.*)$/is.exec(parent) ?? [];
  const segments = path.replace(/\/+$/, "").split("/");
  for (const segment of url.split("/")) {
    if (segment === "..") segments.pop();
    else if (segment !== ".") segments.push(segment);
  }
  return `${server}${segments.join("/")}`;
}
