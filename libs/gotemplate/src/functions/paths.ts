import { posix } from "node:path";
import { formatValue } from "../format.ts";
import { type Dict, getKey } from "../values.ts";
import { define, type FunctionTable, ofText } from "./define.ts";

function clean(path: string): string {
  return posix.normalize(path).replace(/(?<=.)\/$/, "");
}

/** The five components of RFC 3986. `URL` would normalise them, and refuse a relative reference. */
const URL_PARTS = /^(?:([a-z][a-z0-9+.-]*):)?(?:\/\/([^/?#]*))?([^?#]*)(?:\?([^#]*))?(?:#(.*))?$/is;

function parseUrl(text: string): Dict {
  const [, scheme = "", authority, path = "", query = "", fragment = ""] = URL_PARTS.exec(text) ?? [];
  if (!scheme && authority === undefined && /^[^/]*:/.test(path)) {
    throw new Error("first path segment in URL cannot contain colon");
  }
  const at = authority?.lastIndexOf("@") ?? -1;
  const host = authority?.slice(at + 1) ?? "";
  const isOpaque = scheme !== "" && authority === undefined && !path.startsWith("/");
  return {
    scheme: scheme.toLowerCase(),
    userinfo: authority?.slice(0, Math.max(at, 0)) ?? "",
    host,
    hostname: host.replace(/:\d*$/, "").replace(/^\[(.*)\]$/, "$1"),
    path: isOpaque ? "" : decodeURIComponent(path),
    opaque: isOpaque ? path : "",
    query,
    fragment: decodeURIComponent(fragment),
  };
}

function joinUrl(parts: Dict): string {
  const part = (name: string, before = "", after = ""): string => {
    const text = formatValue(getKey(parts, name) ?? "");
    return text && before + text + after;
  };
  const authority = part("userinfo", "", "@") + part("host");
  const path = encodeURI(part("path")).replace(/[?#]/g, encodeURIComponent);
  const slashes = authority || (part("scheme") && path) ? "//" : "";
  const hierarchy = slashes + authority + (authority && path && !path.startsWith("/") ? "/" : "") + path;
  return (
    part("scheme", "", ":") +
    (part("opaque") || hierarchy) +
    part("query", "?") +
    encodeURI(part("fragment", "#"))
  );
}

export function pathFunctions(): FunctionTable {
  const base = ofText((path) => posix.basename(path) || (path ? "/" : "."));
  const dir = ofText((path) => clean(path.slice(0, path.lastIndexOf("/") + 1)));
  const ext = ofText((path) => /\.[^./]*$/.exec(path)?.[0] ?? "");
  const isAbs = ofText(posix.isAbsolute);
  return {
    base,
    dir,
    ext,
    isAbs,
    clean: ofText(clean),
    osBase: base,
    osDir: dir,
    osExt: ext,
    osIsAbs: isAbs,
    osClean: ofText(clean),
    urlParse: ofText(parseUrl),
    urlJoin: define(["map"], joinUrl),
  };
}
