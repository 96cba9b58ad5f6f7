import { readdir } from "node:fs/promises";
import { join, sep } from "node:path";
import type { ResourceOverride } from "@flotilla/proto";
import { readText } from "./input.ts";

const SCRIPT_NAME = "health.lua";

/** Reads `<group>/<Kind>/health.lua`, and `<Kind>/health.lua` for the core group, as argocd-cm would hold them. */
export async function readScriptFolder(folder: string): Promise<Record<string, ResourceOverride>> {
  const files = await readdir(folder, { recursive: true }).catch((cause) => {
    throw new Error(`cannot read the scripts folder ${folder}`, { cause });
  });
  const overrides: Record<string, ResourceOverride> = {};
  for (const file of files.sort()) {
    const names = file.split(sep);
    if (names.pop() !== SCRIPT_NAME || names.length < 1 || names.length > 2) continue;
    const healthLua = await readText(join(folder, file));
    overrides[names.join("/").replaceAll("_", "*")] = { healthLua, useOpenLibs: true };
  }
  return overrides;
}
