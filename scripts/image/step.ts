import { spawnSync } from "node:child_process";

const TIMEOUT_MS = 60 * 60_000;

/** Runs a program on this terminal, and throws unless it succeeds. */
export function step(title: string, command: string, args: readonly string[], env?: NodeJS.ProcessEnv): void {
  console.error(`\n${title}...`);
  const { status, error } = spawnSync(command, args, {
    stdio: "inherit",
    env: { ...process.env, ...env },
    timeout: TIMEOUT_MS,
  });
  if (status !== 0) throw new Error(`${title} failed: ${error?.message ?? `${command} did not succeed`}`);
}
