import { type Command, CommanderError } from "commander";
import { oneLine } from "../output/text.ts";
import { CliError, ExitCode, messageOf } from "./errors.ts";

/** Runs a command line and returns its exit code. A failure becomes one line on standard error. */
export async function run(program: Command, args: readonly string[]): Promise<number> {
  try {
    await program.parseAsync(args, { from: "user" });
    return Number(process.exitCode ?? ExitCode.ok);
  } catch (error) {
    // Commander has printed its own message, or the help.
    if (error instanceof CommanderError) return error.exitCode === 0 ? ExitCode.ok : ExitCode.usage;
    process.stderr.write(`flotilla: ${oneLine(messageOf(error))}\n`);
    if (process.env.FLOTILLA_DEBUG) console.error(error);
    return error instanceof CliError ? error.exitCode : ExitCode.failed;
  }
}
