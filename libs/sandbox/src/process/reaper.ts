import { spawn } from "node:child_process";
import { mkdtempSync, realpathSync } from "node:fs";
import type { Socket } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";

// No handler runs after `kill -9`, but the kernel does close our end of a pipe. This shell waits
// for that in a session of its own, then ends every process group and folder it was told about.
const SCRIPT = `
trap '' INT TERM HUP
groups=' '
while read -r verb value; do
  case $verb in
    watch) groups="$groups$value " ;;
    forget) case $groups in *" $value "*) groups="\${groups%% $value *} \${groups#* $value }" ;; esac ;;
    remove) set -- "$@" "$value" ;;
  esac
done
for group in $groups; do kill -s KILL -- "-$group"; done
[ $# -eq 0 ] || rm -rf -- "$@" || { sleep 1; rm -rf -- "$@"; }
`;

let pipe: Socket | undefined;

function reaperPipe(): Socket {
  if (pipe) return pipe;
  const reaper = spawn("/bin/sh", ["-c", SCRIPT, "flotilla-reaper"], {
    detached: true,
    stdio: ["pipe", "ignore", "ignore"],
  });
  reaper.unref();
  pipe = (reaper.stdin as Socket).unref();
  return pipe;
}

/** Kills the process group when this process ends, however it ends. Returns the way to take that back. */
export function killOnExit(groupId: number): () => void {
  reaperPipe().write(`watch ${groupId}\n`);
  return () => void reaperPipe().write(`forget ${groupId}\n`);
}

/** A private temporary folder that is removed when this process ends, however it ends. */
export function scratchFolder(name: string, parent = tmpdir()): string {
  // The reaper reads lines, and must never be told to remove a mere part of a path.
  if (realpathSync(parent).includes("\n"))
    throw new Error(`${JSON.stringify(parent)} has a line break in it`);
  const folder = realpathSync(mkdtempSync(join(parent, `flotilla-${name}-`)));
  reaperPipe().write(`remove ${folder}\n`);
  return folder;
}
