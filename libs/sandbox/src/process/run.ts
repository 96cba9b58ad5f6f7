import { spawn } from "node:child_process";
import { killOnExit, signalGroup } from "@flotilla/runtime";

export interface RunOptions {
  readonly cwd?: string;
  /** Added to this process's environment. An undefined value removes a variable. */
  readonly env?: NodeJS.ProcessEnv;
  readonly input?: string | Uint8Array;
  /** Default: two minutes. */
  readonly timeoutMs?: number;
}

export interface RunResult {
  /** Null when a signal ended the program. */
  readonly code: number | null;
  readonly stdout: string;
  readonly stderr: string;
}

/** Runs a program to its end. Rejects only if it cannot start or overruns its deadline. */
export function run(command: string, args: readonly string[], options: RunOptions = {}): Promise<RunResult> {
  const { cwd, env, input, timeoutMs = 120_000 } = options;
  return new Promise((resolve, reject) => {
    const child = spawn(command, args, { cwd, env: { ...process.env, ...env }, detached: true });
    child.once("error", reject);
    const { pid } = child;
    if (pid === undefined) return;
    const forget = killOnExit(pid);
    const output = { stdout: "", stderr: "" };
    for (const name of ["stdout", "stderr"] as const) {
      child[name].setEncoding("utf8").on("data", (text: string) => {
        output[name] += text;
      });
    }
    const timer = setTimeout(() => {
      signalGroup(pid, "SIGKILL");
      const said = `${output.stdout}${output.stderr}`.slice(-2_000);
      reject(new Error(`${command} ${args.join(" ")} did not end in ${timeoutMs / 1000} s\n${said}`));
    }, timeoutMs);
    child.once("close", (code) => {
      clearTimeout(timer);
      forget();
      resolve({ code, ...output });
    });
    // A program may end without reading its input; its exit code tells the story.
    child.stdin.on("error", () => {}).end(input);
  });
}

/** Runs a program that must succeed, and returns what it printed. */
export async function output(
  command: string,
  args: readonly string[],
  options?: RunOptions,
): Promise<string> {
  const { code, stdout, stderr } = await run(command, args, options);
  if (code === 0) return stdout;
  throw new Error(`${command} ${args.join(" ")} failed: ${(stderr || stdout).trim().slice(-2_000)}`);
}
