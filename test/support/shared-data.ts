import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { KubeObject } from "@flotilla/proto";
import { productRoot } from "@flotilla/sandbox";
import { parseYaml } from "@flotilla/yaml";

/**
 * A path under `shared`, beside the checkout, which holds other projects' data that tests read in place.
 * Where it is absent, this says that the tests which need it are skipped, and returns undefined.
 */
export function sharedData(path: string): string | undefined {
  const found = join(productRoot(), "../shared", path);
  if (existsSync(found)) return found;
  console.warn(`Skipping the tests that need ${found}: it is absent.`);
  return undefined;
}

/** Argo CD's own CRDs, if they are at hand. */
export function argoCrds(): KubeObject[] | undefined {
  const folder = sharedData("argo-crds");
  if (!folder) return undefined;
  return readdirSync(folder).map(
    (file) => parseYaml(readFileSync(join(folder, file), "utf8"), file) as KubeObject,
  );
}
