import { spawn } from "node:child_process";
import type { Socket } from "node:net";
import { hasCode } from "../errors.ts";
import type { Cancel } from "../time/clock.ts";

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

/** The lines that are in force. If the shell is lost, the next line starts another, which is told them all. */
const orders = new Set<string>();
let pipe: Socket | undefined;

function tell(line: string): void {
  if (pipe) return void pipe.write(line);
  const reaper = spawn("/bin/sh", ["-c", SCRIPT, "flotilla-reaper"], {
    cwd: "/",
    env: { PATH: process.env.PATH },
    detached: true,
    stdio: ["pipe", "ignore", "ignore"],
  });
  const own = reaper.stdin as Socket | undefined;
  const lose = (): void => {
    if (pipe === own) pipe = undefined;
  };
  reaper.on("error", lose).on("exit", lose).unref();
  pipe = own?.on("error", lose).unref();
  pipe?.write([...orders].join(""));
}

/** Kills the process group when this process ends, however it ends. Returns the way to take that back. */
export function killOnExit(groupId: number): Cancel {
  const line = `watch ${groupId}\n`;
  orders.add(line);
  tell(line);
  return () => {
    if (orders.delete(line)) tell(`forget ${groupId}\n`);
  };
}

/** Removes the folder when this process ends, however it ends. */
export function removeOnExit(folder: string): void {
  // The reaper reads lines, and must never be told to remove a mere part of a path.
  if (folder.includes("\n")) throw new Error(`${JSON.stringify(folder)} has a line break in it`);
  const line = `remove ${folder}\n`;
  orders.add(line);
  tell(line);
}

/** Signals a whole process group. A group that has already ended is not an error. */
export function signalGroup(groupId: number, signal: NodeJS.Signals): void {
  try {
    process.kill(-groupId, signal);
  } catch (error) {
    // macOS answers EPERM for a group of zombies.
    if (!hasCode(error, "ESRCH") && !hasCode(error, "EPERM")) throw error;
  }
}
