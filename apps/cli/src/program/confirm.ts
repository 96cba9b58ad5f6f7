import { createInterface } from "node:readline/promises";
import { CliError, ExitCode, usageError } from "./errors.ts";

/** Returns only if the user agrees, by `--yes` or at the terminal. */
export async function confirm(question: string, { yes }: { readonly yes?: boolean }): Promise<void> {
  if (yes) return;
  if (!process.stdin.isTTY) throw usageError(`${question} There is no terminal to ask: pass --yes`);
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const closed = new Promise<string>((resolve) => terminal.once("close", () => resolve("")));
  const answer = await Promise.race([terminal.question(`${question} [y/N] `), closed]);
  terminal.close();
  if (!/^y(es)?$/i.test(answer.trim())) throw new CliError(ExitCode.failed, "nothing was changed");
}
