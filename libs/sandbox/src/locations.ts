import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

/** The checkout or the installed package. This file is three folders below it, as source and when bundled. */
export function productRoot(): string {
  return join(dirname(fileURLToPath(import.meta.url)), "../../..");
}

/** Where downloaded programs are kept: in a checkout, its ignored `.cache`; otherwise the user's cache folder. */
export function cacheFolder(): string {
  const { FLOTILLA_CACHE_DIR, XDG_CACHE_HOME } = process.env;
  if (FLOTILLA_CACHE_DIR) return FLOTILLA_CACHE_DIR;
  if (existsSync(join(productRoot(), "turbo.json"))) return join(productRoot(), ".cache");
  const caches =
    XDG_CACHE_HOME || join(homedir(), process.platform === "darwin" ? "Library/Caches" : ".cache");
  return join(caches, "flotilla");
}
