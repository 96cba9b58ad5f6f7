import { readdir, readFile } from "node:fs/promises";
import { extname, join, relative, sep } from "node:path";
import { hasCode } from "@flotilla/runtime";
import { ApiFailure } from "./errors.ts";

const CONTENT_TYPES: Readonly<Record<string, string>> = {
  ".css": "text/css; charset=utf-8",
  ".html": "text/html; charset=utf-8",
  ".ico": "image/x-icon",
  ".js": "text/javascript; charset=utf-8",
  ".json": "application/json",
  ".png": "image/png",
  ".svg": "image/svg+xml",
  ".woff2": "font/woff2",
};

export interface Asset {
  readonly headers: Readonly<Record<string, string>>;
  readonly body: Buffer;
}

/** A file of the built dashboard. Any other path outside `/assets/` is one of its pages. */
export async function readAsset(folder: string, path: string): Promise<Asset> {
  // A request's path is only ever looked up among the folder's files, never joined to it.
  const files = await filesOf(folder);
  const hashed = path.startsWith("/assets/");
  if (!files.has("/index.html"))
    throw new ApiFailure("not-found", "the dashboard is not built: npm run build");
  const file = files.get(path) ?? (hashed ? undefined : files.get("/index.html"));
  if (file === undefined) throw new ApiFailure("not-found", "no such file");
  return {
    headers: {
      "content-type": CONTENT_TYPES[extname(file)] ?? "application/octet-stream",
      "cache-control": hashed ? "public, max-age=31536000, immutable" : "no-cache",
    },
    body: await readFile(file),
  };
}

async function filesOf(folder: string): Promise<Map<string, string>> {
  const entries = await readdir(folder, { recursive: true, withFileTypes: true }).catch((error: unknown) => {
    if (hasCode(error, "ENOENT")) return [];
    throw error;
  });
  const files = entries.filter((entry) => entry.isFile()).map((entry) => join(entry.parentPath, entry.name));
  return new Map(files.map((file) => [`/${relative(folder, file).replaceAll(sep, "/")}`, file]));
}
