import { type Command, CommanderError } from "commander";
import { withConnectionLast } from "./connection-flags.ts";
import { ExitCode, report } from "./errors.ts";
import { expandSwitches } from "./switches.ts";

/** Runs a command line and returns its exit code. A failure becomes one line on standard error. */
export async function run(program: Command, args: readonly string[]): Promise<number> {
  try {
    await program.parseAsync(expandSwitches(program, withConnectionLast(program, args)), { from: "user" });
    return Number(process.exitCode ?? ExitCode.ok);
  } catch (error) {
    // Commander has printed its own message, or the help.
    if (error instanceof CommanderError) return error.exitCode === 0 ? ExitCode.ok : ExitCode.usage;
    return report(error);
  }
}
