import { mkdtempSync, realpathSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { removeOnExit } from "@flotilla/runtime";

/** A private temporary folder that is removed when this process ends, however it ends. */
export function scratchFolder(name: string, parent = tmpdir()): string {
  const folder = realpathSync(mkdtempSync(join(parent, `flotilla-${name}-`)));
  removeOnExit(folder);
  return folder;
}
