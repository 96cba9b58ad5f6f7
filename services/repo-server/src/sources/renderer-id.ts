import { hash } from "node:crypto";
import { readFileSync } from "node:fs";
import type { Sources } from "./open.ts";

/** Names this build of Flotilla. Its main file names the other chunks by their content, so it covers them too. */
export const BUILD = hash("sha256", readFileSync(process.argv[1] ?? ""), "hex");

/**
 * Changes with Flotilla, with any tool and with the names of the plugins. It is the same for every source,
 * since a commit can change a source's type.
 */
export function rendererId({ plugins, toolbox }: Sources): string {
  const builds = [BUILD, toolbox.identity(), ...plugins.names()];
  return hash("sha256", builds.join("\n"), "hex").slice(0, 12);
}
